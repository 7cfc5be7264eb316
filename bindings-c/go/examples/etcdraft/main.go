// Etcdraft runs three nodes of go.etcd.io/raft/v3, with their membership on bbolt. It adds a learner,
// promotes it, removes the leader, and restarts. The nodes share a process, a clock and a message queue.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"go.etcd.io/raft/v3"

	"raft-roster/roster"
)

type network struct {
	nodes    []*node
	requests roster.RequestID
}

// tick moves time on, delivers messages until there are none, and stops the removed.
func (net *network) tick() {
	for _, n := range net.nodes {
		n.raft.Tick()
	}
	for busy := true; busy; {
		busy = false
		for _, from := range net.nodes {
			for _, message := range from.work() {
				at := slices.IndexFunc(net.nodes, func(n *node) bool { return uint64(n.id) == message.GetTo() })
				if at < 0 {
					continue
				}
				if err := net.nodes[at].raft.Step(message); !errors.Is(err, raft.ErrStepPeerNotFound) {
					check(err)
				}
				busy = true
			}
		}
	}
	net.nodes = slices.DeleteFunc(net.nodes, func(n *node) bool {
		if n.removed {
			n.stop()
		}
		return n.removed
	})
}

func (net *network) until(done func() bool) {
	for range 1000 {
		if net.tick(); done() {
			return
		}
	}
	panic("the cluster made no progress")
}

func (net *network) leader() *node {
	net.until(func() bool { return slices.ContainsFunc(net.nodes, (*node).leads) })
	return net.nodes[slices.IndexFunc(net.nodes, (*node).leads)]
}

// change proposes for as long as a retry can help, and reports what each node then has.
func (net *network) change(what string, change roster.Change) {
	net.until(func() bool {
		net.requests++
		err := net.leader().propose(change, net.requests)
		if refusal, ok := errors.AsType[*roster.Error](err); ok && refusal.Code.IsRetryable() {
			return false
		}
		check(err)
		return true
	})
	net.report(what)
}

// report waits until every running node has the leader's log, and checks that its Raft and its roster agree.
func (net *network) report(what string) {
	leader := net.leader()
	net.until(func() bool {
		return !slices.ContainsFunc(net.nodes, func(n *node) bool {
			return n.raft.BasicStatus().Applied != must(leader.log.LastIndex())
		})
	})
	c := must(leader.machine.Cluster().Configuration())
	for _, n := range net.nodes {
		sameVoters := slices.Equal(n.raft.Status().Config.Voters[0].Slice(), numbers(c.Voters))
		if !sameVoters || !slices.Equal(must(n.machine.Snapshot()), must(leader.machine.Snapshot())) {
			panic(fmt.Sprintf("node %v differs from the leader", n.id))
		}
	}
	fmt.Printf("%-20s voters %v, learners %v\n", what+":", c.Voters, c.Learners)
}

func (net *network) stop() {
	for _, n := range net.nodes {
		n.stop()
	}
}

func member(id roster.MemberID, isLearner bool) roster.Member {
	return roster.Member{ID: id, PeerURLs: []string{"node-" + id.String()}, IsLearner: isLearner}
}

func main() {
	dir := must(os.MkdirTemp("", "etcdraft"))
	defer os.RemoveAll(dir)

	founders := must(roster.ClusterFromMembers(rules, member(1, false), member(2, false), member(3, false)))
	defer founders.Close()
	net := new(network)
	defer net.stop()
	for _, founder := range must(founders.Members()) {
		net.nodes = append(net.nodes, start(dir, founder.ID, must(founders.BootstrapEntries(roster.DialectEtcd))))
	}
	net.tick()
	check(net.nodes[0].raft.Campaign())
	net.report("founded")

	net.nodes = append(net.nodes, start(dir, 4, nil))
	net.change("added a learner", roster.ChangeAdd{Member: member(4, true)})
	net.change("promoted it", roster.ChangePromote{ID: 4})
	net.change("removed the leader", roster.ChangeRemove{ID: net.leader().id})

	net.stop()
	for i, n := range net.nodes {
		net.nodes[i] = start(dir, n.id, nil)
	}
	net.report("restarted")
	net.change("added another", roster.ChangeAdd{Member: member(5, true)})
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
