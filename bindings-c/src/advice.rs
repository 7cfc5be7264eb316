//! The parts of a verdict or a plan that a program branches on, read from its JSON.

use std::collections::BTreeMap;

use raft_roster::inspect::{Action, Answer, Cause};
use raft_roster::{Change, MemberId, Version};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::convert::{Export, Numbered, Word, export};
use crate::error::answer;
use crate::layout::{roster_answer, roster_cause, roster_error, roster_json, roster_step};
use crate::pointer::{Arena, List, Out, Owned, Ref};
use crate::values::export_fields;

// The core writes its results and never reads them, so these say what is read back.
#[derive(Deserialize)]
struct Advice {
    #[serde(deserialize_with = "number::<Answer, _>")]
    answer: u32,
}

#[derive(Deserialize)]
struct Causes {
    causes: Vec<Cause>,
}

#[derive(Deserialize)]
struct Steps {
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    #[serde(deserialize_with = "number::<Action, _>")]
    action: u32,
    member: Option<String>,
    member_id: Option<MemberId>,
    version: Option<Version>,
    description: String,
    command: Option<String>,
    wait_for: String,
    change: Option<Change>,
    via: Option<MemberId>,
    endpoints: Vec<String>,
    flags: BTreeMap<String, String>,
    outage: bool,
    ends_rollback: bool,
}

export_fields! {
    Step => roster_step {
        action, member, member_id, version, description, command, wait_for, change, via, endpoints, flags, outage,
        ends_rollback; reserved
    }
}

export! {
    |cause: Cause, arena| -> roster_cause {
        let (code, members) = (Word(cause.code).export(arena), cause.members.export(arena));
        roster_cause { code, members, message: cause.message.export(arena), reserved: Ref::NULL }
    }
}

/// Reads a word of an enumeration as its constant.
fn number<'de, T: Numbered + Serialize, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    let word = String::deserialize(input)?;
    let row = T::NUMBERS.iter().find(|row| Word(row.1).text() == word);
    row.map(|row| row.0).ok_or_else(|| D::Error::custom(format!("{word:?} is not a known value")))
}

/// The answer of a `Verdict`, a `JoinVerdict`, a `StatusReport`, a `Plan` or a `MigrationPlan`.
#[unsafe(no_mangle)]
pub extern "C" fn roster_advice_answer(advice: roster_json, out: Out<roster_answer>) -> Owned<roster_error> {
    answer(out, || Ok(advice.read::<Advice>("advice")?.answer))
}

/// Why that answer is blocked or unknown.
#[unsafe(no_mangle)]
pub extern "C" fn roster_advice_causes(
    advice: roster_json,
    out: Out<Owned<List<roster_cause>>>,
) -> Owned<roster_error> {
    answer(out, || Ok(advice.read::<Causes>("advice")?.causes.owned()))
}

/// The steps of a `Plan`, in order.
#[unsafe(no_mangle)]
pub extern "C" fn roster_plan_steps(plan: roster_json, out: Out<Owned<List<roster_step>>>) -> Owned<roster_error> {
    answer(out, || Ok(plan.read::<Steps>("plan")?.steps.owned()))
}
