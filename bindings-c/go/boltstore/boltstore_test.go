package boltstore_test

import (
	"errors"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"raft-roster/roster"
	"raft-roster/roster/boltstore"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB) *bolt.DB {
	options := &bolt.Options{NoSync: true, NoFreelistSync: true, NoGrowSync: true}
	db := must(bolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, options))
	t.Cleanup(func() { db.Close() })
	return db
}

func TestContract(t *testing.T) {
	db := open(t)
	if err := roster.CheckStorage(boltstore.New(db)); err != nil {
		t.Fatal(err)
	}
	// A nested store must not see its neighbours.
	neighbour := []roster.Write{{Record: roster.Record{Bucket: "members", Key: "theirs"}}}
	if err := errors.Join(boltstore.New(db).Write(neighbour), roster.CheckStorage(boltstore.NewNested(db, "ours"))); err != nil {
		t.Fatal(err)
	}
}

func TestAFailedBatchLeavesNothing(t *testing.T) {
	store := boltstore.New(open(t))
	err := store.Write([]roster.Write{{Record: roster.Record{Bucket: "a", Key: "b"}}, {Record: roster.Record{Bucket: "a"}}})
	if records := must(store.Load()); !errors.Is(err, bolterrors.ErrKeyRequired) || records != nil {
		t.Fatal(err, records)
	}
}

// BenchmarkAddAndRemove validates and applies the add of a learner to three voters, and its removal.
func BenchmarkAddAndRemove(b *testing.B) {
	b.Run("bbolt", func(b *testing.B) { addAndRemove(b, boltstore.New(open(b))) })
	b.Run("memory", func(b *testing.B) { addAndRemove(b, new(roster.MemoryStorage)) })
}

func addAndRemove(b *testing.B, storage roster.Storage) {
	settings := roster.Settings{Rules: roster.EtcdRules("3.6.14"), Dialect: roster.DialectEtcd}
	settings.Rules.StrictReconfigCheck = new(false)
	founders := must(roster.ClusterFromInitialCluster(settings.Rules, "a=http://a:1,b=http://b:1,c=http://c:1", ""))
	settings.LocalID = must(founders.Members())[0].ID
	machine, proposer := must(roster.Open(settings, storage)), must(roster.Open(settings, new(roster.MemoryStorage)))
	for _, entry := range must(founders.BootstrapEntries(settings.Dialect)) {
		must(machine.Apply(entry))
		must(proposer.Apply(entry))
	}
	var log []roster.Entry
	for i := range b.N {
		learner := roster.Member{ID: roster.MemberID(i + 1), PeerURLs: []string{"http://d:1"}, IsLearner: true}
		for _, change := range []roster.Change{roster.ChangeAdd{Member: learner}, roster.ChangeRemove{ID: learner.ID}} {
			index := uint64(len(log) + 4)
			proposal := must(proposer.Propose(change, roster.Observations{Leader: settings.LocalID}, roster.RequestID(index)))
			log = append(log, proposal.Entry(2, index))
			must(proposer.Apply(proposal.Entry(2, index)))
		}
	}
	b.ResetTimer()
	for _, entry := range log {
		if err := machine.Validate(entry); err != nil || must(machine.Apply(entry)).Status != roster.StatusApplied {
			b.Fatal(entry.Index, err)
		}
	}
}
