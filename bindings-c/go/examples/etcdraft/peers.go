package main

import (
	"errors"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"raft-roster/roster"
)

// A peer that has been silent for more ticks than this counts as down.
const patience = 5

// A packet is one of Raft's messages, word of the recipient's removal, or with neither a call to ask about that.
type packet struct {
	from, to  roster.MemberID
	version   roster.Version
	message   *raftpb.Message
	isRemoved bool
}

// peers is what a node has heard of the others, and has yet to send them.
type peers struct {
	ticks int
	// The tick at which the node last led, or heard from its leader.
	ledAt  int
	heard  map[roster.MemberID]heard
	outbox []packet
}

type heard struct {
	at      int
	version roster.Version
}

func (n *node) send(p packet) {
	p.from, p.version = n.id, n.version
	n.peers.outbox = append(n.peers.outbox, p)
}

// tick moves the clock on. A node without a leader calls the voters, since a removed learner would otherwise send nothing.
func (n *node) tick() {
	n.raft.Tick()
	if n.peers.ticks++; n.leads() {
		n.peers.ledAt = n.peers.ticks
	}
	if n.peers.ticks-n.peers.ledAt > patience {
		for _, voter := range must(n.machine.Cluster().Voters()) {
			if voter.ID != n.id {
				n.send(packet{to: voter.ID})
			}
		}
	}
}

// receive takes in a packet. After an error the node must stop.
func (n *node) receive(p packet) error {
	if n.peers.heard == nil {
		n.peers.heard = map[roster.MemberID]heard{}
	}
	n.peers.heard[p.from] = heard{n.peers.ticks, p.version}
	if p.isRemoved {
		n.removed = true
		return nil
	}
	// Raft sends a removed member nothing more, so without this it would never learn of its removal.
	cluster := n.machine.Cluster()
	if must(cluster.IsRemoved(p.from)) && must(must(cluster.Configuration()).IsVoter(n.id)) {
		n.send(packet{to: p.from, isRemoved: true})
	}
	if p.message == nil {
		return nil
	}
	// Raft panics at a heartbeat that counts on more of the log than this node has.
	if p.message.GetType() == raftpb.MsgHeartbeat && p.message.GetTerm() >= n.raft.BasicStatus().GetTerm() {
		if err := n.machine.CheckLog(must(n.log.LastIndex()), p.message.GetCommit()); err != nil {
			return err
		}
	}
	if err := n.raft.Step(p.message); !errors.Is(err, raft.ErrStepPeerNotFound) && err != nil {
		return err
	}
	if n.raft.BasicStatus().Lead == uint64(p.from) {
		n.peers.ledAt = n.peers.ticks
	}
	return nil
}

// observe gives what a leader knows of its members, itself among them.
func (n *node) observe() roster.Observations {
	seen := roster.Observations{Leader: roster.MemberID(n.raft.BasicStatus().Lead)}
	n.raft.WithProgress(func(number uint64, _ raft.ProgressType, progress tracker.Progress) {
		id := roster.MemberID(number)
		last, isKnown := n.peers.heard[id]
		if id == n.id {
			last, isKnown = heard{n.peers.ticks, n.version}, true
		}
		member := roster.Observation{ID: id, Up: new(isKnown && n.peers.ticks-last.at <= patience), MatchIndex: &progress.Match}
		if *member.Up {
			member.BinaryVersion = last.version
		}
		seen.Members = append(seen.Members, member)
	})
	return seen
}
