package main

import (
	"bytes"
	"errors"
	"io"
	"log"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"raft-roster/roster"
	"raft-roster/roster/boltstore"
)

// An entry of the service's own starts with this byte, and the roster's never do.
const ownEntry = 0xff

// The service counts its entries. From this version on, each counts ten times.
const tenfoldSince = "1.1.0"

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
	version roster.Version
	peers   peers
	count   int
	// A voter that remains has said that this member was removed, so it may stop.
	removed bool
}

// start opens a node. A founder's first start gives the bootstrap entries; a joiner gets them from the leader.
func start(dir string, id roster.MemberID, version roster.Version, bootstrap []roster.Entry) *node {
	n := &node{id: id, version: version, db: must(bolt.Open(filepath.Join(dir, id.String()+".db"), 0o600, nil))}
	settings := roster.Settings{Rules: roster.ServiceRules(version), Dialect: roster.DialectEtcd, LocalID: id}
	n.machine = must(roster.Open(settings, boltstore.NewNested(n.db, "roster")))
	// This log is never compacted, so Raft replays all of it. A host that starts from a snapshot calls ReplayFrom here.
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
	n.checkConfiguration()
	return n
}

// checkConfiguration would catch a Raft that was seeded from a snapshot, or that missed a change.
func (n *node) checkConfiguration() {
	c := n.raft.Status().Config
	check(n.machine.CheckRaftConfiguration(roster.Configuration{
		Voters:         ids(c.Voters[0]),
		VotersOutgoing: ids(c.Voters[1]),
		Learners:       ids(c.Learners),
		LearnersNext:   ids(c.LearnersNext),
	}))
}

func ids(numbers map[uint64]struct{}) (ids []roster.MemberID) {
	for number := range numbers {
		ids = append(ids, roster.MemberID(number))
	}
	return ids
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

// propose hands a change to this node's Raft, which must lead.
func (n *node) propose(change roster.Change, id roster.RequestID) error {
	proposal, err := n.machine.Propose(change, n.observe(), id)
	if err != nil {
		return err
	}
	entry := raftEntry(proposal.Entry(0, 0))
	return n.raft.Step(&raftpb.Message{Type: new(raftpb.MsgProp), From: new(uint64(n.id)), Entries: []*raftpb.Entry{entry}})
}

// work does all that Raft has ready, and gives the packets to send.
func (n *node) work() []packet {
	for n.raft.HasReady() {
		ready := n.raft.Ready()
		n.log.save(ready.HardState, ready.Entries)
		for _, message := range ready.Messages {
			n.send(packet{to: roster.MemberID(message.GetTo()), message: message})
		}
		for _, entry := range ready.CommittedEntries {
			n.apply(entry)
		}
		n.raft.Advance(ready)
	}
	packets := n.peers.outbox
	n.peers.outbox = nil
	return packets
}

// apply does what the outcome says. A real transport would also connect to new peers.
func (n *node) apply(committed *raftpb.Entry) {
	entry := roster.Entry{Kind: kinds[committed.GetType()], Term: committed.GetTerm(), Index: committed.GetIndex(), Data: committed.Data}
	if entry.Kind == roster.EntryKindNormal && bytes.HasPrefix(entry.Data, []byte{ownEntry}) {
		entry.Kind = roster.EntryKindForeign
	}
	outcome := must(n.machine.Apply(entry))
	if entry.Kind == roster.EntryKindForeign {
		n.count++
		// After a restart the cluster is ahead of this entry, so only the answer as of its index is every replica's.
		if must(n.machine.IsFeatureEnabledAt(tenfoldSince, entry.Index)) {
			n.count += 9
		}
	}
	if outcome.HandOver && n.leads() {
		if next, err := n.machine.Cluster().LeaderTransferee(n.observe()); err == nil {
			n.raft.TransferLeader(uint64(next))
		}
	}
	if outcome.RaftChange != nil {
		n.raft.ApplyConfChange(unmarshal(must(outcome.RaftChange.Encode(roster.DialectEtcd)), new(raftpb.ConfChangeV2)))
		n.checkConfiguration()
	}
}
