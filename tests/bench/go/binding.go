package main

import (
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"

	"raft-roster/roster"
	"raft-roster/roster/boltstore"
)

var tombstone = []byte("removed")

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
	removed := t.removedKeys()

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
		// As on etcd's side, the removed IDs are held only as keys, and one transaction packs them as UnsafeSeqPut does.
		check(db.Update(func(tx *bolt.Tx) error {
			must(tx.CreateBucket([]byte("members_removed"))).FillPercent = 0.9
			for _, key := range removed {
				record := roster.Record{Bucket: "members_removed", Key: key, Value: tombstone}
				check(store.WriteTx(tx, []roster.Write{{Record: record}}))
			}
			return store.WriteTx(tx, base)
		}))
		machine := must(roster.Open(settings, store))
		defer machine.Close()
		return timed(func() {
			for _, entry := range entries {
				require(must(machine.Apply(entry)).Status == roster.StatusApplied)
			}
		})
	})
}
