package main

import (
	"crypto/rand"
	"encoding/binary"
	"os"
	"path/filepath"

	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/schema"
)

func (t task) openBackend() backend.Backend {
	config := backend.DefaultBackendConfig(quiet)
	config.Path, config.UnsafeNoFsync = filepath.Join(t.dir, "db"), true
	return backend.New(config)
}

// writeBackend has etcd store the members, and then revisions of 1 KiB.
func writeBackend(t task) float64 {
	check(os.MkdirAll(t.dir, 0o700))
	store := t.openBackend()
	t.started(schema.NewMembershipBackend(quiet, store))
	value := make([]byte, 1<<10)
	must(rand.Read(value))
	for revision := uint64(0); store.SizeInUse() < int64(t.size)<<20; store.ForceCommit() {
		tx := store.BatchTx()
		tx.LockOutsideApply()
		tx.UnsafeCreateBucket(schema.Meta)
		tx.UnsafeCreateBucket(schema.Key)
		for range 5000 {
			revision++
			tx.UnsafeSeqPut(schema.Key, binary.BigEndian.AppendUint64(nil, revision), value)
		}
		tx.Unlock()
	}
	check(store.Close())
	return 0
}

// readBackend opens it as etcd and etcdutl do, and reads the members.
func readBackend(t task) float64 {
	return float64(timed(func() {
		members, _ := schema.NewMembershipBackend(quiet, t.openBackend()).MustReadMembersFromBackend()
		require(len(members) == t.members)
	}))
}
