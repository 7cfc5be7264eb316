// Package modern is the part of an adapter that etcd 3.6 and 3.7 share.
package modern

import (
	"context"
	"io"
	"log"
	"time"

	"github.com/coreos/go-semver/semver"
	"go.etcd.io/etcd/pkg/v3/notify"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/etcdserver/version"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"raft-roster/tests/etcd/oracle"
)

// Adapter lacks Attach, Apply and Snapshot.
type Adapter struct {
	*oracle.Server
	Store backend.Backend
	Raft  node
}

func (a *Adapter) Open(s *oracle.Server, path string) {
	config := backend.DefaultBackendConfig(oracle.Log)
	config.Path, config.Hooks = path, s.Hooks.(backend.Hooks)
	config.UnsafeNoFsync, config.MmapSize, config.BatchInterval = true, 1<<20, time.Hour
	a.Server, a.Store = s, backend.New(config)
	s.Backend, s.Cluster = a.Store, membership.NewCluster(oracle.Log, membership.WithMaxLearners(s.MaxLearners))
	s.Index.SetBackend(a.Store)
	s.Cluster.SetBackend(schema.NewMembershipBackend(oracle.Log, a.Store))
	oracle.Set(s.Etcd, map[string]any{"memberID": s.ID, "r.Node": &a.Raft, "firstCommitInTerm": notify.NewNotifier()})
}

// StartRaft starts a Raft that has applied this snapshot.
func (a *Adapter) StartRaft(from *raft.MemoryStorage) {
	var err error
	a.Raft.raw, err = raft.NewRawNode(&raft.Config{
		ID: uint64(a.ID), ElectionTick: 2, HeartbeatTick: 1, MaxInflightMsgs: 1, Storage: from,
		Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	})
	oracle.Must(err)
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

func (a *Adapter) Lead(matchIndex func(uint64) uint64) {
	a.Raft.status = a.Raft.raw.Status()
	if matchIndex != nil {
		a.Raft.status.Progress = map[uint64]tracker.Progress{}
		a.Raft.raw.WithProgress(func(id uint64, _ raft.ProgressType, _ tracker.Progress) {
			a.Raft.status.Progress[id] = tracker.Progress{Match: matchIndex(id)}
		})
	}
}

// leader notes what the version monitor would propose.
type leader struct {
	version.Server
	cluster  *membership.RaftCluster
	reports  oracle.Reports
	next     *semver.Version
	finished bool
}

func (l *leader) GetClusterVersion() *semver.Version           { return l.cluster.Version() }
func (l *leader) GetDowngradeInfo() *version.DowngradeInfo     { return l.cluster.DowngradeInfo() }
func (l *leader) GetMembersVersions() oracle.Reports           { return l.reports }
func (l *leader) UpdateClusterVersion(next string)             { l.next = semver.New(next) }
func (l *leader) LinearizableReadNotify(context.Context) error { return nil }

func (l *leader) DowngradeCancel(context.Context) error {
	l.finished = true
	return nil
}

func (a *Adapter) Monitor(reports oracle.Reports) (*semver.Version, bool) {
	l := &leader{cluster: a.Cluster, reports: reports}
	monitor := version.NewMonitor(oracle.Log, l)
	_ = monitor.UpdateClusterVersionIfNeeded() // etcd only logs it.
	monitor.CancelDowngradeIfNeeded()
	return l.next, l.finished
}

func (a *Adapter) ValidateDowngrade(target *semver.Version) error {
	return version.NewManager(oracle.Log, &leader{cluster: a.Cluster}).DowngradeValidate(context.Background(), target)
}

func (*Adapter) IsValidVersionChange(from, to *semver.Version) bool {
	return version.IsValidClusterVersionChange(from, to)
}
