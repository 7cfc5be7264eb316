//! The next move towards a version.

use std::cmp::Ordering;

use super::goal::PlanOptions;
use super::rounds;
use super::state::{Awaited, Halt, Move, Next, State};
use crate::inspect::advise::codes::CauseCode as Code;
use crate::inspect::advise::reasons::RemedyCode;
use crate::inspect::advise::safety::GIVE_STATUS;
use crate::inspect::read::stated_version::{StatedVersion, plain};
use crate::inspect::words::{Names, line, sentence};
use crate::value::release::{Behaviour, Release};
use crate::{Change, MemberId, Result, Rules, Version};

/// How many minor versions a goal may be past the newest that is known to exist. One that is further is a slip.
const MOST_UNKNOWN_LINES: u64 = 2;

/// A version to reach, and the floors on the way.
pub(super) struct Route {
    goal: StatedVersion,
    is_etcd: bool,
    upgrade_floors: Vec<Version>,
    downgrade_floors: Vec<Version>,
}

/// The binary for one round of swaps.
struct Hop {
    version: Version,
    /// Whether a later patch of the line would do.
    or_later: bool,
}

impl Route {
    pub(super) fn new(goal: StatedVersion, rules: &Rules, options: &PlanOptions) -> Result<Self> {
        let is_etcd = rules.is_etcd();
        let floors = |given: &[String], defaults: &[Version]| -> Result<Vec<Version>> {
            let given = given.iter().map(|text| Ok(StatedVersion::read(text)?.version));
            given.chain(defaults.iter().filter(|_| is_etcd).cloned().map(Ok)).collect()
        };
        let upgrade_floors = floors(&options.upgrade_floors, &Release::UPGRADE_FLOORS)?;
        Ok(Self {
            goal,
            is_etcd,
            upgrade_floors,
            downgrade_floors: floors(&options.downgrade_floors, &Release::DOWNGRADE_FLOORS)?,
        })
    }

    pub(super) fn line(&self) -> Version {
        self.goal.version.line()
    }

    fn is_met_by(&self, binary: &Version) -> bool {
        meets(binary, &self.goal, self.is_etcd)
    }

    /// What to run on a line: the goal, or else the last release known, since a floor may have bugs of its own.
    fn hop(&self, line: &Version) -> Hop {
        if let Some(exact) = self.goal.exact().filter(|exact| exact.line() == *line) {
            return Hop { version: exact.clone(), or_later: false };
        }
        let known = Some(Release::last_checked(Some(line))).filter(|known| self.is_etcd && known.line() == *line);
        let onward = floor(&self.upgrade_floors, line).filter(|_| *line < self.line());
        let floor = onward.max(floor(&self.downgrade_floors, line)).cloned();
        Hop { version: known.max(floor).unwrap_or_else(|| line.clone()), or_later: true }
    }

    pub(super) fn next(&self, state: &State) -> Next {
        if let Some(restart) = gather(state)? {
            return Ok(Some(restart));
        }
        let oldest = state.ids().filter_map(|id| state.binary(id)).min().map_or_else(|| self.line(), Version::line);
        let current = state.cluster.version().map(Version::line);
        let await_version = |version: &Version| Ok(Some(Move::Wait(Awaited::ClusterVersion(version.clone()))));
        self.check_reach(state, current.as_ref().unwrap_or(&oldest), &oldest)?;

        if let Some(target) = state.cluster.downgrade_target() {
            return self.downgrade(state, target).map(Some);
        }
        let Some(current) = current.filter(|current| *current >= oldest) else { return await_version(&oldest) };
        if !is_reported(state, &current) {
            return await_version(&current);
        }

        match self.line().cmp(&current) {
            Ordering::Equal => self.roll(state, &current, |binary| !self.is_met_by(binary)),
            Ordering::Greater => self.rise(state, &current),
            Ordering::Less => self.fall(state, &current).map(Some),
        }
    }

    fn rise(&self, state: &State, current: &Version) -> Next {
        // The floor also brings back a member that an unfinished downgrade left below the line.
        let floor = floor(&self.upgrade_floors, current).unwrap_or(current);
        if let Some(swap) = self.roll(state, current, |binary| plain(binary) < *floor)? {
            return Ok(Some(swap));
        }
        let above = if self.is_etcd { current.line_above() } else { self.line() };
        self.roll(state, &above, |binary| binary.line() != above)
    }

    fn fall(&self, state: &State, current: &Version) -> Result<Move, Halt> {
        // The members of an unfinished upgrade roll back first.
        if let Some(swap) = self.roll(state, current, |binary| binary.line() > *current)? {
            return Ok(swap);
        }
        if let Some(swap) = self.recall(state)? {
            return Ok(swap);
        }
        let below = current.line_below().filter(|_| self.is_etcd).unwrap_or(self.line());
        if has(state, current, Behaviour::LowersVersionFirst) {
            return state.propose(Change::EnableDowngrade { target: below });
        }
        // 3.5 follows its binaries down unasked. Enabling a downgrade would only keep its members from restarting.
        let swap = self.roll(state, &below, |binary| binary.line() > below)?;
        Ok(swap.unwrap_or(Move::Wait(Awaited::ClusterVersion(below))))
    }

    /// etcd does not lower the cluster version while a member runs a release below it, so that one comes back first.
    fn recall(&self, state: &State) -> Next {
        match state.cluster.version().filter(|current| has(state, current, Behaviour::LowersVersionFirst)) {
            Some(current) => self.roll(state, &current.line(), |binary| binary.line() < current.line()),
            None => Ok(None),
        }
    }

    fn check_reach(&self, state: &State, current: &Version, oldest: &Version) -> Result<(), Halt> {
        let goal = &self.goal.version;
        let refuse = |why: String, instead: String| {
            Halt::refuse(&[], (Code::UnsupportedVersion, why), (RemedyCode::CorrectRequest, instead))
        };
        if let Some(error) = Rules::etcd(goal.clone()).err().filter(|_| self.is_etcd) {
            return refuse(sentence(&error), format!("Choose {} or later.", line(&Release::OLDEST)));
        }
        if self.is_etcd && goal.major() != oldest.major() {
            let reason = format!("etcd cannot change its major version, from {} to {}.", line(oldest), line(goal));
            return refuse(reason, format!("Choose a release of etcd {}.", oldest.major()));
        }
        let newest = state.ids().filter_map(|id| state.binary(id)).cloned().fold(Release::last_checked(None), Ord::max);
        if self.is_etcd && goal.minor() > newest.minor().saturating_add(MOST_UNKNOWN_LINES) {
            let (goal, newest) = (line(goal), line(&newest));
            let reason =
                format!("etcd {goal} is not known to exist. The newest minor version that is known is {newest}.");
            return refuse(
                reason,
                "Check the version for a typing error. If it is right, upgrade in shorter stages.".into(),
            );
        }
        let floor = floor(&self.downgrade_floors, goal).filter(|_| goal.line() < *current);
        match floor.filter(|&floor| self.goal.has_patch && plain(goal) < *floor) {
            Some(floor) => {
                let reason = format!("A downgrade to {} needs {floor} or later.", line(goal));
                refuse(reason, format!("Downgrade to {floor} first."))
            }
            None => Ok(()),
        }
    }

    /// Finishes the downgrade that is enabled, or cancels it if the goal is above it.
    fn downgrade(&self, state: &State, target: &Version) -> Result<Move, Halt> {
        let lacks_api = |binary: &Version| !has(state, binary, Behaviour::DowngradeApi);
        let old: Vec<MemberId> = state.ids().filter(|&id| state.binary(id).is_some_and(lacks_api)).collect();
        if !old.is_empty() {
            let who = state.cluster.labels(&old);
            let reason = format!(
                "A downgrade is recorded as enabled, and the log entry that ends it would crash etcd 3.4 on {who}."
            );
            let instead = "Plan again from the live cluster alone, without files.";
            return Halt::refuse(&old, (Code::DowngradeInProgress, reason), (RemedyCode::GiveSources, instead));
        }
        // A downgrade to 3.4 is cancelled while that is still harmless. 3.5 does not need it.
        if self.line() > *target || lacks_api(target) {
            return state.propose(Change::CancelDowngrade {});
        }
        if state.cluster.version() != Some(target) || state.storage_lags || !is_reported(state, target) {
            return Ok(self.recall(state)?.unwrap_or(Move::Wait(Awaited::ClusterVersion(target.clone()))));
        }
        Ok(self.roll(state, target, |binary| binary.line() > *target)?.unwrap_or(Move::Wait(Awaited::DowngradeEnd)))
    }

    /// The next move of a round that swaps each member that is due to this line: learners first, the leader last.
    fn roll(&self, state: &State, line: &Version, is_due: impl Fn(&Version) -> bool) -> Next {
        let due = state.ids().filter(|&id| state.binary(id).is_some_and(&is_due));
        rounds::take_turn(state, due, |id, outage| {
            let is_risen = |line: Version| state.cluster.version().is_some_and(|current| line > *current);
            let mut others = state.ids().filter(|&other| other != id).filter_map(|other| state.binary(other));
            let ends_rollback = is_risen(line.clone()) && others.all(|binary| is_risen(binary.line()));
            let Hop { version, or_later } = self.hop(line);
            Move::Swap { id, version, or_later, outage, ends_rollback }
        })
    }
}

/// A vendor's suffix does not make an etcd release another.
pub(super) fn meets(binary: &Version, goal: &StatedVersion, is_etcd: bool) -> bool {
    let spelled = |version: &Version| if is_etcd { plain(version) } else { version.clone() };
    goal.exact().map_or(binary.line() == goal.version.line(), |exact| spelled(exact) == spelled(binary))
}

/// What a newcomer starts on: the goal if the cluster is on its line, and otherwise the oldest binary that runs.
pub(super) fn for_newcomers(state: &State, goal: &StatedVersion) -> Option<Version> {
    let oldest = state.ids().filter_map(|id| state.binary(id)).min()?;
    Some(goal.exact().filter(|exact| exact.line() == oldest.line()).unwrap_or(oldest).clone())
}

fn has(state: &State, binary: &Version, behaviour: Behaviour) -> bool {
    state.as_run_by(binary).is_ok_and(|cluster| cluster.rules().has(behaviour))
}

/// Whether no member reports another cluster version.
fn is_reported(state: &State, line: &Version) -> bool {
    state.ids().filter_map(|id| state.seen.of(id)?.cluster_version.as_ref()).all(|version| version.line() == *line)
}

fn floor<'a>(floors: &'a [Version], line: &Version) -> Option<&'a Version> {
    floors.iter().find(|floor| floor.line() == line.line())
}

/// The cluster version moves only while every member answers, so all must be up before the next is stopped.
///
/// What a stopped member ran cannot be seen. So it starts on what it has, and is never swapped on a guess.
fn gather(state: &State) -> Next {
    let start = rounds::gather(
        state,
        &Vec::from_iter(state.ids()),
        "the cluster version changes only while every member is up",
    );
    let is_unseen = |&id: &MemberId| state.is_up(id).is_none_or(|is_up| is_up && state.binary(id).is_none());
    let unseen: Vec<MemberId> = state.ids().filter(is_unseen).collect();
    if unseen.is_empty() || start.as_ref().is_err_and(|halt| halt.is_refusal) {
        return start;
    }
    let reason = format!("The health or the version of {} is unknown.", state.cluster.labels(&unseen));
    Err(Halt::unknown(&unseen, Code::HealthUnknown, reason, GIVE_STATUS))
}
