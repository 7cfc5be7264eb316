// Command oracle answers questions with etcd 3.6's own code.
package main

import (
	_ "unsafe" // for go:linkname

	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"raft-roster/tests/etcd/oracle"
	"raft-roster/tests/etcd/oracle/modern"
)

func main() { oracle.Serve(func() oracle.Adapter { return new(adapter) }) }

//go:linkname applyEntries go.etcd.io/etcd/server/v3/etcdserver.(*EtcdServer).apply
func applyEntries(*etcdserver.EtcdServer, []raftpb.Entry, *raftpb.ConfState, <-chan struct{}) (term, index uint64, stop bool)

type adapter struct {
	modern.Adapter
	confState raftpb.ConfState
}

func (a *adapter) Attach(from oracle.Snapshot) {
	a.confState = raftpb.ConfState{Voters: from.Voters, Learners: from.Learners}
	log := raft.NewMemoryStorage()
	oracle.Must(log.ApplySnapshot(raftpb.Snapshot{Metadata: raftpb.SnapshotMetadata{Index: 1, ConfState: a.confState}}))
	a.StartRaft(log)
	a.Cluster.SetStore(from.Store())
}

func (a *adapter) Apply(e oracle.Entry) bool {
	entry := raftpb.Entry{Type: raftpb.EntryType(e.Type), Term: e.Term, Index: e.Index, Data: e.Data}
	_, _, stop := applyEntries(a.Etcd, []raftpb.Entry{entry}, &a.confState, nil)
	return stop
}

func (a *adapter) Snapshot() oracle.Snapshot {
	store := etcdserver.GetMembershipInfoInV2Format(oracle.Log, a.Cluster)
	return oracle.Snapshot{V2Store: store, Voters: a.confState.Voters, Learners: a.confState.Learners}
}
