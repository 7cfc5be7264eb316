package roster_test

import (
	"errors"
	"fmt"
	"log"

	"raft-roster/roster"
)

func ExampleClusterFromInitialCluster() {
	cluster, err := roster.ClusterFromInitialCluster(roster.EtcdRules("3.6.14"), "default=http://localhost:2380", "etcd-cluster")
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	fmt.Println(cluster.ID())
	// Output: cdf818194e3a8c32 <nil>
}

func ExampleError() {
	cluster, err := roster.NewCluster(roster.EtcdRules("3.6.14"))
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()

	err = cluster.Apply(roster.ChangeRemove{ID: 0xabc})
	fmt.Println(errors.Is(err, roster.ErrIDNotFound))
	if refusal, ok := errors.AsType[*roster.Error](err); ok {
		fmt.Println(refusal.Fields["id"], refusal.Code.EtcdText())
	}
	// Output:
	// true
	// abc etcdserver: member not found
}

func ExampleMachine() {
	// must stands for your handling of errors.
	settings := roster.Settings{Rules: roster.ServiceRules("1.0.0"), Dialect: roster.DialectEtcd, LocalID: 1}
	machine := must(roster.Open(settings, new(roster.MemoryStorage)))
	defer machine.Close()

	founders := must(roster.ClusterFromMembers(settings.Rules, roster.Member{ID: 1, PeerURLs: []string{"a:7000"}}))
	defer founders.Close()
	for _, entry := range must(founders.BootstrapEntries(settings.Dialect)) {
		must(machine.Apply(entry))
	}

	add := roster.ChangeAdd{Member: roster.Member{ID: 2, PeerURLs: []string{"b:7000"}, IsLearner: true}}
	proposal := must(machine.Propose(add, roster.Observations{}, 1))
	committed := proposal.Entry(1, 2) // Raft's job
	outcome := must(machine.Apply(committed))
	fmt.Println(outcome.Status, outcome.AddedPeers)
	// Output: applied [{2 [b:7000]}]
}
