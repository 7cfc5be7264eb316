package roster_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	. "raft-roster/roster"
)

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func fails(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

// plain gives a value's JSON form without its empty parts, so that nil and empty are alike.
func plain(value any) any {
	var tree any
	ok(json.Unmarshal(must(json.Marshal(value)), &tree))
	return prune(tree)
}

func prune(tree any) any {
	switch tree := tree.(type) {
	case []any:
		for i := range tree {
			tree[i] = prune(tree[i])
		}
		if len(tree) == 0 {
			return nil
		}
	case map[string]any:
		for key := range tree {
			if tree[key] = prune(tree[key]); tree[key] == nil {
				delete(tree, key)
			}
		}
		if len(tree) == 0 {
			return nil
		}
	}
	return tree
}

var (
	service = Settings{Rules: ServiceRules("1.2.3"), Dialect: DialectEtcd, LocalID: 1}
	founder = Member{ID: 1, Name: "a", PeerURLs: []string{"a:7000"}}
	learner = Member{ID: 2, PeerURLs: []string{"b:7000"}, IsLearner: true}
)

// found opens a cluster of one on storage.
func found(t *testing.T, storage Storage) *Machine {
	machine := must(Open(service, storage))
	t.Cleanup(func() { ok(machine.Close()) })
	for _, entry := range must(must(ClusterFromMembers(service.Rules, founder)).BootstrapEntries(service.Dialect)) {
		must(machine.Apply(entry))
	}
	return machine
}

// propose gives the next entry. Its request ID is its index.
func propose(machine *Machine, change Change) Entry {
	index := must(machine.AppliedIndex()) + 1
	seen := Observations{Leader: 1, Members: []Observation{{ID: 2, Up: new(true), BinaryVersion: "1.2.3"}}}
	return must(machine.Propose(change, seen, RequestID(index))).Entry(1, index)
}
