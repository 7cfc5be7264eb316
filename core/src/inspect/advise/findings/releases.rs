//! Findings about the releases that members run.

use crate::Version;
use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::words::{Names, line, list};
use crate::value::release::Release;
use crate::value::sort::distinct;

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    let members = &assessment.members;
    let releases = distinct(members.releases());
    let running = |release: &Version| members.select(|member| member.binary_version.as_ref() == Some(release));
    let mut findings = Vec::from_iter(downgrade(assessment));
    if releases.len() > 1 {
        let groups = releases.iter().map(|release| format!("{release} on {}", members.labels(&running(release))));
        let message = format!("The members run different releases: {}.", Vec::from_iter(groups).join("; "));
        let advice = "Finish the roll-out, one member at a time. The cluster version follows the oldest member.";
        findings.push(Finding::new(
            Code::MixedVersions,
            members.select(|m| m.binary_version.is_some()),
            message,
            advice,
        ));
    }
    for release in releases {
        if let Some((message, advice)) = known_bugs(release) {
            findings.push(Finding::new(Code::KnownBug, running(release), message, advice));
        }
        if Release::of(release).is_some_and(|release| !release.is_checked()) {
            let message = format!("etcd {release} is newer than any release whose rules are known here.");
            let advice = "The newest known rules are used. Read its changelog for changes to membership.";
            findings.push(Finding::new(Code::NewerRelease, running(release), message, advice));
        }
    }
    findings
}

fn downgrade(Assessment { members, versions, .. }: &Assessment) -> Option<Finding> {
    versions.downgrade_enabled.filter(|&enabled| enabled)?;
    let target = versions.downgrade_target.clone().or_else(|| members.releases().max()?.line_below());
    let to = target.as_ref().map_or("the previous minor version".into(), line);
    let waiting = members.select(|m| target.is_none() || m.binary_version.as_ref().map(Version::line) != target);
    let held = match members.select(|member| member.binary_version.is_none()).as_slice() {
        [] => String::new(),
        ids => {
            format!(
                " The release of {} is unknown, and the downgrade cannot end while a member does not answer.",
                members.labels(ids)
            )
        }
    };
    let advice = format!(
        "To go on, restart each remaining member on {to}, one at a time. To go back, return every member to the \
        newer release and run `etcdctl downgrade cancel`."
    );
    Some(if waiting.len() == members.all.len() {
        let message = format!(
            "A downgrade to {to} is enabled, but no member is known to run that version. The downgrade will \
                not end by itself."
        );
        Finding::new(Code::StalledDowngrade, waiting, message + &held, advice)
    } else {
        let message =
            format!("A downgrade to {to} is under way. It ends by itself once every member runs that version.");
        Finding::new(Code::DowngradeInProgress, waiting, message + &held, advice)
    })
}

fn known_bugs(version: &Version) -> Option<(String, String)> {
    let Some(release) = Release::of(version) else {
        let message = format!("etcd {version} is older than 3.4, and its membership bugs are not tracked here.");
        return Some((message, "Upgrade, one minor version at a time.".into()));
    };
    let (bugs, fixes): (Vec<&str>, Vec<Option<u64>>) = release.bugs().unzip();
    let advice = match fixes.iter().max()? {
        Some(patch) if !fixes.contains(&None) => format!("Upgrade to {}.{patch} or later.", line(version)),
        _ => format!("Upgrade to the latest release of {}.", line(&version.line_above())),
    };
    let bugs = if bugs.len() > 2 { bugs.join("; ") } else { list(bugs) };
    Some((format!("In etcd {version}, {bugs}."), advice))
}
