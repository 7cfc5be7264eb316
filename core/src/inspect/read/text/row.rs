//! The rows that etcdctl prints, which are the same with a frame and without.

use super::{Damage, cell};
use crate::MemberId;
use crate::inspect::read::errors::NO_LEADER;
use crate::inspect::read::evidence::{EndpointReport, ListedMember};

/// The cells of one row, under the names of their columns in lower case.
pub(super) struct Row<'a, C> {
    pub(super) columns: &'a [C],
    pub(super) cells: &'a [String],
}

impl<C: AsRef<str>> Row<'_, C> {
    fn find(&self, column: &str) -> Option<&str> {
        self.columns.iter().zip(self.cells).find(|(name, _)| name.as_ref() == column).map(|(_, cell)| cell.as_str())
    }

    fn get(&self, column: &str) -> Result<&str, Damage> {
        self.find(column).ok_or_else(|| format!("the column {} is missing", column.to_uppercase()))
    }

    pub(super) fn member(&self) -> Result<ListedMember, Damage> {
        let member = ListedMember {
            id: cell::member_id(self.get("id")?)?,
            name: cell::name(self.get("name")?)?,
            peer_urls: cell::urls(self.get("peer addrs")?)?,
            client_urls: cell::urls(self.get("client addrs")?)?,
            is_learner: self.find("is learner").map(cell::flag).transpose()?,
        };
        let status = self.get("status")?;
        if status != if member.name.is_empty() { "unstarted" } else { "started" } {
            return Err(format!(
                "the status {} does not fit the name {}",
                cell::quote(status),
                cell::quote(&member.name)
            ));
        }
        if member.peer_urls.is_empty() {
            return Err(format!("member {} has no peer URL", member.id));
        }
        Ok(member)
    }

    pub(super) fn status(&self) -> Result<EndpointReport, Damage> {
        let id = cell::member_id(self.get("id")?)?;
        let errors: Vec<String> = self.get("errors")?.split(", ").flat_map(cell::errors).collect();
        // A follower's row does not name its leader.
        let leader = match cell::flag(self.get("is leader")?)? {
            true => Some(id),
            false => errors.iter().any(|error| error == NO_LEADER).then_some(MemberId(0)),
        };
        Ok(cell::without_defaults(EndpointReport {
            endpoint: Some(self.get("endpoint")?.into()),
            member_id: Some(id),
            answered: Some(true),
            errors,
            leader,
            is_learner: Some(cell::flag(self.get("is learner")?)?),
            raft_term: Some(cell::number(self.get("raft term")?)?),
            raft_index: Some(cell::number(self.get("raft index")?)?),
            applied_index: Some(cell::number(self.get("raft applied index")?)?),
            binary_version: cell::version(self.get("version")?)?,
            storage_version: cell::version(self.find("storage version").unwrap_or_default())?,
            downgrade_enabled: self.find("downgrade enabled").map(cell::flag).transpose()?,
            downgrade_target: cell::version(self.find("downgrade target version").unwrap_or_default())?,
            ..Default::default()
        }))
    }

    pub(super) fn health(&self) -> Result<EndpointReport, Damage> {
        Ok(cell::health(self.get("endpoint")?, cell::flag(self.get("health")?)?, self.get("error")?))
    }
}

/// Whether the text could be all of one line of a table or of the simple form.
pub(super) fn is_whole_line(text: &str) -> bool {
    let is_ours = text.starts_with(['+', '|', '│', '┌', '├', '└'])
        || [", started, ", ", unstarted, ", ", false, ", "healthy: ", "peerURLs="]
            .iter()
            .any(|words| text.contains(words));
    is_ours && !text.contains('"')
}

/// Whether a line that no form took has the marks of one.
pub(super) fn is_fragment(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let words = || line.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|word| !word.is_empty());
    let is_id = |word: &str| word.len() >= 12 && cell::hex(word).is_ok();
    let follows_id = |word: &str| matches!(word, "started" | "unstarted") || word.parse::<crate::Version>().is_ok();
    let has_row_start = words().zip(words().skip(1)).any(|(first, second)| is_id(first) && follows_id(second));
    let has_row_end =
        [", true", ", false", "true |", "false |", "true │", "false │"].iter().any(|end| line.ends_with(end));
    let has_key = ["\"peerurl", "\"raftindex", "raftattributes:{", "peer addrs"];
    let is_framed = line.starts_with(['|', '│']);
    (has_row_start && line.contains(':'))
        || (line.contains("://")
            && (has_row_end || (is_framed && words().any(|word| matches!(word, "true" | "false")))))
        || has_key.iter().any(|key| line.contains(key))
}
