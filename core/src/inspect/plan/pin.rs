//! Options that go on meaning the same members while members come and go.

use super::{Goal, PlanOptions, plan};
use crate::Result;
use crate::inspect::assess::directory::spell_id;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::assess::{Assessment, assess};
use crate::inspect::read::evidence::Evidence;

impl AdviceOptions {
    /// These options with their members held by ID, as a plan's goal holds them, since a name may pass to a newcomer.
    #[doc(hidden)]
    pub fn pinned(&self, evidence: &Evidence) -> Result<Self> {
        let pin = |member: &String| {
            let goal = plan(evidence, &Goal::Remove { member: member.clone() }, &PlanOptions::default())?.goal;
            Ok(goal.named().first().unwrap_or(member).to_owned())
        };
        let down = self.down.iter().map(pin).collect::<Result<_>>()?;
        let lost = match self.lost.is_empty() {
            true => Vec::new(),
            false => {
                let options = Self { lost: self.lost.clone(), declared: self.declared.clone(), ..Self::default() };
                let Assessment { members, lost, .. } = assess(evidence, &options)?;
                // With no list, a member that did not answer cannot be told from one that has been removed.
                if members.list.is_some() { lost.into_iter().map(spell_id).collect() } else { self.lost.clone() }
            }
        };
        Ok(Self { down, lost, via: self.via.as_ref().map(pin).transpose()?, ..self.clone() })
    }
}
