package main

import (
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"

	"raft-roster/roster"
	"raft-roster/roster/boltstore"
)

func bindingCycle(t task) float64 {
	settings := roster.Settings{Rules: roster.EtcdRules("3.7.5"), Dialect: roster.DialectEtcd}
	members := must(must(roster.ClusterFromInitialCluster(settings.Rules, t.initialCluster(), token)).Members())
	for n := range members {
		members[n].ClientURLs = clientURLs(n)
	}
	var base []roster.Write
	for _, record := range must(must(roster.ClusterFromMembers(settings.Rules, members...)).Records()) {
		base = append(base, roster.Write{Record: record})
	}
	for _, key := range t.removedKeys() {
		base = append(base, roster.Write{Record: roster.Record{Bucket: "members_removed", Key: key, Value: []byte("removed")}})
	}

	// A removed ID cannot come back, so each cycle takes a new one, and each batch a new database.
	cycles := max(100, t.size/100)
	var entries []roster.Entry
	for n := 1; n <= cycles; n++ {
		changes := newcomer(n)
		for _, data := range [][]byte{marshal(changes.add), marshal(changes.remove)} {
			entries = append(entries, roster.Entry{Kind: roster.EntryKindConfChange, Term: 1, Index: uint64(len(entries) + 1), Data: data})
		}
	}
	return measure(cycles, func() time.Duration {
		dir := must(os.MkdirTemp("", "bench"))
		defer os.RemoveAll(dir)
		// As etcd opens it.
		options := &bolt.Options{NoSync: true, NoGrowSync: true, NoFreelistSync: true, InitialMmapSize: 10 << 30}
		db := must(bolt.Open(filepath.Join(dir, "db"), 0o600, options))
		defer db.Close()
		store := boltstore.New(db)
		check(store.Write(base))
		machine := must(roster.Open(settings, store))
		defer machine.Close()
		return timed(func() {
			for _, entry := range entries {
				require(must(machine.Apply(entry)).Status == roster.StatusApplied)
			}
		})
	})
}
