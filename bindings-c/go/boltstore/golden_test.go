package boltstore_test

// Holds the bbolt files to those in tests/golden, which pin what a release wrote.

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	bolt "go.etcd.io/bbolt"

	"raft-roster/roster"
	"raft-roster/roster/boltstore"
)

const (
	golden = "../../../tests/golden"
	// newest is the format that this release writes.
	newest = golden + "/v1"
)

var layouts = map[string]func(*bolt.DB) *boltstore.Store{
	"store.bolt":  boltstore.New,
	"nested.bolt": func(db *bolt.DB) *boltstore.Store { return boltstore.NewNested(db, "parent") },
}

// pinned is the replica that the files hold, at its last moment.
type pinned struct {
	Settings roster.Settings
	State    struct {
		Index   uint64
		Members []roster.Member
	}
	Records [][3]string
}

func replica(t *testing.T, folder string) (p pinned, records []roster.Record) {
	for line := range bytes.Lines(must(os.ReadFile(folder + "/replicas/service-on-raft-rs.jsonl"))) {
		p.State.Members = nil
		if err := json.Unmarshal(line, &p); err != nil {
			t.Fatal(err)
		}
	}
	for _, parts := range p.Records {
		records = append(records, roster.Record{Bucket: parts[0], Key: parts[1], Value: must(hex.DecodeString(parts[2]))})
	}
	return p, records
}

func openFile(t *testing.T, path string, options bolt.Options) *bolt.DB {
	db := must(bolt.Open(path, 0o600, &options))
	t.Cleanup(func() { db.Close() })
	return db
}

// dump lists the buckets and their content. The rest of a file is bbolt's own business.
func dump(bucket *bolt.Bucket) (text string) {
	cursor := bucket.Cursor()
	for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
		if inner := bucket.Bucket(key); inner != nil {
			text += fmt.Sprintf("%q {\n%s}\n", key, dump(inner))
		} else {
			text += fmt.Sprintf("%q %q\n", key, value)
		}
	}
	return text
}

func dumpFile(db *bolt.DB) string {
	tx := must(db.Begin(false))
	defer tx.Rollback()
	return dump(tx.Cursor().Bucket())
}

func TestWhatAnyReleaseStoredOpensWhole(t *testing.T) {
	for _, folder := range must(filepath.Glob(golden + "/v*")) {
		want, records := replica(t, folder)
		for file, layout := range layouts {
			store := layout(openFile(t, filepath.Join(folder, file), bolt.Options{ReadOnly: true}))
			if loaded := must(store.Load()); !reflect.DeepEqual(loaded, records) {
				t.Fatalf("%s/%s holds %q", folder, file, loaded)
			}
			machine := must(roster.Open(want.Settings, store))
			defer machine.Close()
			// As text, nil and empty are alike.
			members := fmt.Sprintf("%+v", must(machine.Cluster().Members()))
			if must(machine.AppliedIndex()) != want.State.Index || members != fmt.Sprintf("%+v", want.State.Members) {
				t.Fatalf("%s/%s opens as %s", folder, file, members)
			}
		}
	}
}

func TestThisReleaseWritesTheSameBuckets(t *testing.T) {
	want, records := replica(t, newest)
	machine := must(roster.MachineFromRecords(want.Settings, records))
	defer machine.Close()
	for file, layout := range layouts {
		path := filepath.Join("../../../target/golden", file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.RemoveAll(path)); err != nil {
			t.Fatal(err)
		}
		db := openFile(t, path, bolt.Options{NoSync: true, NoGrowSync: true})
		if err := machine.Push(layout(db)); err != nil {
			t.Fatal(err)
		}
		t.Run(file, func(t *testing.T) {
			if _, err := os.Stat(filepath.Join(newest, file)); err != nil {
				t.Fatal(err)
			}
			if written := dumpFile(db); written != dumpFile(openFile(t, filepath.Join(newest, file), bolt.Options{ReadOnly: true})) {
				t.Fatalf("%s is not as pinned; read tests/golden/README.md\n%s", path, written)
			}
		})
	}
}
