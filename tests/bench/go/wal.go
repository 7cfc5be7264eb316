package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// walCycles is how many members come and go among the writes.
const walCycles = 10

func marshal(message proto.Message) []byte { return must(proto.Marshal(message)) }

// writeWAL has etcd log the founders and then puts of 256 bytes, committed ten at a time.
func writeWAL(t task) float64 {
	founders := found(t.initialCluster())
	metadata := &pb.Metadata{NodeID: new(uint64(founders.MemberIDs()[0])), ClusterID: new(uint64(founders.ID()))}
	log := must(wal.Create(quiet, t.dir, marshal(metadata)))
	log.SetUnsafeNoFsync()
	term, index, written := uint64(1), uint64(0), 0
	save := func(kind raftpb.EntryType, messages ...proto.Message) {
		var entries []*raftpb.Entry
		for _, message := range messages {
			index++
			entries = append(entries, &raftpb.Entry{Type: &kind, Term: &term, Index: new(index), Data: marshal(message)})
			// With the length word, the record's own fields and the least padding.
			written += proto.Size(entries[len(entries)-1]) + 16
		}
		check(log.Save(&raftpb.HardState{Term: &term, Vote: metadata.NodeID, Commit: new(index)}, entries))
	}

	for _, member := range founders.Members() {
		save(raftpb.EntryConfChange, changesOf(member).add)
	}
	value, puts := make([]byte, 256), make([]proto.Message, 10)
	must(rand.Read(value))
	for n := 1; n <= walCycles; n++ {
		save(raftpb.EntryConfChange, newcomer(n).add)
		for written < n*(t.size<<20)/walCycles {
			for at := range puts {
				put := &pb.PutRequest{Key: fmt.Appendf(nil, "/registry/things/%015d", int(index)+at), Value: value}
				puts[at] = &pb.InternalRaftRequest{Header: &pb.RequestHeader{ID: nthID(int(index) + at)}, Put: put}
			}
			save(raftpb.EntryNormal, puts...)
		}
		save(raftpb.EntryConfChange, newcomer(n).remove)
	}
	check(log.Close())
	return 0
}

// readWAL streams the records, which costs etcd less than ReadAll, and only finds the changes.
func readWAL(t task) float64 {
	return float64(timed(func() {
		var files []fileutil.FileReader
		for _, path := range must(filepath.Glob(filepath.Join(t.dir, "*.wal"))) {
			file := must(os.Open(path))
			defer file.Close()
			files = append(files, fileutil.NewFileReader(file))
		}
		decoder, changes := wal.NewDecoder(files...), 0
		var record walpb.Record
		for err := decoder.Decode(&record); err != io.EOF; err = decoder.Decode(&record) {
			check(err)
			switch record.GetType() {
			case wal.CrcType:
				decoder.UpdateCRC(record.GetCrc())
			case wal.StateType:
				wal.MustUnmarshalState(record.Data)
			case wal.EntryType:
				if isChange(wal.MustUnmarshalEntry(record.Data)) {
					changes++
				}
			}
		}
		require(changes == t.members+2*walCycles)
	}))
}

func isChange(entry *raftpb.Entry) bool {
	if entry.GetType() == raftpb.EntryConfChange {
		check(proto.Unmarshal(entry.Data, new(raftpb.ConfChange)))
		return true
	}
	var request pb.InternalRaftRequest
	check(proto.Unmarshal(entry.Data, &request))
	return request.ClusterVersionSet != nil || request.ClusterMemberAttrSet != nil || request.DowngradeInfoSet != nil
}
