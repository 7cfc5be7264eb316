//! etcd's own entries: JSON contexts in conf changes, and requests in normal entries.

use super::carrier::{self, ChangeType};
use super::entry::Decoded;
use super::go_json::{MemberJson, Object, keys, lossy};
use super::proto::{Message, message};
use crate::cluster::delta::Details;
use crate::prelude::*;
use crate::value::release::Behaviour;
use crate::{Change, Cluster, Dialect, Error, Member, MemberId, RaftAction, RequestId, Result, Rules};

pub(crate) fn encode_context(cluster: &Cluster, change: &Change) -> Vec<u8> {
    match *change {
        Change::Add { ref member } => Object::member(member).finish(),
        Change::Promote { id } => Object::member(&Member::new(id, [""; 0])).flag("isPromote", true).finish(),
        Change::UpdatePeerUrls { id, ref peer_urls } => {
            // Where the release would adopt the context's role, give it the right one.
            let adopts_role = !cluster.rules.has(Behaviour::UpdateKeepsRole);
            let is_learner = adopts_role && cluster.member(id).is_some_and(|member| member.is_learner);
            Object::member(&Member { is_learner, ..Member::new(id, peer_urls) }).finish()
        }
        _ => Vec::new(),
    }
}

pub(crate) fn decode_conf_change(cluster: &Cluster, data: &[u8], dialect: Dialect) -> Result<Decoded> {
    let (single, request_id, context) = carrier::unwrap_v1(data)?;
    let id = single.id();
    let read = || {
        let change_type = single.meaning(dialect);
        let change_type =
            change_type.map_err(|number| Error::malformed("ConfChange", format!("unknown type {number}")))?;
        if change_type == ChangeType::Raft(RaftAction::Remove) {
            return Ok((Change::Remove { id }, Details::default()));
        }
        let keys = if change_type == ChangeType::Update { keys::MEMBER } else { keys::CONTEXT };
        let MemberJson { member, is_promote } = MemberJson::parse("ConfChange context", context, keys, MemberId(0))?;
        let details = Details { context_id: Some(member.id), ..Details::default() };
        Ok(match change_type {
            ChangeType::Update => (
                Change::UpdatePeerUrls { id, peer_urls: member.peer_urls },
                Details { context_is_learner: Some(member.is_learner), ..details },
            ),
            ChangeType::Raft(action) => {
                let member = Member { id, ..member };
                let change = if is_promote { Change::Promote { id } } else { Change::Add { member } };
                (change, Details { action: Some(action), ..details })
            }
        })
    };
    match read() {
        Ok((change, details)) => Ok(Decoded { details, ..Decoded::new(request_id, Ok(change)) }),
        Err(unreadable) => {
            // etcd looks the ID up first, and so may never notice the rest.
            let is_update = single.meaning(dialect) == Ok(ChangeType::Update);
            let earlier = cluster.require_not_removed(id).err().or(cluster.existing(id).err().filter(|_| is_update));
            earlier.map(|rejection| Decoded::new(request_id, Err(rejection))).ok_or(unreadable)
        }
    }
}

message! {
    /// The fields of `InternalRaftRequest` that concern membership.
    struct V3Request<'a> {
        1 id: u64,
        2 v2: Option<V2Request<'a>>,
        100 header: Option<Header>,
        1300 version: Option<SetVersion<'a>>,
        1301 attributes: Option<SetAttributes<'a>>,
        1302 downgrade: Option<SetDowngrade<'a>>,
    }
}

message! {
    struct Header {
        1 id: u64,
    }
}

message! {
    struct SetVersion<'a> {
        1 version: &'a str,
    }
}

message! {
    struct SetAttributes<'a> {
        1 id: u64,
        2 attributes: Option<Attributes<'a>>,
    }
}

message! {
    /// Go's strings need not be UTF-8.
    struct Attributes<'a> {
        1 name: &'a [u8],
        2 client_urls: Vec<&'a [u8]>,
    }
}

message! {
    struct SetDowngrade<'a> {
        1 enabled: bool,
        2 target: &'a str,
    }
}

message! {
    struct V2Request<'a> {
        1 id: Option<u64>,
        2 method: &'a [u8],
        3 path: &'a [u8],
        4 value: &'a [u8],
    }
}

impl V2Request<'_> {
    /// The loose test by which etcd 3.7 tells what to drop.
    fn is_metadata(&self) -> bool {
        let path = String::from_utf8_lossy(self.path);
        self.method == b"PUT" && path.ends_with(if path.contains("/members/") { "/attributes" } else { "/version" })
    }
}

/// Fields 5 to 7 and 9 to 16 of a v2 request, which etcd writes although they are zero.
const V2_UNUSED_FIELDS: &[u8] = b"\x28\0\x32\0\x38\0\x48\0\x50\0\x58\0\x60\0\x68\0\x70\0\x78\0\x80\x01\0";
const V2_VERSION_PATH: &str = "/0/version";

pub(crate) fn encode_request(rules: &Rules, change: &Change, request_id: Option<RequestId>) -> Result<Vec<u8>> {
    let request_id = request_id.map_or(0, u64::from);
    let put = |path: &str, value: &[u8]| {
        let request = V2Request { id: Some(request_id), method: b"PUT", path: path.as_bytes(), value };
        [&request.encode(), V2_UNUSED_FIELDS].concat()
    };
    let as_v2 = !rules.has(Behaviour::WritesV3Requests);
    let blank = V3Request { header: Some(Header { id: request_id }), ..V3Request::default() };
    Ok(match change {
        Change::SetVersion { version } if as_v2 => put(V2_VERSION_PATH, version.to_string().as_bytes()),
        Change::UpdateAttributes { id, name, client_urls } if as_v2 => {
            put(&format!("/0/members/{id}/attributes"), &Object::new().attributes(name, client_urls).finish())
        }
        Change::SetVersion { version } => {
            V3Request { version: Some(SetVersion { version: &version.to_string() }), ..blank }.encode()
        }
        Change::UpdateAttributes { id, name, client_urls } => {
            let client_urls = client_urls.iter().map(String::as_bytes).collect();
            let attributes = Some(Attributes { name: name.as_bytes(), client_urls });
            V3Request { attributes: Some(SetAttributes { id: id.0, attributes }), ..blank }.encode()
        }
        Change::EnableDowngrade { target } => {
            V3Request { downgrade: Some(SetDowngrade { enabled: true, target: &target.to_string() }), ..blank }.encode()
        }
        Change::CancelDowngrade {} => V3Request { downgrade: Some(SetDowngrade::default()), ..blank }.encode(),
        _ => return Err(Error::unsupported("this change")),
    })
}

/// Reads a normal entry as the release does. Without one it reads what any release can, since a
/// log outlives upgrades.
pub(crate) fn decode_request(release: Option<&Rules>, data: &[u8]) -> Result<Option<Decoded>> {
    let has = |behaviour| release.is_some_and(|rules| rules.has(behaviour));
    // There is no type tag. A bare v2 request is whatever fails to decode as a v3 one.
    let request = match V3Request::decode("etcd request", data) {
        Ok(V3Request { v2: Some(request), .. }) => return decode_v2(release, request),
        Ok(request) => request,
        Err(_) => {
            let request = V2Request::decode("etcd request", data)?;
            let is_dropped = has(Behaviour::DropsV2Metadata) && request.is_metadata();
            return if is_dropped { Ok(None) } else { decode_v2(release, request) };
        }
    };
    let request_id = Some(request.id).filter(|&id| id != 0).or(request.header.map(|header| header.id));
    let request_id = request_id.ok_or_else(|| Error::malformed("etcd request", "it has neither an ID nor a header"))?;
    let text = |bytes: &[u8]| match core::str::from_utf8(bytes) {
        Err(why) if has(Behaviour::RequiresUtf8) => Err(Error::malformed("member attributes", why)),
        _ => Ok(lossy(bytes)),
    };
    let change = match (request.version, request.attributes, request.downgrade) {
        (None, None, None) => return Ok(None),
        _ if release.is_some_and(|rules| !rules.has(Behaviour::ReadsV3Requests)) => {
            return Err(Error::unsupported("membership changes as v3 requests"));
        }
        (Some(set), _, _) => Change::SetVersion { version: set.version.parse()? },
        (_, Some(SetAttributes { id, attributes }), _) => {
            let Attributes { name, client_urls } =
                attributes.ok_or_else(|| Error::malformed("member attributes", "they are missing"))?;
            let client_urls = client_urls.into_iter().map(text).collect::<Result<_>>()?;
            Change::UpdateAttributes { id: MemberId(id), name: text(name)?, client_urls }
        }
        (_, _, Some(set)) if set.enabled => Change::EnableDowngrade { target: set.target.parse()? },
        (_, _, Some(_)) => Change::CancelDowngrade {},
    };
    Ok(Some(Decoded::new(request_id, Ok(change))))
}

fn decode_v2(release: Option<&Rules>, request: V2Request) -> Result<Option<Decoded>> {
    let refuses = |behaviour| release.is_some_and(|rules| rules.has(behaviour));
    let path = String::from_utf8_lossy(request.path);
    let change = match (request.method, attributes_owner(&path)) {
        _ if refuses(Behaviour::RefusesV2Requests) => return Err(Error::unsupported("v2 requests")),
        (b"PUT", Some(id)) => {
            let Member { id, name, client_urls, .. } =
                MemberJson::parse("member attributes", request.value, keys::ATTRIBUTES, id.parse()?)?.member;
            Change::UpdateAttributes { id, name, client_urls }
        }
        (b"PUT", None) if path == V2_VERSION_PATH => {
            Change::SetVersion { version: String::from_utf8_lossy(request.value).parse()? }
        }
        _ if refuses(Behaviour::RefusesV2Data) => return Err(Error::unsupported("requests for the v2 store")),
        _ => return Ok(None),
    };
    Ok(Some(Decoded::new(request.id.unwrap_or(0), Ok(change))))
}

/// etcd looks for `/0/members/ID/attributes` anywhere in the path, and then takes the last directory as the ID.
fn attributes_owner(path: &str) -> Option<&str> {
    let is_id = |id: &str| id.len() <= 16 && id.parse::<MemberId>().is_ok();
    let segments: Vec<&str> = path.split('/').collect();
    let matches = segments
        .get(1..)?
        .windows(4)
        .any(|window| matches!(window, ["0", "members", id, last] if is_id(id) && last.starts_with("attributes")));
    segments.into_iter().rev().skip(1).find(|segment| !segment.is_empty()).filter(|_| matches)
}
