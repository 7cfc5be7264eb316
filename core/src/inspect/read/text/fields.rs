//! `-w fields`: one `"Key" : value` a line.

use super::cell::{self, Base};
use super::paste::{Paste, is_elision};
use super::{Collector, Damage};
use crate::inspect::read::evidence::{EndpointReport, ListedMember, MemberList};
use crate::{ClusterId, MemberId};

pub(super) fn read(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    let Some((first, _)) = paste.peek().and_then(field) else { return Ok(false) };
    // Some formatters of JSON space their colons in the same way.
    if !first.starts_with(|c: char| c.is_ascii_uppercase()) {
        return Ok(false);
    }
    let mut fields = Vec::new();
    while let Some((key, value)) = paste.peek().and_then(field) {
        // A status has an endpoint too, but only a health check has its result next.
        let starts_health = key == "Endpoint"
            && paste
                .rest()
                .lines()
                .skip(1)
                .find(|line| !line.is_empty())
                .is_some_and(|next| next.starts_with("\"Health\""));
        if !fields.is_empty() && (key == "ClusterID" || starts_health) {
            break;
        }
        fields.push((key, value));
        paste.take();
    }

    let record = Record(&fields);
    if record.has("Name") || record.has("PeerURL") {
        if paste.peek().is_some_and(|next| is_elision(next) || (next.starts_with('"') && field(next).is_none())) {
            paste.take();
            return Err("the member list is cut off".into());
        }
        collector.list(record.member_list()?)?;
    } else if record.has("Health") {
        let error = record.get("Error")?;
        collector.report(cell::health(&record.text("Endpoint")?, cell::flag(record.get("Health")?)?, error));
    } else if record.has("DBSize") || record.has("RaftIndex") {
        collector.report(record.status()?);
    } else if record.has("Hash") && record.has("Endpoint") {
        collector.report(record.hash()?);
    } else if record.has("AlarmType") {
        let ids: Vec<&str> = record.all("ClusterID").chain(record.all("MemberID")).collect();
        let base = Base::of(&ids).ok_or(cell::UNKNOWN_BASE)?;
        for pair in fields.windows(2).filter(|pair| pair[1].0 == "AlarmType") {
            collector.alarms.add(base.parse(pair[0].1)?, pair[1].1)?;
        }
    }
    Ok(true)
}

fn field(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.strip_prefix('"')?.split_once("\" :")?;
    Some((key, value.trim()))
}

struct Record<'a>(&'a [(&'a str, &'a str)]);

impl Record<'_> {
    fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |field| field.0 == key).map(|field| field.1)
    }

    fn has(&self, key: &str) -> bool {
        self.all(key).next().is_some()
    }

    fn get<'a>(&'a self, key: &'a str) -> Result<&'a str, Damage> {
        let mut values = self.all(key);
        match (values.next(), values.next()) {
            (Some(value), None) => Ok(value),
            (None, _) => Err(format!("the output that ends here is not whole: the field {key:?} is missing")),
            _ => Err(format!("the output that ends here is damaged: the field {key:?} is repeated")),
        }
    }

    fn text(&self, key: &str) -> Result<String, Damage> {
        unquote(self.get(key)?)
    }

    /// `--hex` changes these IDs from 3.6 on, and leaves no other sign.
    fn base(&self) -> Result<Base, Damage> {
        let ids: Vec<&str> =
            [self.get("ClusterID")?, self.get("MemberID")?].into_iter().chain(self.all("ID")).collect();
        Base::of(&ids).ok_or_else(|| cell::UNKNOWN_BASE.into())
    }

    fn member_list(&self) -> Result<MemberList, Damage> {
        let base = self.base()?;
        let is_header = |field: &&(&str, &str)| matches!(field.0, "ClusterID" | "MemberID" | "Revision" | "RaftTerm");
        let body = &self.0[self.0.iter().take_while(is_header).count()..];
        let members = body.chunk_by(|_, next| next.0 != "ID").map(|fields| Record(fields).member(base));
        let members = members.collect::<Result<Vec<_>, _>>()?;
        let reporter = cell::nonzero(base.parse(self.get("MemberID")?)?)?;
        if members.iter().all(|member| member.id != reporter) {
            return Err(format!("the member list is cut off: it lacks {reporter}, the member that gave it"));
        }
        let cluster_id = Some(ClusterId(base.parse(self.get("ClusterID")?)?));
        Ok(MemberList { cluster_id, reported_by: Some(reporter), members, ..Default::default() })
    }

    fn member(&self, base: Base) -> Result<ListedMember, Damage> {
        let member = ListedMember {
            id: cell::nonzero(base.parse(self.get("ID")?)?)?,
            name: self.text("Name")?,
            peer_urls: self.all("PeerURL").map(unquote).collect::<Result<_, _>>()?,
            client_urls: self.all("ClientURL").map(unquote).collect::<Result<_, _>>()?,
            is_learner: Some(cell::flag(self.get("IsLearner")?)?),
        };
        if member.peer_urls.is_empty() { Err(format!("member {} has no peer URL", member.id)) } else { Ok(member) }
    }

    fn hash(&self) -> Result<EndpointReport, Damage> {
        let base = self.base()?;
        let revision = self.all("HashRevision").chain(self.all("Revision")).find(|&revision| revision != "0");
        Ok(EndpointReport {
            member_id: Some(cell::nonzero(base.parse(self.get("MemberID")?)?)?),
            cluster_id: Some(ClusterId(base.parse(self.get("ClusterID")?)?)),
            ..cell::hash(&self.text("Endpoint")?, self.get("Hash")?, revision)?
        })
    }

    fn status(&self) -> Result<EndpointReport, Damage> {
        let base = self.base()?;
        let version = |key| if self.has(key) { cell::version(&self.text(key)?) } else { Ok(None) };
        let errors = self.get("Errors")?;
        Ok(cell::without_defaults(EndpointReport {
            endpoint: Some(self.text("Endpoint")?),
            member_id: Some(cell::nonzero(base.parse(self.get("MemberID")?)?)?),
            cluster_id: Some(ClusterId(base.parse(self.get("ClusterID")?)?)),
            answered: Some(true),
            // Go joins the errors with spaces, so they cannot be told apart.
            errors: cell::errors(errors.trim_start_matches('[').trim_end_matches(']')),
            // This ID stays decimal under `--hex`.
            leader: Some(MemberId(Base::Decimal.parse(self.get("Leader")?)?)),
            is_learner: Some(cell::flag(self.get("IsLearner")?)?),
            // The header has a term as well.
            raft_term: self.all("RaftTerm").last().map(cell::number).transpose()?,
            raft_index: Some(cell::number(self.get("RaftIndex")?)?),
            applied_index: Some(cell::number(self.get("RaftAppliedIndex")?)?),
            revision: self.all("Revision").next().map(cell::number).transpose()?,
            binary_version: version("Version")?,
            storage_version: version("StorageVersion")?,
            downgrade_enabled: self.all("DowngradeEnabled").next().map(cell::flag).transpose()?,
            downgrade_target: version("DowngradeTargetVersion")?,
            db_size: self.all("DBSize").find_map(cell::size),
            db_size_in_use: self.all("DBSizeInUse").find_map(cell::size),
            db_quota: self.all("DBSizeQuota").find_map(cell::size),
            ..Default::default()
        }))
    }
}

/// Go's quoting is JSON's, but for escapes of control characters and invalid bytes.
fn unquote(value: &str) -> Result<String, Damage> {
    let text: String =
        serde_json::from_str(value).map_err(|_| format!("{} is not a whole string", cell::quote(value)))?;
    cell::name(&text)
}
