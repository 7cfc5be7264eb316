//go:build !cgo || roster_wasm

package roster

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

// compiledAtImport is read before any test has run.
var compiledAtImport bool

func init() { compiledAtImport = compiled.runtime != nil }

func TestTheModuleIsNotCompiledAtImport(t *testing.T) {
	if compiledAtImport {
		t.Fatal("it is")
	}
}

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var lone = Settings{Rules: ServiceRules("1.0.0"), Dialect: DialectEtcd, LocalID: 1}

func founded(storage Storage) (*Machine, Entry) {
	founders := check(ClusterFromMembers(lone.Rules, Member{ID: 1, PeerURLs: []string{"a"}}))
	return check(Open(lone, storage)), check(founders.BootstrapEntries(lone.Dialect))[0]
}

func TestAFailureSpoilsOnlyItsHandle(t *testing.T) {
	for cause, spoil := range map[string]func(*frame){
		// No call of the package's passes a wild pointer, or asks for this much on purpose.
		"out of bounds memory access": func(f *frame) {
			putSize(f, slot(0), address(maxMemory))
			f.point(slot(1), 8)
			f.call(fnClusterID)
		},
		"ran out of its 2047 MiB": func(f *frame) {
			putSize(f, slot(0), maxMemory)
			f.invoke(fnAllocate)
		},
	} {
		t.Run(cause, func(t *testing.T) {
			machine, entry := founded(new(MemoryStorage))
			check(machine.Apply(entry))
			victim := check(machine.Cluster().Copy())
			child := check(victim.WithLocalID(1))

			f := begin()
			f.hold(slot(0), victim.object(), shared)
			spoil(f)
			first := f.err
			f.end()

			_, later := victim.Members()
			_, asArgument := child.Equal(victim)
			for _, err := range []error{first, later, asArgument} {
				if !errors.Is(err, ErrInternal) || !strings.Contains(err.Error(), cause) {
					t.Fatal(err)
				}
			}
			if err := victim.Close(); err != nil {
				t.Fatal(err)
			}
			// More than there can be idle instances, so that a spoiled one would be met if it had been kept.
			for range cap(idle) + 1 {
				if !check(check(machine.Cluster().Copy()).Equal(child)) {
					t.Fatal("the other handles differ")
				}
			}
		})
	}
}

type quitting struct{ MemoryStorage }

func (*quitting) Write([]Write) error {
	runtime.Goexit()
	return nil
}

// t.Fatal in a store does this.
func TestACallbackThatEndsItsGoroutineRetiresItsMachine(t *testing.T) {
	machine, entry := founded(new(quitting))
	done := make(chan struct{})
	go func() {
		defer close(done)
		check(machine.Apply(entry))
	}()
	<-done
	if _, err := machine.AppliedIndex(); !errors.Is(err, ErrInternal) {
		t.Fatal(err)
	}
}

func TestAnotherMachinesPreparedChangeIsStale(t *testing.T) {
	first, entry := founded(new(MemoryStorage))
	second, _ := founded(new(MemoryStorage))
	if _, err := second.Commit(check(first.Prepare(entry))); !errors.Is(err, ErrStalePrepared) {
		t.Fatal(err)
	}
}
