//! The readers of etcd's output and replies.

use raft_roster::inspect::{self, Evidence, Request};

use crate::convert::roster_json;
use crate::error::roster_error;
use crate::ffi::{Out, Owned, answer, roster_bytes, roster_str};

/// Gives the `Evidence` in every output of etcd's that the text holds, recognising each by its
/// content. `source` names the text in the result and in errors.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_read_text(
    source: roster_str,
    bytes: roster_bytes,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || roster_json::of(&inspect::read_text(source.get("source")?, bytes.get("bytes")?)?))
}

/// The path to ask for a `Request`, such as "member_list".
#[unsafe(no_mangle)]
pub extern "C" fn roster_request_path(request: roster_str, out: Out<Owned<roster_str>>) -> Owned<roster_error> {
    answer(out, || Ok(Owned::of(request.variant::<Request>("request")?.path())))
}

/// The body to POST for a `Request`, or NULL for a GET.
#[unsafe(no_mangle)]
pub extern "C" fn roster_request_body(request: roster_str, out: Out<Owned<roster_str>>) -> Owned<roster_error> {
    answer(out, || Ok(Owned::maybe(request.variant::<Request>("request")?.body().as_ref())))
}

/// Gives the `Evidence` in a live `Reply`. An answer that is not etcd's becomes a report with an error.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_read_reply(reply: roster_json, out: Out<Owned<roster_json>>) -> Owned<roster_error> {
    answer(out, || roster_json::of(&inspect::read_reply(&reply.read("reply")?)))
}

/// Gives the `Evidence` of two sources as one.
#[unsafe(no_mangle)]
pub extern "C" fn roster_evidence_merge(
    evidence: roster_json,
    other: roster_json,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || {
        let mut evidence: Evidence = evidence.read("evidence")?;
        evidence.merge(other.read("other")?);
        roster_json::of(&evidence)
    })
}
