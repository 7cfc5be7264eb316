//! Every difference between etcd's releases that the rules depend on.

use crate::Version;

/// The lines 3.4 to 3.7, as minor numbers.
const OLDEST_LINE: u64 = 4;
const NEWEST_LINE: u64 = 7;

/// The last patch of each line that the table below was checked against.
const CHECKED: [u64; 4] = [45, 37, 18, 5];

/// The patch of a line that never had a behaviour.
const NEVER: u64 = u64::MAX;

/// Something that some releases do and others don't.
#[derive(Clone, Copy)]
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

    /// The last checked release of a cluster version's line, or of the newest line if that says nothing.
    #[cfg(feature = "inspect")]
    pub(crate) fn last_checked(cluster_version: Option<&Version>) -> Version {
        let Self { column, .. } = cluster_version.and_then(Self::of).unwrap_or(Self::NEWEST);
        Version::new(3, OLDEST_LINE + column as u64, CHECKED[column])
    }

    /// Every release that the table was checked against, oldest first.
    #[cfg(feature = "inspect")]
    pub(crate) fn known() -> impl Iterator<Item = Version> {
        let line = |last: Version| (0..=last.patch()).map(move |patch| Version::new(3, last.minor(), patch));
        Self::latest_of_each_line().flat_map(line)
    }

    /// The last known release of each line, oldest first.
    #[cfg(feature = "inspect")]
    pub(crate) fn latest_of_each_line() -> impl Iterator<Item = Version> {
        (OLDEST_LINE..).zip(CHECKED).map(|(minor, patch)| Version::new(3, minor, patch))
    }

    pub(crate) fn has(self, behaviour: Behaviour) -> bool {
        self.patch >= behaviour.since()[self.column]
    }

    pub(crate) fn is_checked(self) -> bool {
        self.patch <= CHECKED[self.column]
    }
}
