package roster

import (
	"runtime"
	"sync"
)

// A handle guards one object of the library. The library refuses overlapping calls, so they queue here.
type handle struct {
	lock      sync.RWMutex
	isClosed  bool
	callbacks *callbacks
	resource
	cleanup runtime.Cleanup
}

// A resource is what closing a handle gives back. It does not keep the handle alive.
type resource struct {
	library *library
	pointer address
	// storage is what a machine was opened with, or nil.
	storage *loan
}

// An object is a pointer to pass to the library, and the handle that guards it.
type object struct {
	handle  *handle
	pointer address
}

func newObject(r resource, callbacks *callbacks) object {
	r.library.keep()
	h := &handle{resource: r, callbacks: callbacks}
	h.cleanup = runtime.AddCleanup(h, resource.release, r)
	return object{h, r.pointer}
}

// adopt takes over the object that a call made, if it made one. It shares the callbacks of the handle that it came
// from, so that storage which closes what it is writing cannot deadlock.
func (f *frame) adopt(at address) (object, bool) {
	pointer := getSize[address](f, at)
	if pointer == 0 {
		return object{}, false
	}
	return newObject(resource{library: f.library, pointer: pointer}, f.ownCallbacks()), true
}

func (r resource) release() {
	r.library.lock()
	r.library.free(r.pointer)
	r.library.unlock()
	r.library.drop()
	r.storage.end()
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
	if !h.isClosed {
		h.isClosed = true
		h.cleanup.Stop()
		h.release()
	}
	return nil
}

// access says whether a call changes a handle.
type access bool

const (
	shared    access = false
	exclusive access = true
)

type hold struct {
	*handle
	access access
}

// hold locks an object's handle until the call ends, and passes the object at a place.
func (f *frame) hold(at address, o object, access access) {
	h := o.handle
	switch {
	case f.err != nil:
		return
	case h == nil:
		f.fail(invalid("a handle, such as a cluster or a machine, is nil, or was not made by this package"))
		return
	case h.callbacks.isCaller():
		f.fail(ErrReentered.bare())
		return
	case access == shared:
		h.lock.RLock()
	default:
		h.lock.Lock()
	}
	f.held = append(f.held, hold{h, access})
	switch first := f.held[0]; {
	case h.isClosed:
		f.fail(ErrClosed.bare())
	// Only a prepared change is ever held second, and in another library it is another machine's.
	case h.library != first.library:
		f.fail(ErrStalePrepared.bare())
	default:
		f.callbacks = first.callbacks
		putSize(f, at, o.pointer)
	}
}

func (h hold) unlock() {
	if h.access == shared {
		h.lock.RUnlock()
	} else {
		h.lock.Unlock()
	}
}
