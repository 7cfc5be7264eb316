package roster

// #include <roster.h>
import "C"

// Validate tells whether the change would take effect if it were committed now.
func (c ClusterView) Validate(change Change) error {
	return do(c.handle.reading(), func(a *args) failure {
		return C.roster_cluster_validate(c.native, new(cChange(a, change)))
	})
}

// Check tells whether a request for this change would be accepted: the guards, and then validation.
// If the answer depends on something unobserved, it is [ErrNotObserved].
func (c ClusterView) Check(change Change, observations Observations) error {
	return do(c.handle.reading(), func(a *args) failure {
		return C.roster_cluster_check(c.native, new(cChange(a, change)), cJSON(a, observations))
	})
}

// DueChange gives the change that the leader should propose by itself now, or nil.
// Ask every few seconds, and after each change.
func (c ClusterView) DueChange(observations Observations) (Change, error) {
	return get(c.handle.reading(), owned(goChange), func(a *args, out **C.roster_change) failure {
		return C.roster_cluster_due_change(c.native, cJSON(a, observations), out)
	})
}

// IsReadyToAddVoter tells whether enough voters have started to carry one more voter that has not.
func (c ClusterView) IsReadyToAddVoter() (bool, error) {
	return get(c.handle.reading(), goBool, func(_ *args, out *C.bool) failure {
		return C.roster_cluster_is_ready_to_add_voter(c.native, out)
	})
}

// IsReadyToRemoveVoter tells whether enough voters have started to do without this one.
func (c ClusterView) IsReadyToRemoveVoter(id MemberID) (bool, error) {
	return get(c.handle.reading(), goBool, func(_ *args, out *C.bool) failure {
		return C.roster_cluster_is_ready_to_remove_voter(c.native, C.roster_id(id), out)
	})
}

// IsReadyToPromote tells whether enough voters have started to carry a promoted learner.
func (c ClusterView) IsReadyToPromote() (bool, error) {
	return get(c.handle.reading(), goBool, func(_ *args, out *C.bool) failure {
		return C.roster_cluster_is_ready_to_promote(c.native, out)
	})
}

// LeaderTransferee gives the voter that a departing leader should hand over to.
// It is 0 if the asked member does not lead, or is the only voter.
func (c ClusterView) LeaderTransferee(observations Observations) (MemberID, error) {
	return get(c.handle.reading(), goID[MemberID], func(a *args, out *C.roster_id) failure {
		return C.roster_cluster_leader_transferee(c.native, cJSON(a, observations), out)
	})
}

// CheckMoveLeader tells whether a request to move leadership to id would be accepted.
func (c ClusterView) CheckMoveLeader(id MemberID, observations Observations) error {
	return do(c.handle.reading(), func(a *args) failure {
		return C.roster_cluster_check_move_leader(c.native, C.roster_id(id), cJSON(a, observations))
	})
}

// DecideVersion gives the version that the cluster should move to now, if any.
func (c ClusterView) DecideVersion(observations Observations) (Version, error) {
	return get(c.handle.reading(), owned(goVersion), func(a *args, out **C.roster_str) failure {
		return C.roster_cluster_decide_version(c.native, cJSON(a, observations), out)
	})
}

// IsDowngradeFinished tells whether every member has reached the target of the downgrade.
func (c ClusterView) IsDowngradeFinished(observations Observations) (bool, error) {
	return get(c.handle.reading(), goBool, func(a *args, out *C.bool) failure {
		return C.roster_cluster_is_downgrade_finished(c.native, cJSON(a, observations), out)
	})
}

// IsFeatureEnabled tells whether a feature that arrived in version since may be used.
func (c ClusterView) IsFeatureEnabled(since Version) (bool, error) {
	return get(c.handle.reading(), goBool, func(a *args, out *C.bool) failure {
		return C.roster_cluster_is_feature_enabled(c.native, cStr(a, since), out)
	})
}

// EtcdCapabilities gives the capabilities that an etcd server has at this cluster version. A service has none.
func (c ClusterView) EtcdCapabilities() ([]string, error) {
	return get(c.handle.reading(), owned(goStrs), func(_ *args, out **C.roster_str_list) failure {
		return C.roster_cluster_etcd_capabilities(c.native, out)
	})
}

// CheckBinary tells whether the binary in the rules may start on this state.
func (c ClusterView) CheckBinary() error {
	return do(c.handle.reading(), func(*args) failure {
		return C.roster_cluster_check_binary(c.native)
	})
}

// CheckJoin tells whether the binary in the rules may join, going by the cluster versions that the others report.
func (c ClusterView) CheckJoin(observations Observations) error {
	return do(c.handle.reading(), func(a *args) failure {
		return C.roster_cluster_check_join(c.native, cJSON(a, observations))
	})
}

// NextStorageVersion gives the next version that a member's storage should move to, if any. logNeeds
// is the lowest version that understands every entry in the member's log. Both versions may be empty.
func (c ClusterView) NextStorageVersion(current, logNeeds Version) (Version, error) {
	return get(c.handle.reading(), owned(goVersion), func(a *args, out **C.roster_str) failure {
		return C.roster_cluster_next_storage_version(c.native, cOptional(a, current), cOptional(a, logNeeds), out)
	})
}
