//! What a joiner's own log adds to a verdict, and the verdict on a release whose log is read and whose rules are not known.

use super::{JoinOptions, JoinVerdict};
use crate::inspect::advise::assumptions::{AssumptionCode, sentences};
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::advise::finding::{Answer, Finding};
use crate::inspect::advise::findings::logged::from_messages;
use crate::inspect::advise::reasons::Cause;
use crate::inspect::assess::Assessment;
use crate::inspect::read::settings::JoinSettings;
use crate::inspect::read::stated_version::StatedVersion;
use crate::inspect::words::line;
use crate::value::release::Release;
use crate::{Result, Version};

/// Judges the settings that were given or, if they are empty, those in the evidence.
pub(super) fn judge(
    assessment: &Assessment,
    given: &JoinSettings,
    options: &JoinOptions,
    check: impl FnOnce(&JoinSettings, &JoinOptions) -> Result<JoinVerdict>,
) -> Result<JoinVerdict> {
    let logged = assessment.sources.evidence.settings.as_ref();
    let settings = logged.filter(|_| *given == JoinSettings::default()).unwrap_or(given);
    let oldest = Release::latest_of_each_line().next().map(|release| release.line());
    let own = settings.image_tag.as_deref().and_then(|tag| StatedVersion::read(tag).ok()).map(|own| own.version);
    let too_old = own.zip(oldest).filter(|(own, oldest)| own.major() == 3 && own.line() < *oldest);

    let mut verdict = match too_old.filter(|_| options.etcd_version.is_none()) {
        Some((own, oldest)) => {
            let options = JoinOptions { etcd_version: Some(line(&oldest)), ..options.clone() };
            by_later_rules(check(settings, &options)?, &own, &oldest)
        }
        None => check(settings, options)?,
    };
    if logged == Some(settings) {
        add_failure(&mut verdict, assessment);
    }
    Ok(verdict)
}

/// What stops a later release is worth saying, but its success proves nothing.
fn by_later_rules(mut verdict: JoinVerdict, own: &Version, used: &Version) -> JoinVerdict {
    let message = format!("The rules of etcd {} are not known, so those of {} were used.", line(own), line(used));
    let finding = Finding::new(FindingCode::ReleaseUnknown, [], message, "Compare the answer with the member's log.");
    if verdict.will_join == Some(true) {
        (verdict.answer, verdict.will_join) = (Answer::Unknown, None);
        verdict.causes.push(Cause::of(&finding));
    }
    verdict.assumed.retain(|assumption| assumption.code != AssumptionCode::Release);
    verdict.assumptions = sentences(&verdict.assumed);
    verdict.findings.push(finding);
    verdict
}

/// A start that has failed on these very settings settles what the settings alone leave open.
pub(super) fn add_failure(verdict: &mut JoinVerdict, assessment: &Assessment) {
    if verdict.will_join == Some(false) {
        return;
    }
    // A failure about the member list is judged anew against the list, which may be newer than the log.
    let is_judged = |finding: &Finding| {
        verdict.will_join.is_some()
            && matches!(finding.code, FindingCode::MemberCountUnequal | FindingCode::PeerUrlsUnmatched)
    };
    let failures: Vec<Finding> =
        from_messages(assessment).into_iter().filter(|finding| finding.is_blocking() && !is_judged(finding)).collect();
    if !failures.is_empty() {
        (verdict.answer, verdict.will_join, verdict.member_id) = (Answer::Blocked, Some(false), None);
        verdict.causes = failures.iter().map(Cause::of).collect();
        verdict.findings.splice(..0, failures);
    }
}
