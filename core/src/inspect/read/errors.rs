//! What the errors in a report mean. They are in the words of etcd, gRPC, Go and the hosts' HTTP clients.

use super::evidence::{Alarm, AlarmKind, EndpointReport};
use crate::MemberId;

/// Why a request got no answer to its question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Failure {
    /// The TLS handshake failed, which shows a fault in a certificate and nothing about the member.
    Tls,
    /// etcd's authentication refused the request.
    AccessDenied,
    /// The connection was closed, or what came back was not etcd's answer.
    WrongProtocol,
    /// Nothing listens there, or nothing came back in time. Only this suggests that a member is down.
    Silence,
}

/// The first of these whose words an error holds is its cause. A host name may hold a later one's words.
const WORDS: [(Failure, &[&str]); 4] = [
    (
        Failure::Silence,
        &[
            "connection refused",
            "no route to host",
            "no such host",
            "i/o timeout",
            "handshake timeout",
            "failed: context",
        ],
    ),
    (
        Failure::AccessDenied,
        &["user name is empty", "etcdserver: permission denied", "invalid auth token", "commonname of client"],
    ),
    (Failure::Tls, &["x509:", "tls:", "[ssl", "certificate", "handshake"]),
    (
        Failure::WrongProtocol,
        &[
            "gave http",
            "connection closed",
            "closed connection",
            "connection reset",
            "disconnected",
            "broken pipe",
            "eof",
            "illegal request line",
            "malformed http",
            "server preface",
        ],
    ),
];

impl Failure {
    /// The cause that an error names, if it names one.
    pub(crate) fn named_in(error: &str) -> Option<Self> {
        let error = error.to_ascii_lowercase();
        WORDS.into_iter().find(|(_, words)| words.iter().any(|words| error.contains(words))).map(|(cause, _)| cause)
    }
}

impl EndpointReport {
    /// Why it holds no answer. A health check that only timed out has no cause, as it does that without a quorum too.
    pub(crate) fn failure(&self) -> Option<Failure> {
        let named = self.errors.iter().filter_map(|error| Failure::named_in(error)).min();
        match self.answered {
            Some(true) => named.filter(|&cause| cause == Failure::AccessDenied),
            Some(false) => named.or(Some(Failure::Silence)),
            None if self.healthy.is_some() => named.filter(|&cause| cause != Failure::Silence),
            None if self.errors.is_empty() || self.leader.is_some() => None,
            None => named.filter(|&cause| cause != Failure::Silence).or(Some(Failure::WrongProtocol)),
        }
    }

    /// Whether its health check got through Raft. etcdctl asks for alarms only after that, and then fails on any.
    pub(crate) fn has_passed_check(&self) -> bool {
        let is_alarmed = self.errors.iter().any(|error| error.starts_with("Active Alarm(s)"));
        self.healthy == Some(true) || (self.answered == Some(true) && is_alarmed)
    }

    /// The alarms among its errors. Every member reports those of the whole cluster.
    pub(crate) fn alarms(&self) -> Vec<Alarm> {
        let mut alarms = Vec::new();
        for error in self.errors.iter().filter(|error| is_alarm(error)).map(|error| error.to_ascii_uppercase()) {
            // `-w fields` runs several together, and an alarm that names nobody has no `memberID`.
            for (at, part) in error.split("MEMBERID:").enumerate() {
                let mut member_id = part.split_whitespace().next().and_then(|id| id.parse().ok()).filter(|_| at > 0);
                for word in part.split(|c: char| !c.is_ascii_alphabetic()) {
                    let kind = match word {
                        "NOSPACE" => AlarmKind::Nospace,
                        "CORRUPT" => AlarmKind::Corrupt,
                        _ => continue,
                    };
                    let member_id = member_id.take().filter(|&id| id != 0).map(MemberId);
                    alarms.push(Alarm { source: self.source.clone(), kind, member_id });
                }
            }
        }
        alarms
    }
}

pub(crate) fn is_alarm(error: &str) -> bool {
    error.to_ascii_lowercase().contains("alarm")
}

/// The error in the status of a member without a leader.
pub(crate) const NO_LEADER: &str = "etcdserver: no leader";

/// Whether it is the error with which a learner turns away most requests.
pub(crate) fn is_from_learner(error: &str) -> bool {
    error.contains("rpc not supported for learner")
}
