//! Whether the members' settings suit the releases that a plan installs.

use super::Plan;
use super::step::Action;
use crate::inspect::advise::join::release_flags::{Reception, receptions};
use crate::inspect::advise::obstacles::{Kind, Obstacle};
use crate::inspect::advise::reasons::Reasons;
use crate::inspect::read::settings::JoinSettings;
use crate::inspect::read::stated_version::StatedVersion;
use crate::value::release::Release;
use crate::{Result, Version};

/// How the goal's release meets the settings. A whole line stands for its last known release.
pub(super) fn at_goal(settings: &JoinSettings, goal: &StatedVersion) -> Result<Vec<Reception>> {
    let last = Some(Release::last_checked(Some(&goal.version))).filter(|last| last.line() == goal.version.line());
    receptions(settings, &goal.exact().cloned().or(last).unwrap_or(goal.version.clone()))
}

/// A member that is stopped for a release that refuses its flags does not come back.
pub(super) fn obstacles(at_goal: &[Reception]) -> impl Iterator<Item = Obstacle> {
    let refusals = at_goal.iter().filter_map(|reception| reception.refused.as_ref());
    refusals.map(|finding| Obstacle { kind: Kind::Damage, reasons: Reasons::of(finding) })
}

/// Gives the rewritten flags, and says at each swap what a release on the way needs instead.
pub(super) fn annotate(plan: &mut Plan, settings: &JoinSettings, at_goal: Vec<Reception>) -> Result<()> {
    for Reception { ignored, rewritten, .. } in at_goal {
        plan.flags.extend(rewritten);
        plan.findings.extend(ignored.filter(|finding| !plan.findings.contains(finding)));
    }
    let mut last: Option<(Version, Vec<Reception>)> = None;
    for step in plan.steps.iter_mut().filter(|step| step.action == Action::SwapBinary) {
        let Some(version) = &step.version else { continue };
        if last.as_ref().is_none_or(|(last, _)| last != version) {
            last = Some((version.clone(), receptions(settings, version)?));
        }
        for reception in last.iter().flat_map(|(_, receptions)| receptions) {
            let Some(refusal) = reception.refused.as_ref().filter(|it| !step.description.contains(&it.message)) else {
                continue;
            };
            step.description += &format!(" {} For this step only: {}", refusal.message, refusal.advice);
            step.flags.extend(reception.rewritten.clone());
        }
    }
    Ok(())
}
