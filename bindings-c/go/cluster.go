package roster

// #include <roster.h>
import "C"

import (
	"net/netip"
	"unsafe"
)

// Cluster is a cluster's members, removed IDs and version. It needs neither Raft nor storage, so a
// tool can build one from what it has read and try a change on it. That of a [Machine] is read-only.
type Cluster struct {
	handle *handle
	native *C.roster_cluster
	// isView says that the handle is a machine's.
	isView bool
}

func (c *Cluster) guard() *handle {
	if c == nil {
		return nil
	}
	return c.handle
}

func goCluster(c *C.roster_cluster) *Cluster {
	if c == nil {
		return nil
	}
	return &Cluster{handle: newHandle(unsafe.Pointer(c), nil), native: c}
}

// NewCluster gives a cluster with no members and no ID.
func NewCluster(rules Rules) (*Cluster, error) {
	return get(free, goCluster, func(a *args, out **C.roster_cluster) failure {
		return C.roster_cluster_new(cRules(a, rules), out)
	})
}

// ClusterFromInitialCluster gives the cluster that etcd founds from --initial-cluster and --initial-cluster-token.
func ClusterFromInitialCluster(rules Rules, initialCluster, token string) (*Cluster, error) {
	return get(free, goCluster, func(a *args, out **C.roster_cluster) failure {
		return C.roster_cluster_from_initial_cluster(cRules(a, rules), cStr(a, initialCluster), cStr(a, token), out)
	})
}

// ClusterFromMembers gives a cluster with these members, taken as they are, and no ID.
func ClusterFromMembers(rules Rules, members ...Member) (*Cluster, error) {
	return get(free, goCluster, func(a *args, out **C.roster_cluster) failure {
		items, n := cList(a, members, cMember)
		return C.roster_cluster_from_members(cRules(a, rules), C.roster_member_list{items, n}, out)
	})
}

// ClusterFromRecords reads a cluster from stored records: our own, or those of an etcd backend. Others are skipped.
func ClusterFromRecords(rules Rules, records []Record) (*Cluster, error) {
	return get(free, goCluster, func(a *args, out **C.roster_cluster) failure {
		return C.roster_cluster_from_records(cRules(a, rules), cRecords(a, records), out)
	})
}

// ClusterFromV2Store reads the members, removed IDs and version from the JSON of etcd's v2 store.
func ClusterFromV2Store(rules Rules, json []byte) (*Cluster, error) {
	return get(free, goCluster, func(a *args, out **C.roster_cluster) failure {
		return C.roster_cluster_from_v2_store(cRules(a, rules), cBytes(a, json), out)
	})
}

// Close frees the cluster, once calls in progress have ended. Closing again does nothing, and
// neither does closing the cluster of a [Machine].
func (c *Cluster) Close() error {
	if c == nil || c.isView {
		return nil
	}
	return c.handle.close()
}

// Apply makes a change as if it had been committed. A refused one leaves the cluster as it was.
func (c *Cluster) Apply(change Change) error {
	return do(c.guard().writing(), func(a *args) failure {
		return C.roster_cluster_apply(c.native, new(cChange(a, change)))
	})
}

// AssignIDs gives this cluster, built from a joiner's --initial-cluster, the IDs of the running one.
//
// addresses has the first address of each host name, or the zero Addr for a name that has none.
// After [ErrUnresolvedHosts], resolve the names that it lists and call again.
func (c *Cluster) AssignIDs(existing *Cluster, addresses map[string]netip.Addr) error {
	address := func(a *args, address netip.Addr) C.roster_str {
		text, _ := address.MarshalText()
		return cOptional(a, string(text))
	}
	return existing.lend(c.guard().writing(), func(a *args, existing *C.roster_cluster) failure {
		return C.roster_cluster_assign_ids(c.native, existing, cPairs(a, addresses, address))
	})
}

// lend calls a C function on another handle with a copy of this cluster, so that no call holds two locks.
func (c *Cluster) lend(use access, call func(*args, *C.roster_cluster) failure) error {
	lent, err := c.Copy()
	if err != nil {
		return err
	}
	defer lent.Close()
	return do(use, func(a *args) failure { return call(a, lent.native) })
}

// Copy gives a copy that can be changed, and that does not follow a machine.
func (c *Cluster) Copy() (*Cluster, error) {
	return get(c.guard().reading(), goCluster, func(_ *args, out **C.roster_cluster) failure {
		return C.roster_cluster_copy(c.native, out)
	})
}

// WithID gives a copy with this ID.
func (c *Cluster) WithID(id ClusterID) (*Cluster, error) {
	return get(c.guard().reading(), goCluster, func(_ *args, out **C.roster_cluster) failure {
		return C.roster_cluster_with_id(c.native, C.roster_id(id), out)
	})
}

// WithLocalID gives a copy as this member sees it.
func (c *Cluster) WithLocalID(id MemberID) (*Cluster, error) {
	return get(c.guard().reading(), goCluster, func(_ *args, out **C.roster_cluster) failure {
		return C.roster_cluster_with_local_id(c.native, C.roster_id(id), out)
	})
}

// WithRemovedIDs gives a copy with these IDs retired too.
func (c *Cluster) WithRemovedIDs(ids ...MemberID) (*Cluster, error) {
	return get(c.guard().reading(), goCluster, func(a *args, out **C.roster_cluster) failure {
		return C.roster_cluster_with_removed_ids(c.native, cIDs(a, ids), out)
	})
}

// WithVersion gives a copy at this version.
func (c *Cluster) WithVersion(version Version) (*Cluster, error) {
	return get(c.guard().reading(), goCluster, func(a *args, out **C.roster_cluster) failure {
		return C.roster_cluster_with_version(c.native, cStr(a, version), out)
	})
}

// WithDowngradeTarget gives a copy in the middle of a downgrade.
func (c *Cluster) WithDowngradeTarget(target Version) (*Cluster, error) {
	return get(c.guard().reading(), goCluster, func(a *args, out **C.roster_cluster) failure {
		return C.roster_cluster_with_downgrade_target(c.native, cStr(a, target), out)
	})
}

// WithRules gives a copy under other rules, such as those of another etcd release.
func (c *Cluster) WithRules(rules Rules) (*Cluster, error) {
	return get(c.guard().reading(), goCluster, func(a *args, out **C.roster_cluster) failure {
		return C.roster_cluster_with_rules(c.native, cRules(a, rules), out)
	})
}
