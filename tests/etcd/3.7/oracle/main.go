// Command oracle answers questions with etcd 3.7's own code.
package main

import (
	"time"
	_ "unsafe" // for go:linkname

	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3alarm"
	"go.etcd.io/etcd/server/v3/etcdserver/apply"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"

	"raft-roster/tests/etcd/oracle"
	"raft-roster/tests/etcd/oracle/modern"
)

func main() { oracle.Serve(func() oracle.Adapter { return new(adapter) }) }

//go:linkname applyEntries go.etcd.io/etcd/server/v3/etcdserver.(*EtcdServer).apply
func applyEntries(*etcdserver.EtcdServer, []*raftpb.Entry, *progress, <-chan struct{}) (term, index uint64, stop bool)

//go:linkname buildConfState go.etcd.io/etcd/server/v3/etcdserver.buildConfStateFromV3store
func buildConfState(*zap.Logger, backend.Backend) raftpb.ConfState

// progress has the layout of etcdProgress.
type progress struct {
	confState *raftpb.ConfState
	_         [4]uint64
}

type adapter struct {
	modern.Adapter
	progress progress
}

// Attach ignores the snapshot, since 3.7 recovers from its backend alone.
func (a *adapter) Attach(oracle.Snapshot) {
	confState, log := buildConfState(oracle.Log, a.Store), raft.NewMemoryStorage()
	oracle.Must(log.ApplySnapshot(&raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{Index: new(uint64(1)), ConfState: &confState}}))
	a.progress.confState = &confState
	a.StartRaft(log)
	oracle.Set(a.Etcd, map[string]any{"uberApply": apply.NewUberApplier(apply.ApplierOptions{
		Logger: oracle.Log, Cluster: a.Cluster, SnapshotServer: a.Etcd, AlarmStore: new(v3alarm.AlarmStore),
		QuotaBackendBytesCfg: -1, WarningApplyDuration: time.Hour,
	})})
}

func (a *adapter) Apply(e oracle.Entry) bool {
	entry := &raftpb.Entry{Type: raftpb.EntryType(e.Type).Enum(), Term: &e.Term, Index: &e.Index, Data: e.Data}
	_, _, stop := applyEntries(a.Etcd, []*raftpb.Entry{entry}, &a.progress, nil)
	return stop
}

func (a *adapter) Snapshot() oracle.Snapshot { return oracle.Snapshot{} }
