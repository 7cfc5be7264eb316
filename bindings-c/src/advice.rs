//! What state a cluster is in, and what is safe to do to it.

use raft_roster::inspect::{self, FindingCode};

use crate::cluster::roster_cluster;
use crate::convert::{name_of, roster_json};
use crate::error::roster_error;
use crate::ffi::{List, Out, Owned, Ref, answer, roster_str};

/// Gives the `StatusReport` on some `Evidence`. The `AdviceOptions` may be absent.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_status(
    evidence: roster_json,
    options: roster_json,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || {
        roster_json::of(&inspect::status(&evidence.read("evidence")?, &options.read_or_default("options")?)?)
    })
}

/// Gives the `Verdict` on a `Question` about the etcd cluster that the `Evidence` shows. A refusal
/// is a verdict, not an error. The `AdviceOptions` may be absent.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_check(
    evidence: roster_json,
    question: roster_json,
    options: roster_json,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || {
        let (evidence, question) = (evidence.read("evidence")?, question.read("question")?);
        roster_json::of(&inspect::check(&evidence, &question, &options.read_or_default("options")?)?)
    })
}

/// Gives the `Verdict` on a `Question` about a cluster under either set of rules.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_check_cluster(
    cluster: Ref<roster_cluster>,
    observations: roster_json,
    question: roster_json,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| {
        let (observations, question) = (observations.read_or_default("observations")?, question.read("question")?);
        roster_json::of(&inspect::check_cluster(cluster, &observations, &question)?)
    })
}

/// Gives the `Evidence` as a cluster under its release's rules, with the `Observations` of its members.
/// An unknown role or release is ROSTER_ERROR_NOT_OBSERVED. The `AdviceOptions` may be absent.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_observe(
    evidence: roster_json,
    options: roster_json,
    cluster: Out<Owned<roster_cluster>>,
    observations: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    roster_cluster::answer_beside(observations, cluster, || {
        let (cluster, seen) = inspect::observe(&evidence.read("evidence")?, &options.read_or_default("options")?)?;
        Ok((Some(cluster), seen))
    })
}

/// Every `FindingCode`, such as "zombie-member".
#[unsafe(no_mangle)]
pub extern "C" fn roster_finding_code_all(out: Out<Owned<List<roster_str>>>) -> Owned<roster_error> {
    answer(out, || Ok(Owned::of(FindingCode::ALL.iter().map(name_of).collect::<Result<Vec<_>, _>>()?.as_slice())))
}

/// The `Severity` of findings with this code, such as "blocking".
#[unsafe(no_mangle)]
pub extern "C" fn roster_finding_code_severity(code: roster_str, out: Out<Owned<roster_str>>) -> Owned<roster_error> {
    answer(out, || Ok(Owned::of(&name_of(&code.variant::<FindingCode>("code")?.severity())?)))
}
