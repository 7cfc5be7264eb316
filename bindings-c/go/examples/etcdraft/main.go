// Etcdraft runs three nodes of go.etcd.io/raft/v3, with their membership on bbolt. It adds and removes members,
// upgrades them past a gated entry, and loses a disk. The nodes share a process, a clock and a message queue.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"raft-roster/roster"
)

type network struct {
	dir      string
	nodes    []*node
	requests roster.RequestID
}

// tick moves time on, has the leader propose what is due, delivers packets until there are none, and stops the nodes
// that are removed or have failed.
func (net *network) tick() {
	for _, n := range net.nodes {
		n.tick()
		if due := must(n.machine.Cluster().DueChange(n.observe())); due != nil {
			net.requests++
			// What is refused now is due again later.
			_ = n.propose(due, net.requests)
		}
	}
	for busy := true; busy; {
		busy = false
		for _, from := range slices.Clone(net.nodes) {
			if net.node(from.id) == nil {
				continue
			}
			for _, p := range from.work() {
				if to := net.node(p.to); to != nil {
					net.deliver(p, to)
					busy = true
				}
			}
		}
	}
}

func (net *network) deliver(p packet, to *node) {
	if err := to.receive(p); err != nil {
		if !errors.Is(err, roster.ErrLogLost) {
			panic(err)
		}
		fmt.Printf("node %v stops: it has lost its log\n", to.id)
		net.stop(to.id)
	} else if to.removed {
		fmt.Printf("node %v stops: it was removed\n", to.id)
		net.stop(to.id)
	}
}

func (net *network) node(id roster.MemberID) *node {
	if at := slices.IndexFunc(net.nodes, func(n *node) bool { return n.id == id }); at >= 0 {
		return net.nodes[at]
	}
	return nil
}

func (net *network) start(id roster.MemberID, version roster.Version, bootstrap []roster.Entry) {
	net.nodes = append(net.nodes, start(net.dir, id, version, bootstrap))
}

func (net *network) stop(ids ...roster.MemberID) {
	for _, id := range ids {
		net.node(id).stop()
		net.nodes = slices.DeleteFunc(net.nodes, func(n *node) bool { return n.id == id })
	}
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

// report waits until every running node has the leader's log, which a removed one never will, and checks that they agree.
func (net *network) report(what string) {
	net.until(func() bool {
		last := must(net.leader().log.LastIndex())
		return !slices.ContainsFunc(net.nodes, func(n *node) bool { return n.raft.BasicStatus().Applied != last })
	})
	leader := net.leader()
	for _, n := range net.nodes {
		if n.count != leader.count || !slices.Equal(must(n.machine.Snapshot()), must(leader.machine.Snapshot())) {
			panic(fmt.Sprintf("node %v differs from the leader", n.id))
		}
	}
	c := must(leader.machine.Cluster().Configuration())
	fmt.Printf("%-20s voters %v, learners %v, count %d\n", what+":", c.Voters, c.Learners, leader.count)
}

// count has the service count one entry, once the cluster is at this version.
func (net *network) count(version roster.Version) {
	net.until(func() bool { return must(net.leader().machine.Cluster().Version()) == version })
	check(net.leader().raft.Propose([]byte{ownEntry}))
	net.report("counted at " + string(version))
}

func (net *network) restart(version roster.Version, ids ...roster.MemberID) {
	net.stop(ids...)
	for _, id := range ids {
		net.start(id, version, nil)
	}
}

func member(id roster.MemberID, isLearner bool) roster.Member {
	return roster.Member{ID: id, PeerURLs: []string{"node-" + id.String()}, IsLearner: isLearner}
}

func main() {
	dir := must(os.MkdirTemp("", "etcdraft"))
	defer os.RemoveAll(dir)

	const older, newer = "1.0.0", tenfoldSince
	founders := must(roster.ClusterFromMembers(roster.ServiceRules(older), member(1, false), member(2, false), member(3, false)))
	defer founders.Close()
	net := &network{dir: dir}
	for _, founder := range must(founders.Members()) {
		net.start(founder.ID, older, must(founders.BootstrapEntries(roster.DialectEtcd)))
	}
	net.tick()
	check(net.nodes[0].raft.Campaign())
	net.count(older)

	net.start(4, older, nil)
	net.change("added a learner", roster.ChangeAdd{Member: member(4, true)})
	net.change("promoted it", roster.ChangePromote{ID: 4})
	net.change("removed the leader", roster.ChangeRemove{ID: net.leader().id})

	net.restart(newer, 2, 3, 4)
	net.count(newer)
	net.restart(newer, 2, 3, 4)
	net.report("replayed the log")

	net.start(5, newer, nil)
	net.change("added another", roster.ChangeAdd{Member: member(5, true)})
	net.stop(5)
	check(os.Rename(filepath.Join(dir, "5.db"), filepath.Join(dir, "5.kept")))
	net.start(5, newer, nil)
	net.change("removed it", roster.ChangeRemove{ID: 5})
	check(os.Rename(filepath.Join(dir, "5.kept"), filepath.Join(dir, "5.db")))
	net.start(5, newer, nil)
	net.report("it came back")
	net.stop(2, 3, 4)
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
