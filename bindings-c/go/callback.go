package roster

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"raft-roster/roster/internal/stream"
)

// The callbacks that the library can be given, in the order in which each back end lists them.
const (
	loadCallback = iota
	writeCallback
	listCallback
	readAtCallback
)

// A loan presents a Storage or Files to the library, which knows it by its number.
type loan struct {
	number    address
	storage   Storage
	files     Files
	callbacks *callbacks
}

var (
	loans    sync.Map
	lastLoan atomic.Uint32
)

func (f *frame) lend(l *loan) *loan {
	l.callbacks = f.ownCallbacks()
	for isTaken := true; isTaken; {
		l.number = address(lastLoan.Add(1))
		_, isTaken = loans.LoadOrStore(l.number, l)
	}
	return l
}

func (l *loan) end() {
	if l != nil {
		loans.Delete(l.number)
	}
}

// keepStorage passes storage until its loan is ended. A nil one is passed as NULL, which the library refuses.
func (f *frame) keepStorage(at address, storage Storage) *loan {
	if storage == nil {
		return nil
	}
	l, at := f.lend(&loan{storage: storage}), f.point(at, sizeofStorage)
	putSize(f, at+toStorageUserData, l.number)
	f.putCallback(at+toStorageLoad, loadCallback)
	f.putCallback(at+toStorageWrite, writeCallback)
	return l
}

// lendStorage passes storage for one call.
func (f *frame) lendStorage(at address, storage Storage) {
	f.after = append(f.after, f.keepStorage(at, storage).end)
}

// lendFiles passes files for one call.
func (f *frame) lendFiles(at address, files Files) {
	if files == nil {
		return
	}
	l, at := f.lend(&loan{files: files}), f.point(at, sizeofFiles)
	f.after = append(f.after, l.end)
	putSize(f, at+toFilesUserData, l.number)
	f.putCallback(at+toFilesList, listCallback)
	f.putCallback(at+toFilesReadAt, readAtCallback)
}

func (f *frame) putCallback(at address, which int) {
	f.before = append(f.before, func() { putSize(f, at, f.library.callback(which)) })
}

// A reply is the library's side of a callback that is running.
type reply struct {
	library *library
	pointer address
}

// begin begins a call of one of the functions that take a reply.
func (r reply) begin() *frame {
	f := beginIn(r.library)
	putSize(f, slot(0), r.pointer)
	return f
}

func (r reply) onLoad(loanNumber address) int32 {
	return r.run(loanNumber, func(l *loan) error {
		if scan, ok := stream.ScanOf(l.storage).(stream.Scan[Record]); ok {
			return scan(r.passRecords)
		}
		records, err := l.storage.Load()
		if err != nil {
			return err
		}
		for some := range slices.Chunk(records, stream.AtOnce) {
			if err := r.passRecords(some); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r reply) passRecords(records []Record) error {
	f := r.begin()
	defer f.end()
	putRecordList(f, f.point(slot(1), sizeofStr), records)
	f.invoke(fnReplyRecords)
	return f.err
}

func (r reply) onWrite(loanNumber, batch address) int32 {
	return r.run(loanNumber, func(l *loan) error {
		f := beginIn(r.library)
		defer f.end()
		return l.storage.Write(getWriteList(f, batch))
	})
}

func (r reply) onList(loanNumber address) int32 {
	return r.run(loanNumber, func(l *loan) error {
		files, err := l.files.List()
		for ; err == nil && len(files) > 0; files = files[1:] {
			err = r.passFile(files[0])
		}
		return err
	})
}

func (r reply) passFile(file ListedFile) error {
	if file.Length < 0 {
		return fmt.Errorf("%q has a length of %d", file.Path, file.Length)
	}
	f := r.begin()
	defer f.end()
	putText(f, f.point(slot(1), sizeofStr), file.Path)
	put64(f, slot(2), file.Length)
	f.invoke(fnReplyFile)
	return f.err
}

func (r reply) onReadAt(loanNumber, path address, offset uint64, buffer, length address) int32 {
	return r.run(loanNumber, func(l *loan) error {
		return l.files.ReadAt(string(r.library.span(path)), int64(offset), r.library.view(buffer, length))
	})
}

// run runs the host's code for a callback, and gives its status. No panic may unwind through the library's frames.
func (r reply) run(loanNumber address, body func(*loan) error) (status int32) {
	found, _ := loans.Load(loanNumber)
	l := found.(*loan)
	var err error
	defer func() {
		switch value := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w", value)
		default:
			err = fmt.Errorf("panic: %v", value)
		}
		if l.callbacks.cause = err; err != nil {
			status = 1
			f := r.begin()
			defer f.end()
			// Unlike a call of Error, Sprint survives a nil pointer in the interface.
			putText(f, f.point(slot(1), sizeofStr), strings.ToValidUTF8(fmt.Sprint(err), "\uFFFD"))
			f.invoke(fnReplyFail)
		}
	}()
	l.callbacks.during(func() { err = body(l) })
	return 0
}
