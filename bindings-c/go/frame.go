package roster

import "sync"

// An address is a place in the library's memory or, while a call is being put together, in its arguments.
type address uint64

// A function is one of the C library's, by its number.
type function int

// A frame is one call of the library, through either back end. Its arguments are written in C's layout to one block,
// which starts with a slot for each parameter. After the first error, the call is not made.
type frame struct {
	err  error
	args []byte
	// pointers are the places in args that point into args, and so must move with it.
	pointers []address
	// base is where the library sees args.
	base address
	// depth counts the lists that are being written, one inside another.
	depth int

	held      []hold
	callbacks *callbacks
	library   *library
	// release ends the frame's use of the library. It is nil if the library was in use already.
	release func(*library)
	// before runs once the library is at hand, and after once the call has ended.
	before, after []func()
	// results are freed when the call ends.
	results []address
}

var frames = sync.Pool{New: func() any { return new(frame) }}

func begin() *frame {
	f := frames.Get().(*frame)
	f.reserve(8 * slots)
	return f
}

// beginIn begins a call of a library that this goroutine is using already, as a callback is.
func beginIn(l *library) *frame {
	f := begin()
	f.library = l
	return f
}

func (f *frame) end() {
	for _, result := range f.results {
		f.library.free(result)
	}
	if f.base != 0 {
		f.library.unplace(f.base, f.args)
	}
	if f.release != nil {
		f.release(f.library)
	}
	for _, held := range f.held {
		held.unlock()
	}
	for _, finish := range f.after {
		finish()
	}
	// The pool should not keep a large block alive.
	if cap(f.args) <= 1<<20 {
		clear(f.held)
		*f = frame{args: f.args[:0], pointers: f.pointers[:0], held: f.held[:0], results: f.results[:0]}
		frames.Put(f)
	}
}

func (f *frame) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func slot(parameter int) address { return address(8 * parameter) }

// reserve adds zeros to the arguments, aligned for any value, and says where they start.
func (f *frame) reserve(size address) address {
	start := address(len(f.args))
	f.args = append(f.args, make([]byte, (size+7)&^7)...)
	return start
}

// point reserves room for a value, and writes a pointer to it at a place.
func (f *frame) point(at, size address) address {
	start := f.reserve(size)
	putSize(f, at, start)
	f.pointers = append(f.pointers, at)
	return start
}

// invoke makes the call, and gives what the function returns if that is a pointer or a size.
func (f *frame) invoke(fn function) address {
	if f.err != nil || !f.enter() {
		return 0
	}
	for _, prepare := range f.before {
		prepare()
	}
	if f.err == nil {
		f.base, f.err = f.library.place(f.args)
	}
	if f.err != nil {
		return 0
	}
	for _, at := range f.pointers {
		putSize(f, at, f.base+sizeIn(f.args[at:]))
	}
	if f.err = f.library.run(fn, f.base, f.args); f.err != nil {
		return 0
	}
	return sizeIn(f.args)
}

// enter takes the library that the frame's handles live in, or any if there are none.
func (f *frame) enter() bool {
	switch {
	case len(f.held) > 0:
		f.library, f.release = f.held[0].library, (*library).unlock
		f.library.lock()
	case f.library == nil:
		if f.library, f.err = acquire(); f.err != nil {
			return false
		}
		f.library.lock()
		f.release = func(l *library) {
			l.unlock()
			l.drop()
		}
	}
	return true
}

// call invokes a function that returns an error or NULL, and reports whether it succeeded.
func (f *frame) call(fn function) bool {
	if failure := f.invoke(fn); failure != 0 {
		f.results = append(f.results, failure)
		f.err = f.callbacks.explain(getError(f, failure))
	}
	return f.err == nil
}

// result gives the address of a result for which the frame reserved room.
func (f *frame) result(out address) address { return f.base + out }

// owned is result for a pointer that must be freed.
func (f *frame) owned(out address) address {
	if pointer := getSize[address](f, f.result(out)); pointer != 0 {
		f.results = append(f.results, pointer)
	}
	return f.result(out)
}
