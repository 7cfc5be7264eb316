//! What a live client got from one endpoint. The host sends the request; what the answer means is decided here.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Collector, Damage, cell, json, paste};
use crate::ClusterId;
use crate::inspect::read::evidence::{EndpointReport, Evidence};

/// A request that only asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Request {
    /// `POST /v3/cluster/member/list` with the body `{}`, on the client port.
    MemberList,
    /// `POST /v3/maintenance/status` with the body `{}`, on the client port.
    Status,
    /// `GET /health`, on the client port. Send it only to 3.6 or later: on 3.4, and on 3.5 with
    /// `--enable-v2`, it writes a v2 entry to the log, on which 3.6 would later panic.
    Health,
    /// `GET /version`, on either port.
    Version,
    /// `GET /members`, on the peer port.
    PeerMembers,
    /// `GET /downgrade/enabled`, on the peer port.
    DowngradeEnabled,
    /// `POST /v3/maintenance/hashkv`, on the client port. With the body `{}` it hashes the newest revision.
    HashKv,
}

impl Request {
    /// The path to ask.
    pub fn path(self) -> &'static str {
        match self {
            Self::MemberList => "/v3/cluster/member/list",
            Self::Status => "/v3/maintenance/status",
            Self::Health => "/health",
            Self::Version => "/version",
            Self::PeerMembers => "/members",
            Self::DowngradeEnabled => "/downgrade/enabled",
            Self::HashKv => "/v3/maintenance/hashkv",
        }
    }

    /// The body to POST, or `None` for a GET.
    pub fn body(self) -> Option<&'static str> {
        matches!(self, Self::MemberList | Self::Status | Self::HashKv).then_some("{}")
    }
}

/// How a request ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Response {
    /// An HTTP response came, of any status.
    Http {
        /// Its status code.
        status: u16,
        /// Its body, unparsed: a JSON parser that reads numbers as floating point would round the IDs.
        body: String,
        /// Its `X-Etcd-Cluster-ID` header, which the peer port sends.
        #[serde(default)]
        cluster_id_header: Option<String>,
    },
    /// None came: the connection or its handshake failed, or time ran out.
    Failed {
        /// The HTTP client's own words.
        error: String,
    },
}

/// One request to one endpoint, and how it ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Reply {
    /// The URL that was asked, without the request's path.
    pub endpoint: String,
    /// What was asked.
    pub request: Request,
    /// How long ago it was asked.
    pub age_ms: u64,
    /// How it ended.
    pub response: Response,
}

impl Reply {
    /// A reply with these parts.
    pub fn new(endpoint: impl Into<String>, request: Request, age_ms: u64, response: Response) -> Self {
        Self { endpoint: endpoint.into(), request, age_ms, response }
    }
}

/// Turns a live reply into evidence, with one report for the endpoint, which also names the source.
///
/// It cannot fail, since one endpoint must not spoil what the others said: an answer that is not etcd's
/// becomes a report with an error, which leaves open whether the member is up.
pub fn read_reply(reply: &Reply) -> Evidence {
    let mut collector = Collector::new(&reply.endpoint);
    let report = match &reply.response {
        Response::Failed { error } => {
            EndpointReport { answered: Some(false), errors: cell::errors(error), ..Default::default() }
        }
        Response::Http { status, body, cluster_id_header } => {
            collector.header_id = cluster_id_header.as_deref().and_then(|id| cell::hex(id).ok()).map(ClusterId);
            read_response(reply.request, *status, body, &mut collector).unwrap_or_else(|error| {
                collector = Collector::new(&reply.endpoint);
                cell::failure(&reply.endpoint, &error, None)
            })
        }
    };
    let cluster_id = report.cluster_id.or(collector.header_id);
    collector.evidence.endpoints.clear();
    collector.report(EndpointReport {
        endpoint: Some(reply.endpoint.clone()),
        age_ms: Some(reply.age_ms),
        cluster_id,
        ..report
    });
    collector.finish()
}

fn read_response(
    request: Request,
    status: u16,
    body: &str,
    collector: &mut Collector,
) -> Result<EndpointReport, Damage> {
    let unexpected = || format!("{} gave HTTP {status} and {}", request.path(), cell::quote(body.trim()));
    let answered = EndpointReport { answered: Some(true), ..Default::default() };
    // Older releases have nothing at these paths, which is no fault of the member.
    if status == 404 && matches!(request, Request::DowngradeEnabled | Request::HashKv) {
        return Ok(EndpointReport::default());
    }
    json::check_size(body.len())?;
    let value: Value = serde_json::from_str(&paste::decode(body.as_bytes())?).map_err(|_| unexpected())?;
    if status != 200 && (request, status) != (Request::Health, 503) {
        return Err(value["message"].as_str().map_or_else(unexpected, String::from));
    }
    json::read_value(&value, collector)?;
    collector.end_rounds();

    let report = match (request, collector.evidence.lists.as_slice(), collector.evidence.endpoints.as_slice()) {
        (Request::MemberList | Request::PeerMembers, [list], []) => {
            Some(EndpointReport { member_id: list.reported_by, cluster_id: list.cluster_id, ..answered })
        }
        (Request::Status, [], [report]) if report.is_status() => Some(report.clone()),
        (Request::HashKv, [], [report]) if report.hash.is_some() => Some(report.clone()),
        (Request::Health, [], [report]) if report.healthy.is_some() => Some(report.clone()),
        (Request::Version, [], [report]) if report.binary_version.is_some() => Some(report.clone()),
        (Request::DowngradeEnabled, [], []) => {
            value.as_bool().map(|enabled| EndpointReport { downgrade_enabled: Some(enabled), ..answered })
        }
        _ => None,
    };
    report.ok_or_else(unexpected)
}
