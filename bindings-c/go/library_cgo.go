//go:build cgo && !roster_wasm

package roster

/*
#cgo pkg-config: roster
#include <roster.h>

extern int rosterGoLoad(uintptr_t loan, uintptr_t reply);
extern int rosterGoWrite(uintptr_t loan, uintptr_t batch, uintptr_t reply);
extern int rosterGoList(uintptr_t loan, uintptr_t reply);
extern int rosterGoReadAt(uintptr_t loan, uintptr_t path, uint64_t offset, uintptr_t buffer, size_t len, uintptr_t reply);

static int on_load(void *loan, roster_reply *reply) { return rosterGoLoad((uintptr_t)loan, (uintptr_t)reply); }

static int on_write(void *loan, roster_write_list batch, roster_reply *reply) {
  return rosterGoWrite((uintptr_t)loan, (uintptr_t)&batch, (uintptr_t)reply);
}

static int on_list(void *loan, roster_reply *reply) { return rosterGoList((uintptr_t)loan, (uintptr_t)reply); }

static int on_read_at(void *loan, roster_str path, uint64_t offset, uint8_t *buffer, size_t len, roster_reply *reply) {
  return rosterGoReadAt((uintptr_t)loan, (uintptr_t)&path, offset, (uintptr_t)buffer, len, (uintptr_t)reply);
}

static uintptr_t callback(int which) {
  uintptr_t callbacks[] = {(uintptr_t)on_load, (uintptr_t)on_write, (uintptr_t)on_list, (uintptr_t)on_read_at};
  return callbacks[which];
}

static void release(uintptr_t pointer) { roster_free((void *)pointer); }
*/
import "C"

import (
	"encoding/binary"
	"unsafe"
)

// A library is libroster. There is one, which all goroutines use at once, and its memory is the process's.
type library struct{}

var (
	linked    = new(library)
	byteOrder = binary.NativeEndian
)

func acquire() (*library, error) { return linked, nil }

func (*library) keep()   {}
func (*library) drop()   {}
func (*library) lock()   {}
func (*library) unlock() {}

// place gives the address of the arguments. They are on Go's heap, which does not move, and hold no other pointer to it.
func (*library) place(args []byte) (address, error) {
	return address(uintptr(unsafe.Pointer(unsafe.SliceData(args)))), nil
}

func (*library) unplace(address, []byte) {}

// run calls a function, and leaves what it returns in the first slot.
func (*library) run(fn function, _ address, args []byte) error {
	callC(fn, unsafe.Pointer(unsafe.SliceData(args)))
	return nil
}

func (*library) free(pointer address) { C.release(C.uintptr_t(pointer)) }

func (*library) callback(which int) address { return address(C.callback(C.int(which))) }

// view lends some of the library's memory, or a result among the arguments, which their frame keeps alive.
//
//go:nocheckptr
func (*library) view(at, size address) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, at)), size)
}

// lendCluster passes a copy of a cluster, so that no call waits for one cluster while it holds another.
func (f *frame) lendCluster(at address, cluster *Cluster) {
	lent, err := cluster.Copy()
	f.fail(err)
	f.after = append(f.after, func() { lent.Close() })
	putSize(f, at, lent.object().pointer)
}

// isolate takes over a cluster that the call made.
func (f *frame) isolate(cluster address) object {
	return newObject(resource{library: f.library, pointer: cluster}, nil)
}

//export rosterGoLoad
func rosterGoLoad(loan, to C.uintptr_t) C.int {
	return C.int(reply{linked, address(to)}.onLoad(address(loan)))
}

//export rosterGoWrite
func rosterGoWrite(loan, batch, to C.uintptr_t) C.int {
	return C.int(reply{linked, address(to)}.onWrite(address(loan), address(batch)))
}

//export rosterGoList
func rosterGoList(loan, to C.uintptr_t) C.int {
	return C.int(reply{linked, address(to)}.onList(address(loan)))
}

//export rosterGoReadAt
func rosterGoReadAt(loan, path C.uintptr_t, offset C.uint64_t, buffer C.uintptr_t, n C.size_t, to C.uintptr_t) C.int {
	return C.int(reply{linked, address(to)}.onReadAt(address(loan), address(path), uint64(offset), address(buffer), address(n)))
}
