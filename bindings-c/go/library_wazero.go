//go:build !cgo || roster_wasm

package roster

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tetratelabs/wazero/api"
)

// A library is one instance of the WebAssembly module, with a memory of its own. It serves one call at a time.
//
// Each cluster, machine and replay has its own, so that a trap spoils no other. A prepared change lives in its machine's.
type library struct {
	turn  sync.Mutex
	users atomic.Int32

	module    api.Module
	context   context.Context
	functions [fnUnpack + 1]api.Function
	memory    []byte
	// area is where the arguments of most calls go, unless a call is using it.
	area        address
	isAreaTaken bool
	// running counts the calls that have not returned. A callback may make one more, and each has a stack.
	running int
	stacks  [2][slots]uint64
	// failure is why the instance can take no more calls.
	failure error
}

// The functions of bindings-c/src/guest.rs, which follow those of the header.
const (
	fnAllocate = function(len(exports)) + iota
	fnDeallocate
	fnCallback
	fnPack
	fnUnpack
)

var exportNames = append(exports[:],
	"roster_guest_allocate", "roster_guest_deallocate", "roster_guest_callback", "roster_guest_pack", "roster_guest_unpack")

const (
	areaSize = 16 << 10
	// maxIdleMemory is the most that an instance may have grown to and still be kept, since memory never shrinks.
	maxIdleMemory = 8 << 20
)

var (
	byteOrder = binary.LittleEndian
	// idle has instances with no handle in them, since making one costs as much as hundreds of calls.
	idle = make(chan *library, 8)
)

// acquire gives an instance that nothing else uses, until it is dropped.
func acquire() (l *library, err error) {
	select {
	case l = <-idle:
	default:
		if l, err = instantiate(); err != nil {
			return nil, err
		}
	}
	l.keep()
	return l, nil
}

func (l *library) keep() { l.users.Add(1) }

func (l *library) drop() {
	if l.users.Add(-1) > 0 {
		return
	}
	if l.failure == nil && len(l.memory) <= maxIdleMemory {
		select {
		case idle <- l:
			return
		default:
		}
	}
	l.module.Close(l.context)
	// A closed handle still points here.
	l.module, l.memory = nil, nil
	clear(l.functions[:])
}

func (l *library) lock() { l.turn.Lock() }

func (l *library) unlock() {
	if l.running > 0 && l.failure == nil {
		l.failure = internal("a callback ended its goroutine in the middle of a call")
	}
	l.turn.Unlock()
}

// call calls a function, which leaves what it returns in the first place of the stack.
func (l *library) call(fn function, stack []uint64) error {
	if l.failure != nil {
		return l.failure
	}
	if l.functions[fn] == nil {
		if l.functions[fn] = l.module.ExportedFunction(exportNames[fn]); l.functions[fn] == nil {
			return internal("the embedded module has no %s, so rebuild it with `make go-module`", exportNames[fn])
		}
	}
	l.running++
	err := l.functions[fn].CallWithStack(l.context, stack)
	l.running--
	switch {
	case err == nil || l.failure != nil:
	case errors.Is(err, errOutOfMemory):
		l.failure = internal("the WebAssembly module ran out of its %d MiB of memory", maxMemory>>20)
	default:
		trap, _, _ := strings.Cut(err.Error(), "\n")
		l.failure = internal("the WebAssembly module stopped: %s", trap)
	}
	l.findMemory()
	return l.failure
}

// findMemory is needed whenever the module has run, since its memory moves as it grows.
func (l *library) findMemory() {
	memory := l.module.Memory()
	l.memory, _ = memory.Read(0, memory.Size())
}

func (l *library) stack() []uint64 { return l.stacks[min(l.running, 1)][:] }

// callWith calls a function of one scalar.
func (l *library) callWith(fn function, argument address) (address, error) {
	stack := l.stack()
	stack[0] = uint64(argument)
	err := l.call(fn, stack)
	return addressOf(stack[0]), err
}

// place finds room for the arguments.
func (l *library) place(args []byte) (address, error) {
	switch {
	case len(args) <= areaSize && !l.isAreaTaken:
		l.isAreaTaken = true
		return l.area, nil
	case len(args) > maxMemory/2:
		const what = "bytes of arguments to one call without cgo"
		message := fmt.Sprintf("more than %d %s", maxMemory/2, what)
		return 0, &Error{Code: ErrLimitExceeded, Message: message, Fields: map[string]any{"what": what, "limit": uint64(maxMemory / 2)}}
	}
	return l.callWith(fnAllocate, address(len(args)))
}

func (l *library) unplace(base address, args []byte) {
	if base == l.area {
		l.isAreaTaken = false
		return
	}
	stack := l.stack()
	stack[0], stack[1] = uint64(base), uint64(len(args))
	_ = l.call(fnDeallocate, stack)
}

// run calls a function, and leaves what it returns in the first slot.
func (l *library) run(fn function, base address, args []byte) error {
	if l.failure != nil {
		return l.failure
	}
	copy(l.memory[base:], args)
	stack := l.stack()
	for i := range stack {
		stack[i] = byteOrder.Uint64(args[slot(i):])
	}
	err := l.call(fn, stack)
	byteOrder.PutUint64(args, stack[0])
	return err
}

// free has nothing to report: a failure stays with the instance, whose memory then goes as a whole.
func (l *library) free(pointer address) { _, _ = l.callWith(fnFree, pointer) }

func (l *library) callback(which int) address {
	pointer, _ := l.callWith(fnCallback, address(which))
	return pointer
}

// view lends some of the instance's memory, until the module runs again.
func (l *library) view(at, size address) []byte { return l.memory[at : at+size : at+size] }

// lendCluster passes a copy of a cluster, which lives in another instance.
func (f *frame) lendCluster(at address, cluster *Cluster) {
	source := begin()
	defer source.end()
	source.hold(slot(0), cluster.object(), shared)
	packed := source.pack()
	f.fail(source.err)
	f.before = append(f.before, func() {
		target := beginIn(f.library)
		defer target.end()
		lent := target.unpack(packed)
		f.fail(target.err)
		f.results = append(f.results, lent)
		putSize(f, at, lent)
	})
}

// isolate takes over a cluster that the call made. If another handle lives in this instance, it moves to a new one.
func (f *frame) isolate(cluster address) object {
	if len(f.held) == 0 {
		return newObject(resource{library: f.library, pointer: cluster}, nil)
	}
	f.results = append(f.results, cluster)
	source, target := beginIn(f.library), begin()
	defer source.end()
	defer target.end()
	putSize(source, slot(0), cluster)
	packed := source.pack()
	target.fail(source.err)
	moved := target.unpack(packed)
	if f.fail(target.err); f.err != nil {
		return object{}
	}
	return target.isolate(moved)
}

// pack gives the cluster in the first slot as bytes.
func (f *frame) pack() (packed []byte) {
	if out := f.point(slot(1), 8); f.call(fnPack) {
		packed = follow(f, f.owned(out), getBytes)
	}
	return packed
}

func (f *frame) unpack(packed []byte) (cluster address) {
	putBytes(f, f.point(slot(0), sizeofBytes), packed)
	if out := f.point(slot(1), 8); f.call(fnUnpack) {
		cluster = getSize[address](f, f.result(out))
	}
	return cluster
}

func internal(format string, args ...any) error {
	reason := fmt.Sprintf(format, args...)
	return &Error{Code: ErrInternal, Message: "internal error: " + reason, Fields: map[string]any{"reason": reason}}
}
