package main

import (
	"errors"
	"io"
	"log"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"raft-roster/roster"
	"raft-roster/roster/boltstore"
)

var rules = roster.ServiceRules("1.0.0")

// This service has no entries of its own. One that has marks them, and applies them as EntryKindForeign.
var kinds = map[raftpb.EntryType]roster.EntryKind{
	raftpb.EntryNormal:       roster.EntryKindNormal,
	raftpb.EntryConfChange:   roster.EntryKindConfChange,
	raftpb.EntryConfChangeV2: roster.EntryKindConfChangeV2,
}

// A node is one member: Raft, the roster, and one bbolt file for both.
type node struct {
	id      roster.MemberID
	db      *bolt.DB
	log     *raftLog
	machine *roster.Machine
	raft    *raft.RawNode
	removed bool
}

// start opens a node. A founder's first start gives the bootstrap entries; a joiner gets them from the leader.
func start(dir string, id roster.MemberID, bootstrap []roster.Entry) *node {
	n := &node{id: id, db: must(bolt.Open(filepath.Join(dir, id.String()+".db"), 0o600, nil))}
	settings := roster.Settings{Rules: rules, Dialect: roster.DialectEtcd, LocalID: id}
	n.machine = must(roster.Open(settings, boltstore.NewNested(n.db, "roster")))
	n.removed = must(n.machine.Recovered()).RemovedSelf
	n.log = openLog(n.db, n.machine.Cluster())

	if bootstrap != nil {
		var entries []*raftpb.Entry
		for _, entry := range bootstrap {
			entries = append(entries, raftEntry(entry))
		}
		n.log.save(&raftpb.HardState{Term: new(uint64(1)), Commit: new(uint64(len(entries)))}, entries)
	}
	n.raft = must(raft.NewRawNode(&raft.Config{
		ID:              uint64(id),
		ElectionTick:    10,
		HeartbeatTick:   1,
		Storage:         n.log,
		MaxSizePerMsg:   1 << 20,
		MaxInflightMsgs: 256,
		CheckQuorum:     true,
		PreVote:         true,
		// If the hand-over fails, the others must still get to elect a leader.
		StepDownOnRemoval: true,
		Logger:            &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	}))
	return n
}

func raftEntry(entry roster.Entry) *raftpb.Entry {
	for raftType, kind := range kinds {
		if kind == entry.Kind {
			return &raftpb.Entry{Type: &raftType, Term: &entry.Term, Index: &entry.Index, Data: entry.Data}
		}
	}
	panic("not a kind of Raft's: " + entry.Kind)
}

func (n *node) stop() { check(errors.Join(n.machine.Close(), n.db.Close())) }

func (n *node) leads() bool { return n.raft.BasicStatus().RaftState == raft.StateLeader }

// observe gives what a leader's Raft knows. A real host would take health from its transport.
func (n *node) observe() roster.Observations {
	seen := roster.Observations{Leader: roster.MemberID(n.raft.BasicStatus().Lead)}
	n.raft.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		seen.Members = append(seen.Members, roster.Observation{
			ID: roster.MemberID(id), Up: &progress.RecentActive, MatchIndex: &progress.Match,
		})
	})
	return seen
}

// propose hands a change to this node's Raft, which must lead.
func (n *node) propose(change roster.Change, id roster.RequestID) error {
	proposal, err := n.machine.Propose(change, n.observe(), id)
	if err != nil {
		return err
	}
	entry := raftEntry(proposal.Entry(0, 0))
	return n.raft.Step(&raftpb.Message{Type: new(raftpb.MsgProp), From: new(uint64(n.id)), Entries: []*raftpb.Entry{entry}})
}

// work does all that Raft has ready, and gives the messages to send.
func (n *node) work() (messages []*raftpb.Message) {
	for n.raft.HasReady() {
		ready := n.raft.Ready()
		n.log.save(ready.HardState, ready.Entries)
		messages = append(messages, ready.Messages...)
		for _, entry := range ready.CommittedEntries {
			n.apply(roster.Entry{Kind: kinds[entry.GetType()], Term: entry.GetTerm(), Index: entry.GetIndex(), Data: entry.Data})
		}
		n.raft.Advance(ready)
	}
	return messages
}

// apply does what the outcome says. A real transport would also connect to its peers, and drop them.
func (n *node) apply(entry roster.Entry) {
	outcome := must(n.machine.Apply(entry))
	if outcome.HandOver && n.leads() {
		if next, err := n.machine.Cluster().LeaderTransferee(n.observe()); err == nil {
			n.raft.TransferLeader(uint64(next))
		}
	}
	if outcome.RaftChange != nil {
		n.raft.ApplyConfChange(unmarshal(must(outcome.RaftChange.Encode(roster.DialectEtcd)), new(raftpb.ConfChangeV2)))
	}
	n.removed = n.removed || outcome.RemovedSelf
}
