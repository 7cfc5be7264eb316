package roster

/*
#cgo pkg-config: roster
#include <pthread.h>
#include <roster.h>

static uintptr_t thread_id(void) { return (uintptr_t)pthread_self(); }
*/
import "C"

import (
	"encoding/json"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// failure is what a C function returns: nil, or an error to free.
type failure = *C.roster_error

// args keeps the arguments of one call pinned. A value that C cannot hold is passed as one that it
// refuses, and err then says why.
type args struct {
	pins  runtime.Pinner
	chunk []byte
	err   error
	// joints counts the joint changes converted so far.
	joints int
}

// reserve gives pinned bytes. Arguments are copied there, as one pin is cheaper than many.
func (a *args) reserve(n int) []byte {
	if cap(a.chunk)-len(a.chunk) <= n {
		a.chunk = make([]byte, 0, max(n+1, min(2*cap(a.chunk), 1<<20), 256))
		a.pins.Pin(unsafe.SliceData(a.chunk))
	}
	a.chunk = a.chunk[:len(a.chunk)+n]
	return a.chunk[len(a.chunk)-n:]
}

func pinned[T any](a *args, value T) *T {
	a.pins.Pin(&value)
	return &value
}

func cStr[S ~string](a *args, text S) C.roster_str {
	data := a.reserve(len(text))
	copy(data, text)
	return C.roster_str{(*C.char)(unsafe.Pointer(unsafe.SliceData(data))), C.size_t(len(text))}
}

func cBytes(a *args, bytes []byte) C.roster_bytes {
	data := a.reserve(len(bytes))
	copy(data, bytes)
	return C.roster_bytes{(*C.uint8_t)(unsafe.SliceData(data)), C.size_t(len(bytes))}
}

func cList[V, T any](a *args, values []V, convert func(*args, V) T) (*T, C.size_t) {
	if len(values) == 0 {
		return nil, 0
	}
	items := make([]T, len(values))
	for i, value := range values {
		items[i] = convert(a, value)
	}
	a.pins.Pin(&items[0])
	return &items[0], C.size_t(len(items))
}

func cJSON(a *args, value any) C.roster_json {
	data, err := marshal(value)
	if err != nil {
		a.err = invalid("%T: %v", value, err)
	}
	return C.roster_json{C.ROSTER_JSON_VERSION, cStr(a, string(data))}
}

// view lends a C array as a slice.
func view[T any](items *T, n C.size_t) []T { return unsafe.Slice(items, n) }

func goStr(c *C.roster_str) string { return string(view((*byte)(unsafe.Pointer(c.data)), c.len)) }

func goBytes(c *C.roster_bytes) []byte { return append([]byte{}, view((*byte)(c.data), c.len)...) }

func goList[T, V any](items *T, n C.size_t, convert func(*T) V) []V {
	if n == 0 {
		return nil
	}
	values := make([]V, n)
	for i, items := 0, view(items, n); i < len(items); i++ {
		values[i] = convert(&items[i])
	}
	return values
}

// owned converts a result and frees it. NULL gives the zero value.
func owned[T, V any](convert func(*T) V) func(*T) V {
	return func(c *T) (value V) {
		if c != nil {
			value = convert(c)
			C.roster_free(unsafe.Pointer(c))
		}
		return value
	}
}

// A handle guards one native object. The library refuses overlapping calls, so they queue here.
type handle struct {
	lock      sync.RWMutex
	object    unsafe.Pointer
	callbacks *callbacks
	release   func()
	cleanup   runtime.Cleanup
}

// callbacks is what a handle learns from the calls to its storage. It does not keep the handle alive.
type callbacks struct {
	// thread is the one that is in a callback, or 0.
	thread atomic.Uintptr
	cause  error
}

func newHandle(object unsafe.Pointer, storage *bridge) *handle {
	h := &handle{object: object, callbacks: new(callbacks)}
	if storage != nil {
		h.callbacks = storage.callbacks
	}
	h.release = func() {
		C.roster_free(object)
		storage.close()
	}
	h.cleanup = runtime.AddCleanup(h, func(release func()) { release() }, h.release)
	return h
}

func (h *handle) close() error {
	switch {
	case h == nil:
		return nil
	case h.callbacks.isCaller():
		return ErrReentered.bare()
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.object != nil {
		h.object = nil
		h.cleanup.Stop()
		h.release()
	}
	return nil
}

// enter notes that a callback has begun. Its goroutine has the thread to itself until it returns.
func (c *callbacks) enter() { c.thread.Store(uintptr(C.thread_id())) }

// isCaller tells a callback that calls back in, and would deadlock, from a goroutine that need only wait.
func (c *callbacks) isCaller() bool {
	if c.thread.Load() == 0 {
		return false
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return c.thread.Load() == uintptr(C.thread_id())
}

// access is what a call needs of a handle.
type access struct {
	handle *handle
	mode   int
}

const (
	noHandle = iota
	shared
	exclusive
)

var free access

func (h *handle) reading() access { return access{h, shared} }
func (h *handle) writing() access { return access{h, exclusive} }

// with runs body while the handle is locked and open.
func with(use access, body func() error) error {
	h := use.handle
	switch {
	case use.mode == noHandle:
		return body()
	case h == nil:
		return invalid("a cluster, machine, prepared change or replay is nil, or was not made by this package")
	case h.callbacks.isCaller():
		return ErrReentered.bare()
	case use.mode == shared:
		h.lock.RLock()
		defer h.lock.RUnlock()
	default:
		h.lock.Lock()
		defer h.lock.Unlock()
	}
	if h.object == nil {
		return ErrClosed.bare()
	}
	err := body()
	if use.mode == exclusive {
		h.callbacks.explain(err)
	}
	return err
}

// explain gives a storage error the host's own as its cause.
func (c *callbacks) explain(err error) {
	if e, ok := err.(*Error); ok && e.Code == ErrStorage {
		e.cause = c.cause
	}
	c.cause = nil
}

// do calls a C function that has no result.
func do(use access, call func(*args) failure) error {
	return with(use, func() error {
		var a args
		defer a.pins.Unpin()
		failed := call(&a)
		if failed == nil {
			return nil
		}
		if err := owned(goError)(failed); a.err == nil {
			return err
		}
		return a.err
	})
}

// get calls a C function, and converts its result.
func get[T, V any](use access, convert func(T) V, call func(*args, *T) failure) (none V, err error) {
	var result T
	if err := do(use, func(a *args) failure { return call(a, &result) }); err != nil {
		return none, err
	}
	return convert(result), nil
}

// getJSON calls a C function, and decodes its result. NULL gives the zero value.
func getJSON[V any](use access, call func(*args, **C.roster_json) failure) (value V, err error) {
	data, err := get(use, owned(func(c *C.roster_json) []byte { return []byte(goStr(&c.text)) }), call)
	if err == nil && data != nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}
