// Command oracle answers questions with etcd 3.5's own code.
package main

import (
	"io"
	"log"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/coreos/go-semver/semver"
	"go.etcd.io/etcd/raft/v3"
	"go.etcd.io/etcd/raft/v3/raftpb"
	"go.etcd.io/etcd/raft/v3/tracker"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v2store"
	"go.etcd.io/etcd/server/v3/mvcc/backend"
	"go.uber.org/zap"

	"raft-roster/tests/etcd/oracle"
)

func main() { oracle.Serve(func() oracle.Adapter { return new(adapter) }) }

//go:linkname applyEntries go.etcd.io/etcd/server/v3/etcdserver.(*EtcdServer).apply
func applyEntries(*etcdserver.EtcdServer, []raftpb.Entry, *raftpb.ConfState) (term, index uint64, stop bool)

//go:linkname newApplier go.etcd.io/etcd/server/v3/etcdserver.(*EtcdServer).newApplierV3Backend
func newApplier(*etcdserver.EtcdServer) interface{ private() }

//go:linkname decideClusterVersion go.etcd.io/etcd/server/v3/etcdserver.decideClusterVersion
func decideClusterVersion(*zap.Logger, oracle.Reports) *semver.Version

//go:linkname isMatchedVersions go.etcd.io/etcd/server/v3/etcdserver.isMatchedVersions
func isMatchedVersions(*zap.Logger, *semver.Version, oracle.Reports) bool

type adapter struct {
	*oracle.Server
	raft      node
	store     v2store.Store
	confState raftpb.ConfState
}

func (a *adapter) Open(s *oracle.Server, path string) {
	config := backend.DefaultBackendConfig()
	config.Path, config.Hooks, config.Logger = path, s.Hooks.(backend.Hooks), oracle.Log
	config.UnsafeNoFsync, config.MmapSize, config.BatchInterval = true, 1<<20, time.Hour
	store := backend.New(config)
	a.Server, s.Backend, s.Cluster = s, store, membership.NewCluster(oracle.Log)
	s.Index.SetBackend(store)
	s.Cluster.SetBackend(store)
}

func (a *adapter) Attach(from oracle.Snapshot) {
	a.store, a.confState = from.Store(), raftpb.ConfState{Voters: from.Voters, Learners: from.Learners}
	a.Cluster.SetStore(a.store)
	storage := raft.NewMemoryStorage()
	oracle.Must(storage.ApplySnapshot(raftpb.Snapshot{Metadata: raftpb.SnapshotMetadata{Index: 1, ConfState: a.confState}}))
	raw, err := raft.NewRawNode(&raft.Config{
		ID: uint64(a.ID), ElectionTick: 2, HeartbeatTick: 1, MaxInflightMsgs: 1, Storage: storage,
		Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	})
	oracle.Must(err)
	a.raft.raw = raw
	applier := newApplier(a.Etcd)
	oracle.Set(a.Etcd, map[string]any{
		"id": a.ID, "r.Node": &a.raft, "firstCommitInTermC": make(chan struct{}), "applyV3": applier,
		"applyV3Internal": applier, "applyV2": etcdserver.NewApplierV2(oracle.Log, a.store, a.Cluster),
	})
}

func (a *adapter) Apply(e oracle.Entry) bool {
	entry := raftpb.Entry{Type: raftpb.EntryType(e.Type), Term: e.Term, Index: e.Index, Data: e.Data}
	_, _, stop := applyEntries(a.Etcd, []raftpb.Entry{entry}, &a.confState)
	return stop
}

func (a *adapter) Snapshot() oracle.Snapshot {
	store, err := a.store.Save()
	oracle.Must(err)
	return oracle.Snapshot{V2Store: store, Voters: a.confState.Voters, Learners: a.confState.Learners}
}

// node is the real Raft without its goroutine, so that its panics can be caught.
type node struct {
	raft.Node
	raw    *raft.RawNode
	status raft.Status
}

func (n *node) ApplyConfChange(change raftpb.ConfChangeI) *raftpb.ConfState {
	return n.raw.ApplyConfChange(change)
}

func (n *node) Status() raft.Status { return n.status }

func (a *adapter) Lead(matchIndex func(uint64) uint64) {
	a.raft.status = a.raft.raw.Status()
	if matchIndex != nil {
		a.raft.status.Progress = map[uint64]tracker.Progress{}
		a.raft.raw.WithProgress(func(id uint64, _ raft.ProgressType, _ tracker.Progress) {
			a.raft.status.Progress[id] = tracker.Progress{Match: matchIndex(id)}
		})
	}
}

// Monitor joins etcd's decisions itself, because 3.5 does so inside loops that wait on timers and peers.
func (a *adapter) Monitor(reports oracle.Reports) (next *semver.Version, finished bool) {
	current, downgrade := a.Cluster.Version(), a.Cluster.DowngradeInfo()
	lowest := decideClusterVersion(oracle.Log, reports)
	if lowest == nil && current == nil {
		next = &semver.Version{Major: 3}
	} else if lowest != nil && (current == nil || a.IsValidVersionChange(current, lowest)) {
		next = &semver.Version{Major: lowest.Major, Minor: lowest.Minor}
	}
	return next, downgrade.Enabled && isMatchedVersions(oracle.Log, downgrade.GetTargetVersion(), reports)
}

// ValidateDowngrade is ours too: in 3.5 it waits for a read through Raft.
func (a *adapter) ValidateDowngrade(target *semver.Version) error {
	switch {
	case !membership.AllowedDowngradeVersion(a.Cluster.Version()).Equal(*target):
		return etcdserver.ErrInvalidDowngradeTargetVersion
	case a.Cluster.DowngradeInfo().Enabled:
		return etcdserver.ErrDowngradeInProcess
	}
	return nil
}

func (*adapter) IsValidVersionChange(from, to *semver.Version) bool {
	return membership.IsValidVersionChange(from, to)
}
