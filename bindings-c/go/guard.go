package roster

// #include <roster.h>
import "C"

// Of gives the newest observation of a member, or nil if there is none or it is too old.
func (o Observations) Of(id MemberID) (*Observation, error) {
	return getJSON[*Observation](free, func(a *args, out **C.roster_json) failure {
		return C.roster_observations_of(cObservations(a, o), C.roster_id(id), out)
	})
}

// cObservations refuses a forgotten ID, which would pass for news of a member that does not exist.
func cObservations(a *args, observations Observations) C.roster_json {
	for at, seen := range observations.Members {
		if seen.ID == 0 {
			a.err = invalid("observation %d has no ID", at)
			return C.roster_json{C.ROSTER_JSON_VERSION, cStr(a, "")}
		}
	}
	return cJSON(a, observations)
}

// Validate tells whether the change would take effect if it were committed now.
func (c *Cluster) Validate(change Change) error {
	return do(c.guard().reading(), func(a *args) failure {
		return C.roster_cluster_validate(c.native, new(cChange(a, change)))
	})
}

// Check tells whether a request for this change would be accepted: the guards, and then validation.
// If the answer depends on something unobserved, it is [ErrNotObserved].
func (c *Cluster) Check(change Change, observations Observations) error {
	return do(c.guard().reading(), func(a *args) failure {
		return C.roster_cluster_check(c.native, new(cChange(a, change)), cObservations(a, observations))
	})
}

// DueChange gives the change that the leader should propose by itself now, or nil.
// Ask every few seconds, and after each change.
func (c *Cluster) DueChange(observations Observations) (Change, error) {
	return get(c.guard().reading(), owned(goChange), func(a *args, out **C.roster_change) failure {
		return C.roster_cluster_due_change(c.native, cObservations(a, observations), out)
	})
}

// IsReadyToAddVoter tells whether enough voters have started to carry one more voter that has not.
func (c *Cluster) IsReadyToAddVoter() (bool, error) {
	return get(c.guard().reading(), goBool, func(_ *args, out *C.bool) failure {
		return C.roster_cluster_is_ready_to_add_voter(c.native, out)
	})
}

// IsReadyToRemoveVoter tells whether enough voters have started to do without this one.
func (c *Cluster) IsReadyToRemoveVoter(id MemberID) (bool, error) {
	return get(c.guard().reading(), goBool, func(_ *args, out *C.bool) failure {
		return C.roster_cluster_is_ready_to_remove_voter(c.native, C.roster_id(id), out)
	})
}

// IsReadyToPromote tells whether enough voters have started to carry a promoted learner.
func (c *Cluster) IsReadyToPromote() (bool, error) {
	return get(c.guard().reading(), goBool, func(_ *args, out *C.bool) failure {
		return C.roster_cluster_is_ready_to_promote(c.native, out)
	})
}

// LeaderTransferee gives the voter that a departing leader should hand over to.
// It is 0 if the asked member does not lead, or is the only voter.
func (c *Cluster) LeaderTransferee(observations Observations) (MemberID, error) {
	return get(c.guard().reading(), goID[MemberID], func(a *args, out *C.roster_id) failure {
		return C.roster_cluster_leader_transferee(c.native, cObservations(a, observations), out)
	})
}

// CheckMoveLeader tells whether a request to move leadership to id would be accepted.
func (c *Cluster) CheckMoveLeader(id MemberID, observations Observations) error {
	return do(c.guard().reading(), func(a *args) failure {
		return C.roster_cluster_check_move_leader(c.native, C.roster_id(id), cObservations(a, observations))
	})
}

// DecideVersion gives the version that the cluster should move to now, if any.
func (c *Cluster) DecideVersion(observations Observations) (Version, error) {
	return get(c.guard().reading(), owned(goVersion), func(a *args, out **C.roster_str) failure {
		return C.roster_cluster_decide_version(c.native, cObservations(a, observations), out)
	})
}

// IsDowngradeFinished tells whether every member has reached the target of the downgrade.
func (c *Cluster) IsDowngradeFinished(observations Observations) (bool, error) {
	return get(c.guard().reading(), goBool, func(a *args, out *C.bool) failure {
		return C.roster_cluster_is_downgrade_finished(c.native, cObservations(a, observations), out)
	})
}

// IsFeatureEnabled tells whether a feature that arrived in version since may be used.
func (c *Cluster) IsFeatureEnabled(since Version) (bool, error) {
	return get(c.guard().reading(), goBool, func(a *args, out *C.bool) failure {
		return C.roster_cluster_is_feature_enabled(c.native, cStr(a, since), out)
	})
}

// EtcdCapabilities gives the capabilities that an etcd server has at this cluster version. A service has none.
func (c *Cluster) EtcdCapabilities() ([]string, error) {
	return get(c.guard().reading(), owned(goStrs), func(_ *args, out **C.roster_str_list) failure {
		return C.roster_cluster_etcd_capabilities(c.native, out)
	})
}

// CheckBinary tells whether the binary in the rules may start on this state.
func (c *Cluster) CheckBinary() error {
	return do(c.guard().reading(), func(*args) failure {
		return C.roster_cluster_check_binary(c.native)
	})
}

// CheckJoin tells whether the binary in the rules may join, going by the cluster versions that the others report.
func (c *Cluster) CheckJoin(observations Observations) error {
	return do(c.guard().reading(), func(a *args) failure {
		return C.roster_cluster_check_join(c.native, cObservations(a, observations))
	})
}

// NextStorageVersion gives the next version that a member's storage should move to, if any. logNeeds
// is the lowest version that understands every entry in the member's log. Both versions may be empty.
func (c *Cluster) NextStorageVersion(current, logNeeds Version) (Version, error) {
	return get(c.guard().reading(), owned(goVersion), func(a *args, out **C.roster_str) failure {
		return C.roster_cluster_next_storage_version(c.native, cOptional(a, current), cOptional(a, logNeeds), out)
	})
}
