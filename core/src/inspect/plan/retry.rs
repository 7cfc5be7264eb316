//! Which of etcd's errors a loop that carries out a plan should wait out.

use crate::ErrorCode;

/// What etcd says when the member asked has moved on, or an earlier try has taken effect.
const OVERTAKEN: [ErrorCode; 9] = [
    ErrorCode::IdNotFound,
    ErrorCode::IdExists,
    ErrorCode::PeerUrlExists,
    ErrorCode::NotLearner,
    ErrorCode::AskedLearner,
    ErrorCode::BadTransferee,
    ErrorCode::InvalidDowngradeTarget,
    ErrorCode::DowngradeInProgress,
    ErrorCode::NoDowngrade,
];

/// Failures that say nothing of whether the request took effect.
const UNSETTLED: [&str; 11] = [
    "request timed out",
    "deadline exceeded",
    "context canceled",
    "request cancelled",
    "request canceled",
    "leader changed",
    "no leader",
    "server stopped",
    "too many requests",
    "raft proposal dropped",
    "raft: stopped",
];

/// What gRPC says when the connection fails, or a proxy on the way does. The request may have got through.
const TRANSPORT: [&str; 13] = [
    "code = Unavailable",
    "code = DeadlineExceeded",
    "code = Canceled",
    "transport is closing",
    "transport: ",
    "connection error",
    "connection closed",
    "connection refused",
    "connection reset",
    "connection is draining",
    "broken pipe",
    "RST_STREAM",
    "EOF",
];

/// Whether to pause, look at the cluster again and take the next step, after a step failed with this error of etcd or gRPC.
///
/// Never resend without looking: the request may have taken effect, as it may if no answer came at
/// all. Any other error, such as a lack of permission, will not pass.
pub fn should_wait_out(etcd_error: &str) -> bool {
    let passing = ErrorCode::ALL.iter().filter(|code| code.is_retryable() || OVERTAKEN.contains(code));
    let texts = passing.filter_map(|code| code.etcd_text()?.strip_prefix("etcdserver: "));
    texts.chain(UNSETTLED).chain(TRANSPORT).any(|text| etcd_error.contains(text))
}
