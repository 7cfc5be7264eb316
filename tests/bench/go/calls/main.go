// Command calls is the Go worker of ../../calls/table.py.
package main

import (
	"fmt"
	"log"
	"strings"
	"syscall"
	"time"

	"raft-roster/roster"
)

const batch = 1000

func main() {
	rules := roster.EtcdRules("3.7.5")
	var pairs []string
	for n := range 5 {
		pairs = append(pairs, fmt.Sprintf("infra%d=http://10.0.0.%d:2380", n, n))
	}
	cluster := must(roster.ClusterFromInitialCluster(rules, strings.Join(pairs, ","), "etcd-cluster"))
	members := must(cluster.Members())
	id := members[4].ID

	var remove roster.Change = roster.ChangeRemove{ID: id}
	seen := roster.Observations{Asked: members[0].ID, Leader: members[0].ID}
	for _, member := range members {
		seen.Members = append(seen.Members, roster.Observation{ID: member.ID, Up: new(true), ConnectedMs: new(uint64(60_000))})
	}

	settings, storage := roster.Settings{Rules: rules, Dialect: roster.DialectEtcd}, new(roster.MemoryStorage)
	check(must(roster.MachineFromRecords(settings, must(cluster.Records()))).Push(storage))
	machine := must(roster.Open(settings, storage))
	var moves [2]roster.Proposal
	for n := range moves {
		move := roster.ChangeUpdatePeerURLs{ID: id, PeerURLs: []string{fmt.Sprintf("http://10.0.1.%d:2380", n+1)}}
		moves[n] = must(machine.Propose(move, seen, roster.RequestID(n+1)))
	}
	var index uint64

	report("query", func() bool { return !must(cluster.IsRemoved(id)) })
	report("check", func() bool { return cluster.Check(remove, seen) == nil })
	report("apply", func() bool {
		index++
		return must(machine.Apply(moves[index%2].Entry(1, index))).Status == roster.StatusApplied
	})
}

func report(name string, call func() bool) {
	measure(name, call)
	fmt.Printf("%s %f\n", name, measure(name, call))
}

func measure(name string, call func() bool) float64 {
	start, count := now(), 0
	for ; now()-start < 300*time.Millisecond; count += batch {
		for range batch {
			if !call() {
				log.Fatalf("%s gave a wrong answer", name)
			}
		}
	}
	return float64(now()-start) / float64(count)
}

// now is the processor time of the whole process, the collector's included.
func now() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
