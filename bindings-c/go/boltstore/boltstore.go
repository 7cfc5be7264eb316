// Package boltstore keeps a replica's records in bbolt.
package boltstore

import (
	"bytes"

	bolt "go.etcd.io/bbolt"

	"raft-roster/roster"
	"raft-roster/roster/internal/stream"
)

// Store is a [roster.Storage]. Each batch is one transaction. The database stays yours to close.
//
// A Store serves one machine. It refuses a batch with [roster.ErrStalePrepared] once another has written to its records.
type Store struct {
	db     *bolt.DB
	parent []byte
	fence  fence
}

func init() {
	stream.ScanOf = func(storage any) any {
		if s, ok := storage.(*Store); ok {
			return stream.Scan[roster.Record](s.scan)
		}
		return nil
	}
}

// New keeps records in top-level buckets, as etcd does. It loads them all, so the database should
// hold nothing else.
func New(db *bolt.DB) *Store { return &Store{db: db} }

// NewNested keeps records inside the top-level bucket parent, beside data of your own.
func NewNested(db *bolt.DB, parent string) *Store {
	return &Store{db: db, parent: append([]byte{}, parent...)}
}

// buckets is a transaction or a bucket.
type buckets interface {
	Bucket(name []byte) *bolt.Bucket
	CreateBucketIfNotExists(name []byte) (*bolt.Bucket, error)
	Cursor() *bolt.Cursor
}

// Load gives every record.
func (s *Store) Load() (records []roster.Record, err error) {
	err = s.scan(func(some []roster.Record) error {
		for _, record := range some {
			record.Value = bytes.Clone(record.Value)
			records = append(records, record)
		}
		return nil
	})
	return records, err
}

// scan lends every record to each, some at a time.
func (s *Store) scan(each func([]roster.Record) error) error {
	return s.db.View(func(tx *bolt.Tx) error {
		var root buckets = tx
		if s.parent != nil {
			if tx.Bucket(s.parent) == nil {
				s.fence.loaded("")
				return nil
			}
			root = tx.Bucket(s.parent)
		}
		s.fence.loaded(storedIndex(root))
		var records []roster.Record
		names := root.Cursor()
		for name, _ := names.First(); name != nil; name, _ = names.Next() {
			bucket, bucketName := root.Bucket(name), string(name)
			if bucket == nil {
				continue
			}
			values := bucket.Cursor()
			for key, value := values.First(); key != nil; key, value = values.Next() {
				if len(records) == stream.AtOnce {
					if err := each(records); err != nil {
						return err
					}
					records = records[:0]
				}
				records = append(records, roster.Record{Bucket: bucketName, Key: string(key), Value: value})
			}
		}
		return each(records)
	})
}

// Write stores a batch in a transaction of its own.
func (s *Store) Write(batch []roster.Write) error {
	return s.db.Update(func(tx *bolt.Tx) error { return s.WriteTx(tx, batch) })
}

// WriteTx stores the batch of a [roster.Prepared] in your transaction.
func (s *Store) WriteTx(tx *bolt.Tx, batch []roster.Write) (err error) {
	var root buckets = tx
	if s.parent != nil {
		if root, err = tx.CreateBucketIfNotExists(s.parent); err != nil {
			return err
		}
	}
	if err := s.fence.admit(tx, storedIndex(root), batch); err != nil {
		return err
	}
	for _, write := range batch {
		bucket := root.Bucket([]byte(write.Bucket))
		if bucket == nil {
			if bucket, err = root.CreateBucketIfNotExists([]byte(write.Bucket)); err != nil {
				return err
			}
		}
		if write.IsDelete {
			err = bucket.Delete([]byte(write.Key))
		} else {
			err = bucket.Put([]byte(write.Key), write.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
