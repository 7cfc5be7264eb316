package roster

/*
#include <roster.h>

extern int rosterGoList(void *user_data, roster_reply *reply);
extern int rosterGoReadAt(void *user_data, roster_str path, uint64_t offset, uint8_t *buffer, size_t len,
                          roster_reply *reply);
*/
import "C"

import (
	"fmt"
	"runtime/cgo"
	"unsafe"
)

// IsEtcdFile tells whether a file that starts with these bytes is for [ReadFiles]. The first 64 are enough.
func IsEtcdFile(leading []byte) (bool, error) {
	return get(free, goBool, func(a *args, out *C.bool) failure {
		return C.roster_inspect_is_etcd_file(cBytes(a, leading), out)
	})
}

// ReadFiles reads what a member's files say about its cluster, touching only the pages that it needs.
//
// They are a snapshot, a db, a .snap file or a WAL file; or a data directory, its member, or the
// wal or snap in that. source names them in the evidence and in errors.
func ReadFiles(source string, files Files) (Evidence, error) {
	lent := &lentFiles{files: files}
	evidence, err := getJSON[Evidence](free, func(a *args, out **C.roster_json) failure {
		defer lent.close()
		return C.roster_inspect_read_files(cStr(a, source), lent.open(a), out)
	})
	lent.callbacks.explain(err)
	return evidence, err
}

// ReadHistory replays the WAL among these files, from the oldest base that they hold. The rules,
// which may be nil, and the results are those of [NewReplay] and [Replay.Finish].
func ReadHistory(source string, files Files, rules *Rules) (History, *Cluster, error) {
	lent := &lentFiles{files: files}
	var cluster *C.roster_cluster
	history, err := getJSON[History](free, func(a *args, out **C.roster_json) failure {
		defer lent.close()
		var known *C.roster_rules
		if rules != nil {
			known = cRules(a, *rules)
		}
		return C.roster_inspect_read_history(cStr(a, source), lent.open(a), known, out, &cluster)
	})
	lent.callbacks.explain(err)
	return history, goCluster(cluster), err
}

// lentFiles presents Files to C for one call.
type lentFiles struct {
	files     Files
	callbacks callbacks
	self      cgo.Handle
}

// open gives NULL if the files are nil.
func (l *lentFiles) open(a *args) *C.roster_files {
	if l.self = cgo.NewHandle(l); l.files == nil {
		return nil
	}
	self := unsafe.Pointer(pinned(a, l.self))
	return &C.roster_files{self, (*[0]byte)(C.rosterGoList), (*[0]byte)(C.rosterGoReadAt), nil}
}

func (l *lentFiles) close() { l.self.Delete() }

//export rosterGoList
func rosterGoList(userData unsafe.Pointer, reply *C.roster_reply) C.int {
	l := (*cgo.Handle)(userData).Value().(*lentFiles)
	return l.callbacks.run(reply, func(a *args) error {
		files, err := l.files.List()
		if err != nil {
			return err
		}
		for _, file := range files {
			if file.Length < 0 {
				return fmt.Errorf("%q has a length of %d", file.Path, file.Length)
			}
			C.roster_reply_file(reply, cStr(a, file.Path), C.uint64_t(file.Length))
		}
		return nil
	})
}

//export rosterGoReadAt
func rosterGoReadAt(
	userData unsafe.Pointer, path C.roster_str, offset C.uint64_t, buffer *C.uint8_t, n C.size_t, reply *C.roster_reply,
) C.int {
	l := (*cgo.Handle)(userData).Value().(*lentFiles)
	return l.callbacks.run(reply, func(*args) error {
		return l.files.ReadAt(goStr(&path), int64(offset), view((*byte)(buffer), n))
	})
}
