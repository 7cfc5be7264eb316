package boltstore_test

import (
	"errors"
	"reflect"
	"testing"

	bolt "go.etcd.io/bbolt"

	"raft-roster/roster"
	"raft-roster/roster/boltstore"
)

func advance(machine *roster.Machine, entries int) {
	for range entries {
		must(machine.Apply(nextEntry(machine)))
	}
}

func TestASecondWriterIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		sharesStore bool
		skip        uint64
	}{"behind": {}, "ahead": {skip: 5}, "on the same Store": {sharesStore: true}} {
		t.Run(name, func(t *testing.T) {
			db := open(t)
			store, other := boltstore.New(db), boltstore.New(db)
			if c.sharesStore {
				other = store
			}
			first := must(roster.Open(writerSettings(), store))
			advance(first, 1)
			second := must(roster.Open(writerSettings(), other))
			advance(first, 3)

			before, entry := must(boltstore.New(db).Load()), nextEntry(second)
			entry.Index += c.skip
			if _, err := second.Apply(entry); !errors.Is(err, roster.ErrStalePrepared) || !errors.Is(err, roster.ErrStorage) {
				t.Fatal(err)
			}
			if after := must(boltstore.New(db).Load()); !reflect.DeepEqual(before, after) {
				t.Fatal("the refused write changed the store to ", after)
			}
			advance(first, 1)
			must(second.Reload())
			advance(second, 1)
			if index := must(second.AppliedIndex()); index != 6 {
				t.Fatal(index)
			}
		})
	}
}

func TestAPushMayLowerTheIndex(t *testing.T) {
	store := boltstore.New(open(t))
	advance(must(roster.Open(writerSettings(), store)), 4)
	older := must(roster.Open(writerSettings(), new(roster.MemoryStorage)))
	advance(older, 2)
	if err := older.Push(store); err != nil {
		t.Fatal(err)
	}
	if index := must(must(roster.Open(writerSettings(), store)).AppliedIndex()); index != 2 {
		t.Fatal(index)
	}
}

func TestAHostsTransactionMayBeRolledBackOrHoldSeveralBatches(t *testing.T) {
	db := open(t)
	store := boltstore.NewNested(db, "ours")
	machine := must(roster.Open(writerSettings(), store))
	rollBack := errors.New("rolled back")
	err := db.Update(func(tx *bolt.Tx) error {
		return errors.Join(store.WriteTx(tx, must(must(machine.Prepare(nextEntry(machine))).Batch())), rollBack)
	})
	if errors.Is(err, roster.ErrStalePrepared) || !errors.Is(err, rollBack) {
		t.Fatal(err)
	}
	err = db.Update(func(tx *bolt.Tx) (err error) {
		for range 3 {
			prepared := must(machine.Prepare(nextEntry(machine)))
			err = errors.Join(err, store.WriteTx(tx, must(prepared.Batch())))
			must(machine.Commit(prepared))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	advance(machine, 1)
}

type counting struct {
	*boltstore.Store
	loads int
}

func (c *counting) Load() ([]roster.Record, error) {
	c.loads++
	return c.Store.Load()
}

func TestAStreamedLoadGivesEveryRecordAndAWrapperKeepsItsLoad(t *testing.T) {
	ids := make([]roster.MemberID, 2500)
	for i := range ids {
		ids[i] = roster.MemberID(i + 2)
	}
	settings, store := writerSettings(), boltstore.New(open(t))
	records := must(must(must(roster.NewCluster(settings.Rules)).WithRemovedIDs(ids...)).Records())
	if err := must(roster.MachineFromRecords(settings, records)).Push(store); err != nil {
		t.Fatal(err)
	}
	wrapper := &counting{Store: store}
	for _, storage := range []roster.Storage{store, wrapper} {
		if got := must(must(roster.Open(settings, storage)).Cluster().RemovedIDs()); !reflect.DeepEqual(got, ids) {
			t.Fatalf("%T gave %d IDs", storage, len(got))
		}
	}
	if wrapper.loads != 1 {
		t.Fatal(wrapper.loads)
	}
}
