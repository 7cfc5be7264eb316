package roster_test

import (
	"errors"
	"io"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	. "raft-roster/roster"
)

// hooked runs a hook after each load and write has succeeded.
type hooked struct {
	MemoryStorage
	hook func() error
}

func (s *hooked) Load() ([]Record, error) { return must(s.MemoryStorage.Load()), s.run() }

func (s *hooked) Write(batch []Write) error {
	ok(s.MemoryStorage.Write(batch))
	return s.run()
}

func (s *hooked) run() error {
	if s.hook == nil {
		return nil
	}
	return s.hook()
}

func TestFailedStorageKeepsItsCauseAndReloads(t *testing.T) {
	for name, hook := range map[string]func() error{
		"error": func() error { return io.ErrShortWrite },
		"panic": func() error { panic(io.ErrShortWrite) },
	} {
		t.Run(name, func(t *testing.T) {
			storage := new(hooked)
			machine := found(t, storage)
			entry := propose(machine, ChangeAdd{Member: learner})
			storage.hook = hook
			for _, err := range []error{
				machine.Push(storage),
				CheckStorage(storage),
				errorOf(Open(service, storage)),
				errorOf(machine.Apply(entry)),
				errorOf(machine.Reload()),
			} {
				fails(t, err, ErrStorage)
				fails(t, err, io.ErrShortWrite)
			}
			equal(t, must(machine.NeedsReload()), true)
			fails(t, errorOf(machine.Apply(entry)), ErrNeedsReload)

			storage.hook = nil
			equal(t, must(machine.Reload()).AddedPeers, []Peer{{ID: 2, PeerURLs: learner.PeerURLs}})
			equal(t, must(machine.Apply(entry)).Status, StatusReplayed)
		})
	}
}

func TestStorageCannotCallBackIn(t *testing.T) {
	storage := new(hooked)
	machine := found(t, storage)
	entry := propose(machine, ChangeAdd{Member: learner})
	prepared := must(machine.Prepare(entry))
	var errs []error
	storage.hook = func() error {
		errs = []error{errorOf(machine.Apply(entry)), errorOf(machine.Cluster().ID()), machine.Close(), prepared.Close()}
		return nil
	}
	equal(t, must(machine.Persist(prepared)).Status, StatusApplied)
	equal(t, len(errs), 4)
	for _, err := range errs {
		fails(t, err, ErrReentered)
	}
}

// Inside one machine's storage, a second machine is only busy, while the first is called back in.
func TestCallingBackInIsToldFromCallingAnotherMachine(t *testing.T) {
	outerStorage, innerStorage := new(hooked), new(hooked)
	outer, inner := found(t, outerStorage), found(t, innerStorage)
	isBusy, mayEnd := make(chan struct{}), make(chan struct{})
	innerStorage.hook = func() error {
		close(isBusy)
		<-mayEnd
		return nil
	}
	var other sync.WaitGroup
	other.Go(func() { must(inner.Reload()) })
	<-isBusy
	var fromInner error
	outerStorage.hook = func() error {
		time.AfterFunc(10*time.Millisecond, func() { close(mayEnd) })
		must(inner.AppliedIndex())
		innerStorage.hook = func() error { fromInner = errorOf(outer.AppliedIndex()); return nil }
		return errorOf(inner.Reload())
	}
	must(outer.Reload())
	other.Wait()
	fails(t, fromInner, ErrReentered)
}

func TestAPreparedChangeOutlivesItsMachine(t *testing.T) {
	machine := found(t, new(MemoryStorage))
	prepared := must(machine.Prepare(propose(machine, ChangeAdd{Member: learner})))
	ok(machine.Close())
	found(t, new(MemoryStorage))
	equal(t, must(prepared.Outcome()).Change, Change(ChangeAdd{Member: learner}))
}

func TestOtherGoroutinesWaitTheirTurn(t *testing.T) {
	storage := new(hooked)
	machine := found(t, storage)
	storage.hook = func() error { runtime.Gosched(); return nil }
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			for {
				if _, err := machine.Cluster().Members(); err != nil {
					if !errors.Is(err, ErrClosed) {
						t.Error(err)
					}
					return
				}
				runtime.Gosched()
			}
		})
	}
	for id := MemberID(2); id < 50; id++ {
		must(machine.Apply(propose(machine, ChangeAdd{Member: Member{ID: id, PeerURLs: []string{"b"}, IsLearner: true}})))
		must(machine.Apply(propose(machine, ChangeRemove{ID: id})))
	}
	equal(t, len(must(machine.Cluster().RemovedIDs())), 48)
	ok(machine.Close())
	readers.Wait()
}

func TestAViewKeepsItsMachineAlive(t *testing.T) {
	storage := new(MemoryStorage)
	found(t, storage)
	view := must(Open(service, storage)).Cluster()
	runtime.GC()
	runtime.GC()
	equal(t, must(view.LocalMember()), founder)
}

func TestClosedHandles(t *testing.T) {
	machine := found(t, new(MemoryStorage))
	entry := propose(machine, ChangeAdd{Member: learner})
	view, cluster, prepared := machine.Cluster(), must(machine.Cluster().Copy()), must(machine.Prepare(entry))
	ok(errors.Join(prepared.Close(), cluster.Close(), cluster.Close()))
	fails(t, errorOf(machine.Commit(prepared)), ErrClosed)
	fails(t, errorOf(view.Equal(cluster)), ErrClosed)
	fails(t, cluster.Apply(ChangeRemove{ID: 1}), ErrClosed)
	ok(machine.Close())
	fails(t, errorOf(machine.Apply(entry)), ErrClosed)
	fails(t, errorOf(view.Members()), ErrClosed)
}

func TestAMachinesClusterIsReadOnly(t *testing.T) {
	view := found(t, new(MemoryStorage)).Cluster()
	fails(t, view.Apply(ChangeAdd{Member: learner}), ErrInvalidArgument)
	ok(view.Close())
	equal(t, must(view.Members()), []Member{founder})
}

// A failed constructor gives nil, and so does a history that leads to no cluster.
func TestEveryMethodRefusesANilOrZeroHandle(t *testing.T) {
	for _, handle := range []any{
		(*Cluster)(nil), (*Machine)(nil), (*Prepared)(nil), (*Replay)(nil), (*TextReader)(nil),
		new(Cluster), new(Machine), new(Prepared), new(Replay), new(TextReader),
	} {
		for method, call := range reflect.ValueOf(handle).Methods() {
			var args []reflect.Value
			for in := range call.Type().Ins() {
				args = append(args, reflect.Zero(in))
			}
			invoke := map[bool]func([]reflect.Value) []reflect.Value{false: call.Call, true: call.CallSlice}
			results := invoke[call.Type().IsVariadic()](args)
			err, _ := results[len(results)-1].Interface().(error)
			if !slices.Contains([]string{"Close", "Cluster", "String"}, method.Name) && !errors.Is(err, ErrInvalidArgument) {
				t.Errorf("%T.%s gave %v", handle, method.Name, err)
			}
		}
	}
	fails(t, errorOf(CheckCluster(nil, Observations{}, QuestionStop{})), ErrInvalidArgument)
}

type badKey struct{ MemoryStorage }

func (*badKey) Load() ([]Record, error) { return []Record{{Bucket: "members", Key: "\xff"}}, nil }

func TestBadArguments(t *testing.T) {
	machine := found(t, new(MemoryStorage))
	cluster := machine.Cluster()
	for _, err := range []error{
		errorOf(Open(service, nil)),
		errorOf(Open(Settings{Rules: service.Rules}, new(MemoryStorage))),
		errorOf(NewCluster(Rules{})),
		errorOf(machine.Apply(Entry{Kind: "EntryNormal", Index: 9})),
		errorOf(machine.Commit(nil)),
		errorOf(cluster.MemberByName("\xff")),
		errorOf(cluster.DueChange(Observations{Members: []Observation{{ID: 1, BinaryVersion: "\xff"}}})),
		errorOf(must(MachineFromRecords(service, nil)).Reload()),
		cluster.Validate(nil),
		cluster.Check(ChangeAdd{Member: learner}, Observations{Members: []Observation{{Up: new(true)}}}),
		cluster.Validate(ChangeEnterJoint{Changes: []Change{nil}}),
		machine.Push(nil),
	} {
		fails(t, err, ErrInvalidArgument)
	}
	fails(t, EtcdRules("3.3.0").Check(), ErrUnsupportedRelease)
	fails(t, cluster.Validate(ChangeSetVersion{}), ErrInvalidVersion)
	fails(t, errorOf(machine.Restore([]byte("junk"))), ErrMalformed)
	fails(t, errorOf(Open(service, new(badKey))), ErrStorage)

	cycle := ChangeEnterJoint{Changes: make([]Change, 50)}
	for i := range cycle.Changes {
		cycle.Changes[i] = cycle
	}
	fails(t, cluster.Validate(cycle), ErrLimitExceeded)
}
