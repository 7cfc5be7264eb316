package roster

// #include <roster.h>
import "C"

import "unsafe"

// Replay replays etcd's write-ahead log, fed file by file in pieces of any size.
//
// It keeps only the membership entries. etcd purges old files; a log that no longer starts at
// entry 1 needs a base, or its events are not judged.
type Replay struct {
	handle *handle
	native *C.roster_replay
}

func (r *Replay) guard() *handle {
	if r == nil {
		return nil
	}
	return r.handle
}

// NewReplay starts a replay under the rules of the etcd that wrote the log. If they are unknown (nil),
// it follows the cluster version in the log, and marks each event that depends on more with a [Doubt].
func NewReplay(rules *Rules) (*Replay, error) {
	goReplay := func(c *C.roster_replay) *Replay { return &Replay{newHandle(unsafe.Pointer(c), nil), c} }
	return get(free, goReplay, func(a *args, out **C.roster_replay) failure {
		if rules == nil {
			return C.roster_replay_new(nil, out)
		}
		return C.roster_replay_new(cRules(a, *rules), out)
	})
}

// Close frees it. Closing again does nothing.
func (r *Replay) Close() error { return r.guard().close() }

// AddSnap gives a whole .snap file as a base. Bases may come in any number and order.
func (r *Replay) AddSnap(name string, data []byte) error {
	return do(r.guard().writing(), func(a *args) failure {
		return C.roster_replay_add_snap(r.native, cStr(a, name), cBytes(a, data))
	})
}

// AddBase gives the cluster as it was once entry index had been applied, as a base.
func (r *Replay) AddBase(cluster *Cluster, index uint64) error {
	return cluster.lend(r.guard().writing(), func(_ *args, cluster *C.roster_cluster) failure {
		return C.roster_replay_add_base(r.native, cluster, C.uint64_t(index))
	})
}

// BeginFile starts the next file. Files come in order of name, and none may be missing between them.
func (r *Replay) BeginFile(name string) error {
	return do(r.guard().writing(), func(a *args) failure {
		return C.roster_replay_begin_file(r.native, cStr(a, name))
	})
}

// Feed reads the next bytes of the current file.
func (r *Replay) Feed(data []byte) error {
	return do(r.guard().writing(), func(a *args) failure {
		return C.roster_replay_feed(r.native, cBytes(a, data))
	})
}

// Write is [Replay.Feed] as an [io.Writer].
func (r *Replay) Write(data []byte) (int, error) {
	if err := r.Feed(data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Finish ends the log. It gives the history and the cluster at the commit index, which is nil if the
// log has a gap that no base closes. The replay can then only be closed.
func (r *Replay) Finish() (History, *Cluster, error) {
	var cluster *C.roster_cluster
	history, err := getJSON[History](r.guard().writing(), func(_ *args, out **C.roster_json) failure {
		return C.roster_replay_finish(r.native, out, &cluster)
	})
	return history, goCluster(cluster), err
}
