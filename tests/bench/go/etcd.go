package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
)

var quiet = zap.NewNop()

// maps is the cheapest backend that etcd could have: it copies and encodes nothing.
type maps struct {
	membership.MembershipBackend
	members map[types.ID]*membership.Member
	removed map[types.ID]bool
}

func (*maps) MustCreateBackendBuckets()                      {}
func (b *maps) MustSaveMemberToBackend(m *membership.Member) { b.members[m.ID] = m }

func (b *maps) MustReadMembersFromBackend() (map[types.ID]*membership.Member, map[types.ID]bool) {
	return b.members, b.removed
}

func (b *maps) MustDeleteMemberFromBackend(id types.ID) {
	delete(b.members, id)
	b.removed[id] = true
}

func newMaps() *maps {
	return &maps{members: map[types.ID]*membership.Member{}, removed: map[types.ID]bool{}}
}

func found(initialCluster string) *membership.RaftCluster {
	return must(membership.NewClusterFromURLsMap(quiet, token, must(types.NewURLsMap(initialCluster))))
}

// started has no local ID, which spares etcd its metrics.
func (t task) started(store membership.MembershipBackend) *membership.RaftCluster {
	cluster := membership.NewCluster(quiet)
	cluster.SetBackend(store)
	for n, member := range found(t.initialCluster()).Members() {
		member.ClientURLs = clientURLs(n)
		cluster.AddMember(member, membership.ApplyBoth)
	}
	return cluster
}

// changes are decoded already, all but the context.
type changes struct {
	member      *membership.Member
	add, remove *raftpb.ConfChange
}

func changesOf(member *membership.Member) changes {
	id := uint64(member.ID)
	add := &raftpb.ConfChange{Type: raftpb.ConfChangeAddNode.Enum(), NodeId: &id, Context: must(json.Marshal(member))}
	return changes{member, add, &raftpb.ConfChange{Type: raftpb.ConfChangeRemoveNode.Enum(), NodeId: &id}}
}

func newcomer(n int) changes {
	urls := membership.RaftAttributes{PeerURLs: []string{newcomerURL}}
	return changesOf(&membership.Member{ID: types.ID(nthID(n)), RaftAttributes: urls})
}

func (c changes) cycle(cluster *membership.RaftCluster) {
	check(cluster.ValidateConfigurationChange(c.add, membership.ApplyBoth))
	cluster.AddMember(c.member, membership.ApplyBoth)
	check(cluster.ValidateConfigurationChange(c.remove, membership.ApplyBoth))
	cluster.RemoveMember(c.member.ID, membership.ApplyBoth)
}

func validate(t task) float64 {
	cluster, add := t.started(newMaps()), newcomer(1).add
	return repeat(func() { check(cluster.ValidateConfigurationChange(add, membership.ApplyBoth)) })
}

func cycle(t task) float64 {
	store := newMaps()
	cluster, changes := t.started(store), newcomer(1)
	return repeat(func() {
		changes.cycle(cluster)
		delete(store.removed, changes.member.ID)
	})
}

func guard(t task) float64 {
	cluster := t.started(newMaps())
	id := uint64(cluster.MemberIDs()[0])
	return repeat(func() { require(cluster.IsReadyToRemoveVotingMember(id)) })
}

func bootstrap(t task) float64 {
	text := t.initialCluster()
	return repeat(func() { found(text) })
}

// removedKeys are in order, in which bbolt takes many at once quickly.
func (t task) removedKeys() (keys []string) {
	for n := range t.size {
		keys = append(keys, types.ID(nthID(^n)).String())
	}
	slices.Sort(keys)
	return keys
}

func boltCycle(t task) float64 {
	dir := must(os.MkdirTemp("", "bench"))
	defer os.RemoveAll(dir)
	config := backend.DefaultBackendConfig(quiet)
	config.Path, config.UnsafeNoFsync = filepath.Join(dir, "db"), true
	store := backend.New(config)
	defer store.Close()
	cluster, changes := t.started(schema.NewMembershipBackend(quiet, store)), newcomer(1)
	edit := func(edit func(backend.BatchTx)) {
		tx := store.BatchTx()
		tx.LockOutsideApply()
		edit(tx)
		tx.Unlock()
		store.ForceCommit()
	}
	edit(func(tx backend.BatchTx) {
		for _, key := range t.removedKeys() {
			tx.UnsafeSeqPut(schema.MembersRemoved, []byte(key), []byte("removed"))
		}
	})
	return measure(1, func() time.Duration {
		defer edit(func(tx backend.BatchTx) {
			tx.UnsafeDelete(schema.MembersRemoved, schema.BackendMemberKey(changes.member.ID))
		})
		return timed(func() { changes.cycle(cluster) })
	})
}
