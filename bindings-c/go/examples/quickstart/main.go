// Quickstart founds a cluster, adds a learner through storage of its own, and reopens from that storage.
//
// Usage: quickstart [INITIAL_CLUSTER [TOKEN]]
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"time"

	"raft-roster/roster"
)

// store is a toy. A real one makes each batch atomic and durable.
type store map[[2]string]roster.Record

func (s store) Load() ([]roster.Record, error) { return slices.Collect(maps.Values(s)), nil }

func (s store) Write(batch []roster.Write) error {
	for _, write := range batch {
		if key := [2]string{write.Bucket, write.Key}; write.IsDelete {
			delete(s, key)
		} else {
			s[key] = write.Record
		}
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	log.SetFlags(0)
	args := []string{"default=http://localhost:2380", "etcd-cluster"}
	copy(args, os.Args[1:])

	settings := roster.Settings{Rules: roster.EtcdRules("3.6.14"), Dialect: roster.DialectEtcd}
	founders := must(roster.ClusterFromInitialCluster(settings.Rules, args[0], args[1]))
	defer founders.Close()
	entries, members := must(founders.BootstrapEntries(settings.Dialect)), must(founders.Members())
	settings.ClusterID, settings.LocalID = must(founders.ID()), members[0].ID
	fmt.Println("cluster", settings.ClusterID)

	storage := store{}
	machine := must(roster.Open(settings, storage))
	for _, entry := range entries {
		must(machine.Apply(entry))
	}

	// The guards need to know who leads and who is connected.
	seen := roster.Observations{Leader: settings.LocalID}
	for _, member := range members {
		seen.Members = append(seen.Members, roster.Observation{ID: member.ID, Up: new(true), ConnectedMs: new(uint64(6000))})
	}
	learner := must(machine.Cluster().NewMember([]string{"http://learner.example.test:2380"}, time.Now()))
	learner.IsLearner = true
	proposal := must(machine.Propose(roster.ChangeAdd{Member: learner}, seen, 1))

	// Raft would replicate the proposal, and hand it back committed.
	outcome := must(machine.Apply(proposal.Entry(2, uint64(len(entries)+1))))
	for _, peer := range outcome.AddedPeers {
		fmt.Println("connect to", peer.ID)
	}
	machine.Close()

	reopened := must(roster.Open(settings, storage))
	defer reopened.Close()
	cluster := reopened.Cluster()
	fmt.Printf("reopened with %d members, %d of them learning\n", len(must(cluster.Members())), len(must(cluster.Learners())))
}
