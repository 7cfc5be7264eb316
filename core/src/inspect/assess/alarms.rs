//! The alarms that are raised.

use super::attribution::{Heard, current};
use super::leadership::Leadership;
use super::sources::Sources;
use crate::MemberId;
use crate::inspect::read::evidence::{Alarm, AlarmKind};
use crate::value::sort::distinct;

/// For each kind that is raised, the members that it names. Removing a member does not clear its alarm.
pub(crate) struct Alarms {
    pub(crate) corrupt: Option<Vec<MemberId>>,
    pub(crate) no_space: Option<Vec<MemberId>>,
}

impl Alarms {
    /// A member that follows a leader reports all alarms that still stand, so backends count only without one.
    pub(super) fn new(sources: Sources, heard: &[Heard], leadership: &Leadership) -> Self {
        let mut raised: Vec<Alarm> = current(heard).flat_map(|heard| heard.report.alarms()).collect();
        if !matches!(leadership, Leadership::Led { .. }) {
            let is_foreign = |alarm: &Alarm| {
                sources
                    .evidence
                    .disks
                    .iter()
                    .any(|disk| disk.source == alarm.source && !sources.is_ours(disk.cluster_id))
            };
            raised.extend(sources.evidence.alarms.iter().filter(|alarm| !is_foreign(alarm)).cloned());
        }
        let named = |kind| {
            let mut alarms = raised.iter().filter(|alarm| alarm.kind == kind).peekable();
            alarms.peek()?;
            Some(distinct(alarms.filter_map(|alarm| alarm.member_id)))
        };
        Self { corrupt: named(AlarmKind::Corrupt), no_space: named(AlarmKind::Nospace) }
    }
}
