//! Findings about the releases that members run.

use std::collections::BTreeSet;
use std::ops::Range;

use super::picture::Picture;
use super::spelling::plain;
use super::words::{Names, line, list};
use crate::inspect::{Finding, FindingCode as Code};
use crate::{Rules, Version};

const UNFIXED: u64 = u64::MAX;

/// Membership bugs, each with the patches of 3.4, 3.5 and 3.6 that have it, from etcd's changelogs.
#[rustfmt::skip]
const BUGS: [([Range<u64>; 3], &str); 9] = [
    ([0..4,       0..0,  0..0],  "the quorum check of a promotion miscounts"),
    ([0..24,      0..7,  0..0],  "a learner that never started can be promoted"),
    ([0..0,       0..1,  0..0],  "members are loaded from a backend that may be wrong"),
    ([0..0,       1..20, 0..0],  "promotions never reach the backend"),
    ([0..0,       1..24, 0..0],  "stale learner flags spread to new members"),
    ([0..UNFIXED, 0..26, 0..0],  "former members can stay in the backend, and return on 3.6"),
    ([0..UNFIXED, 0..25, 0..6],  "--force-new-cluster can leave members behind"),
    ([0..0,       0..0,  0..4],  "replaying a change to a departed member can stop start-up"),
    ([0..UNFIXED, 0..31, 0..12], "updating a learner's peer URLs lists it as a voter"),
];

impl Picture<'_> {
    pub(crate) fn release_findings(&self) -> Vec<Finding> {
        let releases: BTreeSet<&Version> = self.members.iter().filter_map(|m| m.binary_version.as_ref()).collect();
        let running = |release: &Version| self.select(|member| member.binary_version.as_ref() == Some(release));
        let mut findings = Vec::from_iter(self.downgrade());
        if releases.len() > 1 {
            let groups = releases.iter().map(|release| format!("{release} on {}", self.labels(&running(release))));
            let message = format!("The members run different releases: {}.", Vec::from_iter(groups).join("; "));
            let advice = "Finish the roll-out, one member at a time. The cluster version follows the oldest.";
            findings.push(Finding::new(
                Code::MixedVersions,
                self.select(|m| m.binary_version.is_some()),
                message,
                advice,
            ));
        }
        for release in releases {
            if let Some((message, advice)) = known_bugs(release) {
                findings.push(Finding::new(Code::KnownBug, running(release), message, advice));
            }
            if Rules::etcd(release.clone()).is_ok_and(|rules| rules.is_newer_than_known()) {
                let message = format!("etcd {release} is newer than any release whose rules are known here.");
                let advice = "The newest known rules are used. Read its changelog for changes to membership.";
                findings.push(Finding::new(Code::NewerRelease, running(release), message, advice));
            }
        }
        findings
    }

    fn downgrade(&self) -> Option<Finding> {
        self.downgrade_enabled.filter(|&enabled| enabled)?;
        let newest = self.members.iter().filter_map(|member| member.binary_version.as_ref()).max();
        let target = self.downgrade_target.clone().or_else(|| newest?.line_below());
        let to = target.as_ref().map_or("the previous minor version".into(), line);
        let waiting = self.select(|m| target.is_none() || m.binary_version.as_ref().map(Version::line) != target);
        let unknown = self.select(|member| member.binary_version.is_none());
        let held = match unknown.as_slice() {
            [] => String::new(),
            ids => {
                format!(" The release of {} is unknown; a member that does not answer holds it up.", self.labels(ids))
            }
        };
        let advice = format!(
            "To go on, swap each remaining member to {to}, one at a time. To go back, return every member to the \
            newer release and run `etcdctl downgrade cancel`."
        );
        Some(if waiting.len() == self.members.len() {
            let message =
                format!("A downgrade to {to} is enabled and no member is known to run it. It will not end by itself.");
            Finding::new(Code::StalledDowngrade, waiting, message + &held, advice)
        } else {
            let message = format!("A downgrade to {to} is under way. It ends by itself once every member runs it.");
            Finding::new(Code::DowngradeInProgress, waiting, message + &held, advice)
        })
    }
}

fn known_bugs(release: &Version) -> Option<(String, String)> {
    if Rules::etcd(release.clone()).is_err() {
        let message = format!("etcd {release} is older than 3.4, and its membership bugs are not tracked here.");
        return Some((message, "Upgrade, one minor version at a time.".into()));
    }
    let column = [4, 5, 6].iter().position(|&minor| release.line() == Version::new(3, minor, 0))?;
    let bugs = || BUGS.iter().filter(|(patches, _)| patches[column].contains(&plain(release).patch()));
    let advice = match bugs().map(|(patches, _)| patches[column].end).max()? {
        UNFIXED => format!("Upgrade to the latest release of {}.", line(&release.line_above())),
        fixed => format!("Upgrade to {}.{fixed} or later.", line(release)),
    };
    let texts: Vec<&str> = bugs().map(|&(_, text)| text).collect();
    let texts = if texts.len() > 2 { texts.join("; ") } else { list(texts) };
    Some((format!("In etcd {release}, {texts}."), advice))
}
