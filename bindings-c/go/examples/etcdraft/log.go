package main

import (
	"encoding/binary"

	bolt "go.etcd.io/bbolt"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"raft-roster/roster"
)

// raftLog is Raft's own storage: in memory, and written through to bbolt. It is never compacted.
type raftLog struct {
	*raft.MemoryStorage
	db         *bolt.DB
	membership *roster.Cluster
}

// The bucket holds the hard state at index 0, and then the entries.
var logBucket = []byte("log")

func key(index uint64) []byte { return binary.BigEndian.AppendUint64(nil, index) }

func openLog(db *bolt.DB, membership *roster.Cluster) *raftLog {
	l := &raftLog{raft.NewMemoryStorage(), db, membership}
	check(db.Update(func(tx *bolt.Tx) error {
		return must(tx.CreateBucketIfNotExists(logBucket)).ForEach(func(at, value []byte) error {
			if binary.BigEndian.Uint64(at) == 0 {
				return l.SetHardState(unmarshal(value, new(raftpb.HardState)))
			}
			return l.Append([]*raftpb.Entry{unmarshal(value, new(raftpb.Entry))})
		})
	}))
	return l
}

// InitialState seeds Raft with the roster's configuration, since replayed entries are not handed to Raft again.
func (l *raftLog) InitialState() (*raftpb.HardState, *raftpb.ConfState, error) {
	state, _, err := l.MemoryStorage.InitialState()
	c := must(l.membership.Configuration())
	return state, &raftpb.ConfState{
		Voters:         numbers(c.Voters),
		Learners:       numbers(c.Learners),
		VotersOutgoing: numbers(c.VotersOutgoing),
		LearnersNext:   numbers(c.LearnersNext),
	}, err
}

func (l *raftLog) save(state *raftpb.HardState, entries []*raftpb.Entry) {
	last := must(l.LastIndex())
	check(l.Append(entries))
	check(l.db.Update(func(tx *bolt.Tx) error {
		bucket := tx.Bucket(logBucket)
		for _, entry := range entries {
			check(bucket.Put(key(entry.GetIndex()), must(proto.Marshal(entry))))
		}
		for overwritten := must(l.LastIndex()) + 1; overwritten <= last; overwritten++ {
			check(bucket.Delete(key(overwritten)))
		}
		if raft.IsEmptyHardState(state) {
			return nil
		}
		check(l.SetHardState(state))
		return bucket.Put(key(0), must(proto.Marshal(state)))
	}))
}

func numbers(ids []roster.MemberID) (numbers []uint64) {
	for _, id := range ids {
		numbers = append(numbers, uint64(id))
	}
	return numbers
}

func unmarshal[M proto.Message](data []byte, message M) M {
	check(proto.Unmarshal(data, message))
	return message
}
