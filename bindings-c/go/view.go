package roster

// #include <roster.h>
import "C"

import "time"

func goMemberPointer(c *C.roster_member) *Member { return new(goMember(c)) }

// String gives one line for the cluster and one for each member. Users' text is quoted, so it is safe to print.
func (c *Cluster) String() string {
	text, err := get(c.guard().reading(), owned(goStr), func(_ *args, out **C.roster_str) failure {
		return C.roster_cluster_to_string(c.native, out)
	})
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return text
}

// Equal tells whether two clusters have the same state and rules.
func (c *Cluster) Equal(other *Cluster) (bool, error) {
	var equal C.bool
	err := other.lend(c.guard().reading(), func(_ *args, other *C.roster_cluster) failure {
		return C.roster_cluster_equal(c.native, other, &equal)
	})
	return bool(equal), err
}

// Rules gives the rules that it follows, with the learner limit that is in force.
func (c *Cluster) Rules() (Rules, error) {
	return get(c.guard().reading(), owned(goRules), func(_ *args, out **C.roster_rules) failure {
		return C.roster_cluster_rules(c.native, out)
	})
}

// ID gives the cluster's ID, or 0 if it is unknown.
func (c *Cluster) ID() (ClusterID, error) {
	return get(c.guard().reading(), goID[ClusterID], func(_ *args, out *C.roster_id) failure {
		return C.roster_cluster_id(c.native, out)
	})
}

// LocalID gives the member whose view this is, or 0.
func (c *Cluster) LocalID() (MemberID, error) {
	return get(c.guard().reading(), goID[MemberID], func(_ *args, out *C.roster_id) failure {
		return C.roster_cluster_local_id(c.native, out)
	})
}

// Members gives all members, in ascending order of ID.
func (c *Cluster) Members() ([]Member, error) {
	return get(c.guard().reading(), owned(goMembers), func(_ *args, out **C.roster_member_list) failure {
		return C.roster_cluster_members(c.native, out)
	})
}

// Member gives the member with this ID, or nil.
func (c *Cluster) Member(id MemberID) (*Member, error) {
	return get(c.guard().reading(), owned(goMemberPointer), func(_ *args, out **C.roster_member) failure {
		return C.roster_cluster_member(c.native, C.roster_id(id), out)
	})
}

// MemberByName gives the member with this name, or nil. It is an error if there are several.
func (c *Cluster) MemberByName(name string) (*Member, error) {
	return get(c.guard().reading(), owned(goMemberPointer), func(a *args, out **C.roster_member) failure {
		return C.roster_cluster_member_by_name(c.native, cStr(a, name), out)
	})
}

// LocalMember gives the local member's own record.
func (c *Cluster) LocalMember() (Member, error) {
	return get(c.guard().reading(), owned(goMember), func(_ *args, out **C.roster_member) failure {
		return C.roster_cluster_local_member(c.native, out)
	})
}

// Voters gives the members whose record says voter.
func (c *Cluster) Voters() ([]Member, error) {
	return get(c.guard().reading(), owned(goMembers), func(_ *args, out **C.roster_member_list) failure {
		return C.roster_cluster_voters(c.native, out)
	})
}

// Learners gives the members whose record says learner.
func (c *Cluster) Learners() ([]Member, error) {
	return get(c.guard().reading(), owned(goMembers), func(_ *args, out **C.roster_member_list) failure {
		return C.roster_cluster_learners(c.native, out)
	})
}

// IsRemoved tells whether this ID is retired.
func (c *Cluster) IsRemoved(id MemberID) (bool, error) {
	return get(c.guard().reading(), goBool, func(_ *args, out *C.bool) failure {
		return C.roster_cluster_is_removed(c.native, C.roster_id(id), out)
	})
}

// RemovedIDs gives every retired ID, in ascending order.
func (c *Cluster) RemovedIDs() ([]MemberID, error) {
	return get(c.guard().reading(), owned(goIDs), func(_ *args, out **C.roster_id_list) failure {
		return C.roster_cluster_removed_ids(c.native, out)
	})
}

// PeerURLs gives all members' peer URLs, sorted.
func (c *Cluster) PeerURLs() ([]string, error) {
	return get(c.guard().reading(), owned(goStrs), func(_ *args, out **C.roster_str_list) failure {
		return C.roster_cluster_peer_urls(c.native, out)
	})
}

// ClientURLs gives all members' client URLs, sorted.
func (c *Cluster) ClientURLs() ([]string, error) {
	return get(c.guard().reading(), owned(goStrs), func(_ *args, out **C.roster_str_list) failure {
		return C.roster_cluster_client_urls(c.native, out)
	})
}

// InitialCluster gives the members as an --initial-cluster value.
func (c *Cluster) InitialCluster() (string, error) {
	return get(c.guard().reading(), owned(goStr), func(_ *args, out **C.roster_str) failure {
		return C.roster_cluster_initial_cluster(c.native, out)
	})
}

// Configuration tells who votes, as Raft sees it. A restarting host seeds Raft with this.
func (c *Cluster) Configuration() (Configuration, error) {
	return get(c.guard().reading(), owned(goConfiguration), func(_ *args, out **C.roster_configuration) failure {
		return C.roster_cluster_configuration(c.native, out)
	})
}

// RoleConflicts gives the IDs on which the member records and Raft's configuration disagree, as
// faults of some etcd releases can cause.
func (c *Cluster) RoleConflicts() ([]MemberID, error) {
	return get(c.guard().reading(), owned(goIDs), func(_ *args, out **C.roster_id_list) failure {
		return C.roster_cluster_role_conflicts(c.native, out)
	})
}

// Version gives the cluster version, which is empty until it is decided.
func (c *Cluster) Version() (Version, error) {
	return get(c.guard().reading(), owned(goVersion), func(_ *args, out **C.roster_str) failure {
		return C.roster_cluster_version(c.native, out)
	})
}

// DowngradeTarget gives the target of the downgrade in progress, if any.
func (c *Cluster) DowngradeTarget() (Version, error) {
	return get(c.guard().reading(), owned(goVersion), func(_ *args, out **C.roster_str) failure {
		return C.roster_cluster_downgrade_target(c.native, out)
	})
}

// Records gives the whole cluster as records, in order of bucket and key.
func (c *Cluster) Records() ([]Record, error) {
	return get(c.guard().reading(), owned(goRecords), func(_ *args, out **C.roster_record_list) failure {
		return C.roster_cluster_records(c.native, out)
	})
}

// ToV2Store gives the members, removed IDs and version as the JSON of a v2 store without users' data.
func (c *Cluster) ToV2Store() ([]byte, error) {
	return get(c.guard().reading(), owned(goBytes), func(_ *args, out **C.roster_bytes) failure {
		return C.roster_cluster_to_v2_store(c.native, out)
	})
}

// BootstrapEntries gives the entries that found this cluster. Every founder starts with them in its
// log, already committed, and with an empty Raft configuration.
func (c *Cluster) BootstrapEntries(dialect Dialect) ([]Entry, error) {
	return get(c.guard().reading(), owned(goEntries), func(a *args, out **C.roster_entry_list) failure {
		return C.roster_cluster_bootstrap_entries(c.native, dialects.number(a, dialect), out)
	})
}

// NewMember gives a voter for [ChangeAdd], with the ID that etcd would derive for a request at this time.
func (c *Cluster) NewMember(peerURLs []string, at time.Time) (Member, error) {
	return get(c.guard().reading(), owned(goMember), func(a *args, out **C.roster_member) failure {
		return C.roster_cluster_new_member(c.native, cStrs(a, peerURLs), C.int64_t(at.Unix()), out)
	})
}
