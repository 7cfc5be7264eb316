//! Every fact about etcd's releases: how they differ, which bugs they have, and which of them to pass through.
//! Their flags are in `flags`.

use crate::Version;

/// The lines 3.4 to 3.7, as minor numbers.
const OLDEST_LINE: u64 = 4;
const NEWEST_LINE: u64 = 7;

/// The last patch of each line that the table below was checked against.
const CHECKED: [u64; 4] = [45, 37, 18, 5];

/// The version that a cluster takes while some member has not answered.
pub(crate) const UNDECIDED_VERSION: Version = Version::new(3, 0, 0);
/// The oldest storage version that etcd can detect or migrate to. It has no record of its own.
pub(crate) const FIRST_STORAGE_VERSION: Version = Version::new(3, 5, 0);

/// The patch of a line that never had a behaviour.
pub(super) const NEVER: u64 = u64::MAX;

/// Something that some releases do and others don't.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "inspect"), expect(dead_code, reason = "only the advice asks about some of them"))]
pub(crate) enum Behaviour {
    /// `unix` URLs need no port and may have a path.
    UnixPaths,
    /// `--max-learners` exists, and is checked on joining too.
    LearnerLimitFlag,
    /// Updating a learner's peer URLs leaves it a learner.
    UpdateKeepsRole,
    /// An add needs a connected quorum, not every voter.
    AddNeedsOnlyQuorum,
    /// The learner being promoted counts as started.
    PromotionCountsLearner,
    /// Promoting an ID that Raft doesn't track fails before it is proposed.
    PromotionNeedsProgress,
    /// Catch-up is tested by division, which rounds differently.
    CatchUpByDivision,
    /// A joiner's members are matched to live ones in any order, not by sorted position.
    MatchesInAnyOrder,
    /// Equal URLs are not resolved.
    ComparesBeforeResolving,
    /// IP literals go through the resolver, which respells them.
    ResolvesLiterals,
    /// URLs are compared by scheme, host and path, with IP literals respelled.
    NormalisesHosts,
    /// `--next-cluster-version-compatible` exists.
    NextVersionFlag,
    /// The downgrade API exists.
    DowngradeApi,
    /// A downgrade lowers the cluster version before any binary is swapped.
    LowersVersionFirst,
    /// The backend records a storage version.
    StorageVersion,
    /// Versions and attributes are understood as v3 requests.
    ReadsV3Requests,
    /// Versions and attributes are proposed as v3 requests.
    WritesV3Requests,
    /// A v2 request is fatal, unless it sets the version or attributes.
    RefusesV2Data,
    /// Every v2 request is fatal.
    RefusesV2Requests,
    /// Except one that would set the version or attributes, which is dropped.
    DropsV2Metadata,
    /// A request with a string that is not UTF-8 is fatal.
    RequiresUtf8,
    /// Protobuf fields that were never set are left out.
    OmitsUnsetFields,
    /// The members are loaded from the backend, and not from the v2 store.
    LoadsBackend,
    /// Former members are deleted from the backend.
    RepairsBackend,
    /// Promotions and updates reach the backend.
    UpdatesBackend,
    /// A snapshot for a new member carries no stale learner flag.
    RepairsLearners,
    /// A status says whether a downgrade is enabled.
    ReportsDowngrade,
    /// A login is logged without its password, in a form that older members apply differently.
    LogsCheckedLogins,
    /// `etcdutl` exists. Before it, `etcdctl` restores snapshots.
    Etcdutl,
    /// Restoring a snapshot takes `--bump-revision` and `--mark-compacted`.
    BumpsRevision,
}

impl Behaviour {
    /// The first patch with this behaviour in 3.4, 3.5, 3.6 and 3.7.
    #[rustfmt::skip]
    const fn since(self) -> [u64; 4] {
        match self {
            Self::UnixPaths =>               [NEVER, 13,    0,     0],
            Self::LearnerLimitFlag =>        [NEVER, NEVER, 0,     0],
            Self::UpdateKeepsRole =>         [NEVER, 31,    12,    0],
            Self::AddNeedsOnlyQuorum =>      [NEVER, 30,    11,    0],
            Self::PromotionCountsLearner =>  [4,     0,     0,     0],
            Self::PromotionNeedsProgress =>  [24,    7,     0,     0],
            Self::CatchUpByDivision =>       [NEVER, NEVER, 0,     0],
            Self::MatchesInAnyOrder =>       [16,    0,     0,     0],
            Self::ComparesBeforeResolving => [22,    6,     0,     0],
            Self::ResolvesLiterals =>        [24,    8,     0,     0],
            Self::NormalisesHosts =>         [NEVER, NEVER, NEVER, 0],
            Self::NextVersionFlag =>         [31,    NEVER, NEVER, NEVER],
            Self::DowngradeApi =>            [NEVER, 0,     0,     0],
            Self::LowersVersionFirst =>      [NEVER, NEVER, 0,     0],
            Self::StorageVersion =>          [NEVER, NEVER, 0,     0],
            Self::ReadsV3Requests =>         [NEVER, 0,     0,     0],
            Self::WritesV3Requests =>        [NEVER, NEVER, 0,     0],
            Self::RefusesV2Data =>           [NEVER, NEVER, 0,     0],
            Self::RefusesV2Requests =>       [NEVER, NEVER, NEVER, 0],
            Self::DropsV2Metadata =>         [NEVER, NEVER, NEVER, 4],
            Self::RequiresUtf8 =>            [NEVER, NEVER, NEVER, 0],
            Self::OmitsUnsetFields =>        [NEVER, NEVER, NEVER, 0],
            Self::LoadsBackend =>            [NEVER, NEVER, 0,     0],
            Self::RepairsBackend =>          [NEVER, 26,    0,     0],
            Self::UpdatesBackend =>          [0,     20,    0,     0],
            Self::RepairsLearners =>         [NEVER, 24,    0,     0],
            Self::ReportsDowngrade =>        [NEVER, NEVER, 0,     0],
            Self::LogsCheckedLogins =>       [NEVER, 0,     0,     0],
            Self::Etcdutl =>                 [NEVER, 0,     0,     0],
            Self::BumpsRevision =>           [27,    10,    0,     0],
        }
    }
}

/// A place in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Release {
    column: usize,
    patch: u64,
}

impl Release {
    const NEWEST: Self = Self { column: CHECKED.len() - 1, patch: NEVER - 1 };
    /// Service rules start from those of etcd 3.7.5. No later release may change how they apply an entry.
    pub(crate) const SERVICE: Self = Self { column: 3, patch: 5 };

    /// `None` before 3.4. Anything after the last line behaves as that line does.
    pub(crate) fn of(version: &Version) -> Option<Self> {
        match (version.major(), version.minor()) {
            (..3, _) | (3, ..OLDEST_LINE) => None,
            (3, minor @ ..=NEWEST_LINE) => {
                Some(Self { column: (minor - OLDEST_LINE) as usize, patch: version.patch().min(NEVER - 1) })
            }
            _ => Some(Self::NEWEST),
        }
    }

    pub(crate) fn has(self, behaviour: Behaviour) -> bool {
        self.is_from(behaviour.since())
    }

    /// Whether it is no older than the patch given for its line.
    pub(super) fn is_from(self, first_patches: [u64; 4]) -> bool {
        self.patch >= first_patches[self.column]
    }

    pub(crate) fn is_checked(self) -> bool {
        self.patch <= CHECKED[self.column]
    }
}

#[cfg(feature = "inspect")]
impl Behaviour {
    /// Whether a release has it. A cluster version stands for the first release of its line.
    pub(crate) fn is_in(self, version: &Version) -> bool {
        Release::of(version).is_some_and(|release| release.has(self))
    }

    /// The oldest release that has it, and after which every release does.
    pub(crate) fn since_release(self) -> Version {
        let last_without = Release::known().filter(|release| !self.is_in(release)).last();
        self.next_after(&last_without.unwrap_or(Release::OLDEST))
    }

    /// The oldest release from this one on that has it.
    pub(crate) fn next_after(self, version: &Version) -> Version {
        let next = Release::known().find(|release| release >= version && self.is_in(release));
        next.unwrap_or_else(|| Release::last_checked(None))
    }
}

#[cfg(feature = "inspect")]
impl Release {
    /// The oldest release whose rules are known.
    pub(crate) const OLDEST: Version = Version::new(3, OLDEST_LINE, 0);

    /// The oldest release of a line from which to upgrade, and to which to downgrade. They come from etcd's guides as
    /// of August 2026, and etcd itself enforces neither.
    pub(crate) const UPGRADE_FLOORS: [Version; 2] = [Version::new(3, 5, 32), Version::new(3, 6, 11)];
    pub(crate) const DOWNGRADE_FLOORS: [Version; 1] = [Version::new(3, 4, 32)];

    /// The one release before 3.6 that lists the members in its backend, which may be wrong.
    pub(crate) const LISTS_FORMER_MEMBERS: Version = Version::new(3, 5, 0);

    /// The last checked release of a cluster version's line, or of the newest line if that says nothing.
    pub(crate) fn last_checked(cluster_version: Option<&Version>) -> Version {
        let Self { column, .. } = cluster_version.and_then(Self::of).unwrap_or(Self::NEWEST);
        Version::new(3, OLDEST_LINE + column as u64, CHECKED[column])
    }

    /// Every release that the table was checked against, oldest first.
    pub(crate) fn known() -> impl Iterator<Item = Version> {
        let line = |last: Version| (0..=last.patch()).map(move |patch| Version::new(3, last.minor(), patch));
        Self::latest_of_each_line().flat_map(line)
    }

    /// The last known release of each line, oldest first.
    pub(crate) fn latest_of_each_line() -> impl Iterator<Item = Version> {
        (OLDEST_LINE..).zip(CHECKED).map(|(minor, patch)| Version::new(3, minor, patch))
    }

    /// Its membership bugs, from etcd's changelogs. Each comes with the patch of this line that fixed it, if one did.
    pub(crate) fn bugs(self) -> impl Iterator<Item = (&'static str, Option<u64>)> {
        /// The patches of 3.4, 3.5, 3.6 and 3.7 that have each bug.
        #[rustfmt::skip]
        static BUGS: [([core::ops::Range<u64>; 4], &str); 9] = [
            ([0..4,     0..0,  0..0,  0..0], "the quorum check of a promotion miscounts"),
            ([0..24,    0..7,  0..0,  0..0], "a learner that never started can be promoted"),
            ([0..0,     0..1,  0..0,  0..0], "members are loaded from a backend that may be wrong"),
            ([0..0,     1..20, 0..0,  0..0], "promotions never reach the backend"),
            ([0..0,     1..24, 0..0,  0..0], "stale learner flags spread to new members"),
            ([0..NEVER, 0..26, 0..0,  0..0], "former members can stay in the backend, and return on 3.6"),
            ([0..NEVER, 0..25, 0..6,  0..0], "--force-new-cluster can leave members behind"),
            ([0..0,     0..0,  0..4,  0..0], "replaying a change to a departed member can stop start-up"),
            ([0..NEVER, 0..31, 0..12, 0..0], "updating a learner's peer URLs lists it as a voter"),
        ];
        let own = BUGS.iter().filter(move |(patches, _)| patches[self.column].contains(&self.patch));
        own.map(move |(patches, bug)| (*bug, Some(patches[self.column].end).filter(|&fixed| fixed != NEVER)))
    }
}
