package roster

import (
	"reflect"
	"runtime"
	"sync/atomic"
)

// callbacks is what a handle learns from the calls to its storage. It does not keep the handle alive.
//
// A callback that calls back in would deadlock, while another goroutine need only wait its turn. Go gives a goroutine
// no name to tell the two by, so a callback runs below calls of zero and one that spell the serial number, and a
// caller who finds a callback running looks for that number on its own stack.
type callbacks struct {
	serial    uint64
	isRunning atomic.Bool
	// cause is the error of the last callback.
	cause error
}

var lastSerial atomic.Uint64

func newCallbacks() *callbacks { return &callbacks{serial: lastSerial.Add(1)} }

// ownCallbacks gives those of the frame's first handle, or new ones.
func (f *frame) ownCallbacks() *callbacks {
	if f.callbacks == nil {
		f.callbacks = newCallbacks()
	}
	return f.callbacks
}

// explain gives a storage error the host's own as its cause.
func (c *callbacks) explain(err error) error {
	if e := err.(*Error); c != nil && e.Code == ErrStorage {
		e.cause, c.cause = c.cause, nil
	}
	return err
}

//go:noinline
func (c *callbacks) during(callback func()) {
	c.isRunning.Store(true)
	defer c.isRunning.Store(false)
	spell(c.serial, callback)
}

func spell(number uint64, callback func()) {
	switch {
	case number == 0:
		callback()
	case number%2 == 0:
		zero(number/2, callback)
	default:
		one(number/2, callback)
	}
}

//go:noinline
func zero(rest uint64, callback func()) { spell(rest, callback) }

//go:noinline
func one(rest uint64, callback func()) { spell(rest, callback) }

// isCaller reports whether this goroutine is inside one of the callbacks. There are none if c is nil.
func (c *callbacks) isCaller() bool { return c != nil && c.isRunning.Load() && isOnStack(c.serial) }

func isOnStack(serial uint64) bool {
	stack := make([]uintptr, 64)
	for runtime.Callers(0, stack) == len(stack) {
		stack = make([]uintptr, 2*len(stack))
	}
	var number uint64
	for calls, more := runtime.CallersFrames(stack[:runtime.Callers(0, stack)]), true; more; {
		var call runtime.Frame
		switch call, more = calls.Next(); call.Function {
		case zeroName:
			number = 2 * number
		case oneName:
			number = 2*number + 1
		case duringName:
			if number == serial {
				return true
			}
			number = 0
		}
	}
	return false
}

var zeroName, oneName, duringName = nameOf(zero), nameOf(one), nameOf((*callbacks).during)

func nameOf(fn any) string { return runtime.FuncForPC(reflect.ValueOf(fn).Pointer()).Name() }
