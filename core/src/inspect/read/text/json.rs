//! JSON from etcdctl, the gateway and the peer port.
//!
//! They share their keys, and differ in how they write numbers. All leave out what is zero or false.

use std::collections::BTreeSet;

use serde_json::Value;

use super::cell::{self, Base};
use super::paste::{Paste, is_command};
use super::{Collector, Damage, ansible};
use crate::inspect::read::evidence::{EndpointReport, ListedMember, MemberList, NamedList};
use crate::value::limits::{self, Limit};
use crate::value::sort::map_of;
use crate::{ClusterId, MemberId, Version};

/// Keys that show JSON to be etcd's, even when it does not parse.
const MARKS: [&str; 7] = ["header", "members", "peerURLs", "ID", "Endpoint", "endpoint", "etcdserver"];
const ROUNDED: &str = "rounded by a tool that holds numbers as floating point, such as jq before 1.7";

const VALUES: Limit = Limit::new("JSON values on one line", 32);
/// Parsed, a value can take over a hundred times the size of its text.
const MOST_BYTES: usize = 1 << 20;

pub(super) fn check_size(bytes: usize) -> Result<(), Damage> {
    Limit::new("bytes in one JSON value", MOST_BYTES).check(bytes).map_err(|error| error.to_string())
}

/// Replies end without a newline, so a line can hold several.
pub(super) fn read(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    let mut count = 0;
    while (count == 0 || paste.is_mid_line()) && read_one(paste, collector)? {
        count += 1;
        VALUES.check(count).map_err(|error| error.to_string())?;
    }
    Ok(count > 0)
}

fn read_one(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    let Some(start) = start_of_json(paste.rest()) else { return Ok(false) };
    let text = &paste.rest()[start..];
    let head = &text.as_bytes()[..text.len().min(MOST_BYTES)];
    let mut values = serde_json::Deserializer::from_slice(head).into_iter::<Value>();
    match values.next() {
        Some(Ok(value)) => {
            paste.skip(start + values.byte_offset());
            check_rounding(&value, collector)?;
            read_value(&value, collector)?;
            collector.rounds.end_output();
        }
        Some(Err(error)) => {
            if error.is_eof() {
                check_size(text.len()).inspect_err(|_| paste.skip(start + 1))?;
            }
            let lines = || text.split_inclusive('\n').map(str::len);
            let whole: usize = lines().take(error.line().saturating_sub(1)).sum();
            let seen = &text[..lines().take(error.line()).sum()];
            if MARKS.iter().any(|mark| seen.contains(&format!("\"{mark}\""))) && !is_log_or_command(text) {
                paste.skip(start + seen.len());
                let cause = error.to_string();
                let cause = cause.split(" at line ").next().unwrap_or_default();
                return Err(format!("the JSON is wrapped, cut off or edited: {cause}"));
            }
            // The lines of a result that is not whole are still read one by one.
            if whole == 0 || seen.contains("stdout") || seen.contains("\"msg\": [") {
                return Ok(false);
            }
            // A warning of etcdctl's that is cut off may still show its error.
            collector.log.scan(collector.line, text.lines().next().unwrap_or_default());
            paste.skip(start + whole);
        }
        None => return Ok(false),
    }
    Ok(true)
}

fn is_log_or_command(text: &str) -> bool {
    text.starts_with("{\"level\"")
        || (!text.starts_with("[{") && text.starts_with('[') && text.lines().take(1).any(is_command))
}

/// JSON starts its line, or follows a prefix such as curl's progress meter or a journal's time.
fn start_of_json(rest: &str) -> Option<usize> {
    let after_bracket = rest.strip_prefix('[').map(str::trim_start);
    if rest.starts_with('{') || after_bracket.is_some_and(|inside| inside.starts_with('{')) {
        return Some(0);
    }
    let line = rest.lines().next()?;
    if line.ends_with("=> {") {
        return Some(line.len() - 1);
    }
    let start = ["[{\"", "{\""].iter().filter_map(|opening| line.find(opening)).min()?;
    let prefix = &line[..start];
    (!prefix.contains('"') && !is_command(prefix)).then_some(start)
}

/// Reads a value if it is one of etcd's.
pub(super) fn read_value(value: &Value, collector: &mut Collector) -> Result<(), Damage> {
    let has = |key| value.get(key).is_some();
    match value {
        Value::Array(items) if items.iter().any(|item| item.get("peerURLs").is_some()) => {
            collector.list(member_list(&Value::Null, items)?)?;
        }
        Value::Array(items) => items.iter().try_for_each(|item| read_value(item, collector))?,
        _ if value["members"].is_object() => named_list(&value["members"], collector)?,
        _ if has("members") => collector.list(member_list(&value["header"], array(value, "members")?)?)?,
        _ if has("peerURLs") => return Err("this is a single member; give the whole list".into()),
        _ if has("Endpoint") && has("Status") => {
            collector.report(EndpointReport { endpoint: Some(text(value, "Endpoint")?), ..status(&value["Status"])? });
        }
        _ if has("header") && has("dbSize") => collector.report(status(value)?),
        _ if has("Endpoint") && has("HashKV") => {
            collector.report(EndpointReport { endpoint: Some(text(value, "Endpoint")?), ..hash(&value["HashKV"])? });
        }
        _ if has("header") && has("hash") && has("compact_revision") => collector.report(hash(value)?),
        _ if has("header") && has("alarms") => {
            for alarm in array(value, "alarms")? {
                let member = id(&alarm["memberID"], Base::Decimal)?.unwrap_or(0);
                collector.alarms.add(member, alarm["alarm"].to_string().trim_matches('"'))?;
            }
        }
        _ if has("header") && has("authRevision") => collector.report(cell::auth_status(flag(value, "enabled")?)),
        _ if has("endpoint") && has("health") => {
            collector.report(cell::health(&text(value, "endpoint")?, flag(value, "health")?, &text(value, "error")?));
        }
        _ if value["health"].is_string() => collector.report(EndpointReport {
            answered: Some(true),
            healthy: Some(flag(value, "health")?),
            errors: cell::errors(&text(value, "reason")?),
            ..Default::default()
        }),
        _ if has("etcdserver") && has("etcdcluster") => collector.report(EndpointReport {
            answered: Some(true),
            binary_version: version(value, "etcdserver")?,
            cluster_version: version(value, "etcdcluster")?,
            storage_version: version(value, "storage")?,
            ..Default::default()
        }),
        _ if has("code") && has("message") => {
            collector.failure = value["message"].as_str().map(String::from);
            collector.log.scan(collector.line, value["message"].as_str().unwrap_or_default());
        }
        _ if value["msg"] == "retrying of unary invoker failed" => {
            collector.warn(text(value, "target")?, text(value, "error")?);
            collector.log.scan(collector.line, &text(value, "error")?);
        }
        _ if ansible::read(value, collector)? => {}
        _ => collector.log.scan(collector.line, &value.to_string()),
    }
    Ok(())
}

/// `k0s etcd member-list`, which maps each name to a peer URL.
fn named_list(members: &Value, collector: &mut Collector) -> Result<(), Damage> {
    let names = members.as_object().into_iter().flat_map(|members| members.keys());
    let peer_urls = names.map(|name| Ok((cell::name(name)?, cell::urls(&text(members, name)?)?.join(","))));
    let list = NamedList {
        source: collector.source.clone(),
        peer_urls: map_of(peer_urls.collect::<Result<Vec<_>, Damage>>()?),
    };
    limits::MEMBERS.check(list.peer_urls.len()).map_err(|error| error.to_string())?;
    if list.peer_urls.is_empty() {
        return Err("the member list has no members".into());
    }
    collector.evidence.named_lists = vec![list];
    Ok(())
}

fn member_list(header: &Value, members: &[Value]) -> Result<MemberList, Damage> {
    let id_of = |member| Value::get(member, "ID").or_else(|| member.get("id")).unwrap_or(&Value::Null);
    let base = base(header, members.iter().map(id_of))?;
    // `--hex` before 3.7 and the v2 API drop the learner flag, and so may whatever took the header away.
    let is_from_peer = members.iter().all(|member| member["id"].is_number());
    let has_roles = is_from_peer
        || (header.is_object() && base == Base::Decimal)
        || members.iter().any(|member| member.get("isLearner").is_some());
    let read = |member| {
        let listed = ListedMember {
            id: cell::nonzero(id(id_of(member), base)?.ok_or("a member has no ID")?)?,
            name: text(member, "name")?,
            peer_urls: texts(member, "peerURLs")?,
            // The second is how `--hex` spells it in 3.5.
            client_urls: [texts(member, "clientURLs")?, texts(member, "clientURLS")?].concat(),
            is_learner: has_roles.then_some(flag(member, "isLearner")?),
        };
        // Only an unstarted member lacks a name, and it has no client URL either.
        if listed.name.is_empty() && !listed.client_urls.is_empty() && member.get("name").is_none() {
            return Err(format!("member {} has client URLs and no name; give etcd's JSON unfiltered", listed.id));
        }
        Ok(listed)
    };
    if members.iter().all(|member| member.get("peerURLs").is_none()) {
        return Err("the member list has no peer URLs; give etcd's JSON unfiltered".into());
    }
    Ok(MemberList {
        cluster_id: id(&header["cluster_id"], base)?.map(ClusterId),
        reported_by: id(&header["member_id"], base)?.map(MemberId),
        members: members.iter().map(read).collect::<Result<_, Damage>>()?,
        ..Default::default()
    })
}

fn status(status: &Value) -> Result<EndpointReport, Damage> {
    let downgrade = &status["downgradeInfo"];
    Ok(EndpointReport {
        errors: texts(status, "errors")?.iter().flat_map(|error| cell::errors(error)).collect(),
        leader: Some(MemberId(id(&status["leader"], Base::Decimal)?.unwrap_or(0))),
        is_learner: Some(flag(status, "isLearner")?),
        raft_term: number(status, "raftTerm")?,
        raft_index: number(status, "raftIndex")?,
        applied_index: number(status, "raftAppliedIndex")?,
        binary_version: version(status, "version")?,
        storage_version: version(status, "storageVersion")?,
        downgrade_enabled: downgrade.is_object().then_some(flag(downgrade, "enabled")?),
        downgrade_target: version(downgrade, "targetVersion")?,
        db_size: size(status, "dbSize"),
        db_size_in_use: size(status, "dbSizeInUse"),
        db_quota: size(status, "dbSizeQuota"),
        ..header(&status["header"])?
    })
}

/// Before 3.6 the reply does not say which revision was hashed. It is the header's, unless `--rev` was given, in which
/// case members with one revision in their headers have still hashed the same.
fn hash(reply: &Value) -> Result<EndpointReport, Damage> {
    let header = header(&reply["header"])?;
    let hash = u32::try_from(number(reply, "hash")?.unwrap_or(0)).map_err(|_| wrong_type("hash", "a 32-bit hash"))?;
    let is_uncompacted = reply["compact_revision"] == -1 || reply["compact_revision"] == "-1";
    Ok(EndpointReport {
        hash: Some(hash),
        revision: number(reply, "hash_revision")?.or(header.revision),
        compact_revision: Some(if is_uncompacted { 0 } else { number(reply, "compact_revision")?.unwrap_or(0) }),
        ..header
    })
}

fn header(header: &Value) -> Result<EndpointReport, Damage> {
    let id = |key| id(&header[key], Base::Decimal);
    Ok(EndpointReport {
        member_id: Some(cell::nonzero(id("member_id")?.ok_or("the reply has no member ID")?)?),
        cluster_id: id("cluster_id")?.map(ClusterId),
        answered: Some(true),
        revision: number(header, "revision")?,
        ..Default::default()
    })
}

/// An ID in a string is decimal from the gateway, which quotes every number, and hex from `--hex`.
fn base<'a>(header: &'a Value, members: impl Iterator<Item = &'a Value>) -> Result<Base, Damage> {
    let ids: Vec<&str> =
        members.chain([&header["cluster_id"], &header["member_id"]]).filter_map(Value::as_str).collect();
    match (Base::of(&ids), &header["raft_term"]) {
        _ if ids.is_empty() => Ok(Base::Decimal),
        (Some(base), _) => Ok(base),
        (None, Value::String(_)) => Ok(Base::Decimal),
        (None, Value::Number(_)) => Ok(Base::Hex),
        (None, _) => Err(cell::UNKNOWN_BASE.into()),
    }
}

fn id(value: &Value, base: Base) -> Result<Option<u64>, Damage> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) => base.parse(text).map(Some),
        Value::Number(id) if id.is_f64() => Err(format!("the ID {id} was {ROUNDED}")),
        _ => value.as_u64().map(Some).ok_or_else(|| format!("{} is not an ID", cell::quote(&value.to_string()))),
    }
}

/// About one real ID in a thousand looks rounded, so it takes two to be sure.
fn check_rounding(value: &Value, collector: &mut Collector) -> Result<(), Damage> {
    let mut ids = BTreeSet::new();
    collect_long_ids(value, &mut ids);
    // Tools print either the double's exact value or its shortest digits followed by zeros.
    let looks_rounded = |&id: &u64| id as f64 as u128 == u128::from(id) || (id as f64).to_string() == id.to_string();
    match ids.last().filter(|_| ids.iter().all(looks_rounded)) {
        Some(id) if ids.len() > 1 => Err(format!("the IDs, such as {id}, were {ROUNDED}; give etcd's JSON as it came")),
        Some(id) => {
            collector.note(format!("The ID {id} may have been {ROUNDED}."));
            Ok(())
        }
        None => Ok(()),
    }
}

fn collect_long_ids(value: &Value, ids: &mut BTreeSet<u64>) {
    let own = ["ID", "id", "cluster_id", "member_id"].into_iter().filter_map(|key| value[key].as_u64());
    // Below this, too many real IDs are exact as doubles.
    ids.extend(own.filter(|id| *id > 1 << 56));
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_long_ids(item, ids)),
        Value::Object(_) => {
            ["header", "members", "Status", "HashKV"].iter().for_each(|key| collect_long_ids(&value[key], ids))
        }
        _ => {}
    }
}

fn wrong_type(key: &str, expected: &str) -> Damage {
    format!("the value of {key:?} is not {expected}")
}

fn array<'a>(object: &'a Value, key: &str) -> Result<&'a [Value], Damage> {
    match &object[key] {
        Value::Null => Ok(&[]),
        Value::Array(items) => Ok(items),
        _ => Err(wrong_type(key, "a list")),
    }
}

fn texts(object: &Value, key: &str) -> Result<Vec<String>, Damage> {
    let read = |item: &Value| cell::name(item.as_str().ok_or_else(|| wrong_type(key, "a list of strings"))?);
    array(object, key)?.iter().map(read).collect()
}

fn text(object: &Value, key: &str) -> Result<String, Damage> {
    match &object[key] {
        Value::Null => Ok(String::new()),
        Value::String(text) => cell::name(text),
        _ => Err(wrong_type(key, "a string")),
    }
}

fn version(object: &Value, key: &str) -> Result<Option<Version>, Damage> {
    cell::version(&text(object, key)?)
}

fn flag(object: &Value, key: &str) -> Result<bool, Damage> {
    match &object[key] {
        Value::Null => Ok(false),
        Value::Bool(flag) => Ok(*flag),
        Value::String(text) => cell::flag(text),
        _ => Err(wrong_type(key, "true or false")),
    }
}

fn size(object: &Value, key: &str) -> Option<u64> {
    cell::size(object[key].to_string().trim_matches('"'))
}

fn number(object: &Value, key: &str) -> Result<Option<u64>, Damage> {
    match &object[key] {
        Value::Null => Ok(None),
        Value::String(text) => cell::number(text).map(Some),
        other => other.as_u64().map(Some).ok_or_else(|| wrong_type(key, "a whole number")),
    }
}
