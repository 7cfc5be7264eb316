package roster

// Machine is one replica of the membership: a cluster, its place in the Raft log, and its storage.
//
// The host's loop is:
//
//  1. [Machine.Propose] a change, and hand the bytes to Raft.
//  2. [Machine.Apply] every committed entry, in order. A host with a transaction of its own calls
//     [Machine.Prepare], stores the batch, and calls [Machine.Commit].
//  3. Do what the [Outcome] says.
//  4. On the leader, propose any [Cluster.DueChange].
//
// After a restart, seed Raft with [Cluster.Configuration] and not with that of the last
// snapshot: entries that were applied before are not handed to Raft again.
type Machine struct {
	native  object
	cluster *Cluster
}

// Open opens the replica in storage, or an empty one if there is none. It writes nothing.
//
// It fails if the storage is another member's or cluster's, or if this binary must not run on it.
func Open(settings Settings, storage Storage) (*Machine, error) {
	f := begin()
	defer f.end()
	putSettings(f, f.point(slot(0), sizeofSettings), settings)
	kept := f.keepStorage(slot(1), storage)
	if out := f.point(slot(2), 8); f.call(fnMachineOpen) {
		return adoptMachineWith(f, f.result(out), kept), f.err
	}
	kept.end()
	return nil, f.err
}

// Close frees the machine, once calls in progress have ended. It leaves the storage open.
// Closing again does nothing.
func (m *Machine) Close() error { return m.object().handle.close() }

// Cluster gives a live, read-only view of the membership, which lasts as long as the machine. For one
// to change, or for several answers about one state while others apply entries, take a [Cluster.Copy].
func (m *Machine) Cluster() *Cluster { return valueOr(m, Machine{}).cluster }

func (m *Machine) object() object { return valueOr(m, Machine{}).native }

func adoptMachine(f *frame, at address) *Machine { return adoptMachineWith(f, at, nil) }

func adoptMachineWith(f *frame, at address, storage *loan) *Machine {
	native := newObject(resource{f.library, getSize[address](f, at), storage}, f.ownCallbacks())
	inner := beginIn(f.library)
	defer inner.end()
	putSize(inner, slot(0), native.pointer)
	view := object{native.handle, inner.invoke(fnMachineCluster)}
	return &Machine{native, &Cluster{native: view, isView: true}}
}
