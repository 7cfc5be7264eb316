package roster

/*
#include <stdlib.h>
#include <roster.h>

extern int rosterGoLoad(void *user_data, roster_reply *reply);
extern int rosterGoWrite(void *user_data, roster_write_list batch, roster_reply *reply);
*/
import "C"

import (
	"fmt"
	"runtime/cgo"
	"strings"
	"unsafe"
)

// Storage is where a replica keeps its records. Test yours with [CheckStorage].
//
// An error or a panic in a method becomes the cause of an [ErrStorage]. A method that calls back
// into its machine gets [ErrReentered]; one that waits for another goroutine to do so deadlocks.
type Storage interface {
	// Load gives every stored record, in any order.
	Load() ([]Record, error)
	// Write stores a batch durably, and either all of it or none. After an error it may be either.
	// It may keep the batch.
	Write(batch []Write) error
}

// Record is one stored value. Wherever etcd's backend has the same record, all three parts equal etcd's.
type Record struct {
	Bucket, Key string
	Value       []byte
}

// Write stores or deletes one record. A batch holds at most one write for each record.
type Write struct {
	Record
	// IsDelete says to delete the record if it exists, instead of storing its value.
	IsDelete bool
}

// CheckStorage tests that an empty store keeps what it is given, and leaves it empty again.
// It cannot test what happens in a crash.
func CheckStorage(storage Storage) error {
	b := newBridge(storage, new(callbacks))
	defer b.close()
	err := do(free, func(*args) failure { return C.roster_check_storage(b.native) })
	b.callbacks.explain(err)
	return err
}

// A bridge presents a Storage to C. Its native form is NULL if the storage is nil.
type bridge struct {
	storage   Storage
	callbacks *callbacks
	native    *C.roster_storage
}

func newBridge(storage Storage, callbacks *callbacks) *bridge {
	b := &bridge{storage: storage, callbacks: callbacks}
	if storage != nil {
		// A handle is not a valid pointer, so the user data points to one.
		self := (*cgo.Handle)(C.malloc(C.sizeof_uintptr_t))
		*self = cgo.NewHandle(b)
		b.native = &C.roster_storage{unsafe.Pointer(self), (*[0]byte)(C.rosterGoLoad), (*[0]byte)(C.rosterGoWrite), nil}
	}
	return b
}

func (b *bridge) close() {
	if b != nil && b.native != nil {
		(*cgo.Handle)(b.native.user_data).Delete()
		C.free(b.native.user_data)
	}
}

//export rosterGoLoad
func rosterGoLoad(userData unsafe.Pointer, reply *C.roster_reply) C.int {
	return callBack(userData, reply, func(storage Storage, a *args) error {
		records, err := storage.Load()
		if err == nil {
			C.roster_reply_records(reply, cRecords(a, records))
		}
		return err
	})
}

//export rosterGoWrite
func rosterGoWrite(userData unsafe.Pointer, batch C.roster_write_list, reply *C.roster_reply) C.int {
	return callBack(userData, reply, func(storage Storage, _ *args) error { return storage.Write(goWrites(&batch)) })
}

func callBack(userData unsafe.Pointer, reply *C.roster_reply, method func(Storage, *args) error) C.int {
	b := (*cgo.Handle)(userData).Value().(*bridge)
	return b.callbacks.run(reply, func(a *args) error { return method(b.storage, a) })
}

// run runs the host's code for a callback. No panic may unwind through the library's frames.
func (c *callbacks) run(reply *C.roster_reply, body func(*args) error) (status C.int) {
	var a args
	var err error
	c.enter()
	defer func() {
		switch value := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w", value)
		default:
			err = fmt.Errorf("panic: %v", value)
		}
		if c.cause = err; err != nil {
			// Unlike a call of Error, Sprint survives a nil pointer in the interface.
			C.roster_reply_fail(reply, cStr(&a, strings.ToValidUTF8(fmt.Sprint(err), "\uFFFD")))
			status = 1
		}
		c.thread.Store(0)
		a.pins.Unpin()
	}()
	err = body(&a)
	return 0
}

func cRecords(a *args, records []Record) (c C.roster_record_list) {
	c.items, c.len = cList(a, records, func(a *args, r Record) C.roster_record {
		return C.roster_record{cStr(a, r.Bucket), cStr(a, r.Key), cBytes(a, r.Value)}
	})
	return c
}

func goRecords(c *C.roster_record_list) []Record {
	return goList(c.items, c.len, func(c *C.roster_record) Record {
		return Record{goStr(&c.bucket), goStr(&c.key), goBytes(&c.value)}
	})
}

func goWrites(c *C.roster_write_list) []Write {
	return goList(c.items, c.len, func(c *C.roster_write) Write {
		return Write{Record{goStr(&c.bucket), goStr(&c.key), goBytes(&c.value)}, bool(c.is_delete)}
	})
}
