package boltstore

import (
	"fmt"
	"sync"

	bolt "go.etcd.io/bbolt"

	"raft-roster/roster"
	"raft-roster/roster/internal/applied"
)

func storedIndex(root buckets) applied.Index {
	if bucket := root.Bucket([]byte(applied.Bucket)); bucket != nil {
		return applied.Index(bucket.Get([]byte(applied.Key)))
	}
	return ""
}

func stale(reason string) error {
	return &roster.Error{Code: roster.ErrStalePrepared, Message: reason, Fields: map[string]any{}}
}

// A fence keeps out a second writer within this process. bbolt's lock on the file keeps out other processes.
type fence struct {
	lock sync.Mutex
	// seen is the applied index that the store last loaded or committed, if it has.
	seen *applied.Index
	// isFresh says that nothing was written since the last load. A push follows a load, and may lower the index.
	isFresh bool
	// written is the index in the transaction that was last written to, which may yet be rolled back.
	written applied.Index
	tx      *bolt.Tx
}

func (f *fence) loaded(stored applied.Index) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.seen, f.isFresh = &stored, true
}

// admit tells whether a batch may be written over a store at this index.
func (f *fence) admit(tx *bolt.Tx, stored applied.Index, batch []roster.Write) error {
	f.lock.Lock()
	defer f.lock.Unlock()
	expected, isFresh := f.seen, f.isFresh
	if tx == f.tx {
		expected, isFresh = &f.written, false
	}
	if expected != nil && stored != *expected {
		const moved = "the store has another writer: its applied index is %s, and was %s when this writer last saw it"
		return stale(fmt.Sprintf(moved, stored, *expected))
	}
	next := stored
	for _, write := range batch {
		if write.Bucket != applied.Bucket || write.Key != applied.Key {
			continue
		}
		if next = applied.Index(write.Value); write.IsDelete {
			next = ""
		}
		if reason := stored.Refuses(next); reason != "" && !isFresh {
			return stale(reason)
		}
	}
	if tx != f.tx {
		tx.OnCommit(f.committed)
	}
	f.tx, f.written = tx, next
	return nil
}

func (f *fence) committed() {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.seen, f.isFresh, f.tx = new(f.written), false, nil
}
