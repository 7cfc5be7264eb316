//! Options that go on meaning the same members while members come and go.

use super::{Goal, PlanOptions, plan};
use crate::Result;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::read::evidence::Evidence;

impl AdviceOptions {
    /// These options with their members held by ID, as a plan's goal holds them, since a name may pass to a newcomer.
    pub fn pinned(&self, evidence: &Evidence) -> Result<Self> {
        let pin = |member: &String| {
            let goal = plan(evidence, &Goal::Remove { member: member.clone() }, &PlanOptions::default())?.goal;
            Ok(goal.member().unwrap_or(member).to_owned())
        };
        let down = self.down.iter().map(pin).collect::<Result<_>>()?;
        Ok(Self { down, via: self.via.as_ref().map(pin).transpose()?, ..self.clone() })
    }
}
