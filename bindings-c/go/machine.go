package roster

// #include <roster.h>
import "C"

import "unsafe"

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
	handle  *handle
	native  *C.roster_machine
	cluster *Cluster
}

func (m *Machine) guard() *handle {
	if m == nil {
		return nil
	}
	return m.handle
}

func (b *bridge) goMachine(c *C.roster_machine) *Machine {
	h := newHandle(unsafe.Pointer(c), b)
	return &Machine{h, c, &Cluster{handle: h, native: C.roster_machine_cluster(c), isView: true}}
}

// Open opens the replica in storage, or an empty one if there is none. It writes nothing.
//
// It fails if the storage is another member's or cluster's, or if this binary must not run on it.
func Open(settings Settings, storage Storage) (*Machine, error) {
	b := newBridge(storage, new(callbacks))
	machine, err := get(free, b.goMachine, func(a *args, out **C.roster_machine) failure {
		return C.roster_machine_open(cSettings(a, settings), b.native, out)
	})
	if err != nil {
		b.callbacks.explain(err)
		b.close()
	}
	return machine, err
}

// MachineFromRecords opens a replica that has no storage, for a host that loads and writes the records itself.
func MachineFromRecords(settings Settings, records []Record) (*Machine, error) {
	return get(free, newBridge(nil, new(callbacks)).goMachine, func(a *args, out **C.roster_machine) failure {
		return C.roster_machine_from_records(cSettings(a, settings), cRecords(a, records), out)
	})
}

// Close frees the machine, once calls in progress have ended. It leaves the storage open.
// Closing again does nothing.
func (m *Machine) Close() error { return m.guard().close() }

// Cluster gives a live, read-only view of the membership, which lasts as long as the machine. For one
// to change, or for several answers about one state while others apply entries, take a [Cluster.Copy].
func (m *Machine) Cluster() *Cluster {
	if m == nil {
		return nil
	}
	return m.cluster
}

// Settings gives the settings that it was opened with.
func (m *Machine) Settings() (Settings, error) {
	return get(m.guard().reading(), owned(goSettings), func(_ *args, out **C.roster_settings) failure {
		return C.roster_machine_settings(m.native, out)
	})
}

// AppliedIndex gives the index of the last entry that was ours. The host's own applied index may be higher.
func (m *Machine) AppliedIndex() (uint64, error) {
	return get(m.guard().reading(), goUint, func(_ *args, out *C.uint64_t) failure {
		return C.roster_machine_applied_index(m.native, out)
	})
}

// AppliedTerm gives the term of that entry.
func (m *Machine) AppliedTerm() (uint64, error) {
	return get(m.guard().reading(), goUint, func(_ *args, out *C.uint64_t) failure {
		return C.roster_machine_applied_term(m.native, out)
	})
}

// Recovered gives the whole state as one outcome, for the host to act on after opening.
func (m *Machine) Recovered() (Outcome, error) {
	return get(m.guard().reading(), owned(goOutcome), func(_ *args, out **C.roster_outcome) failure {
		return C.roster_machine_recovered(m.native, out)
	})
}

// Propose checks a change and encodes it for Raft. Neither state nor storage changes.
// The request ID must not be zero, and this member must never have used it before.
func (m *Machine) Propose(change Change, observations Observations, id RequestID) (Proposal, error) {
	return get(m.guard().writing(), owned(goProposal), func(a *args, out **C.roster_proposal) failure {
		return C.roster_machine_propose(m.native, new(cChange(a, change)), cObservations(a, observations), C.roster_id(id), out)
	})
}

// Appended tells where this member's Raft, as leader, put a proposal, so that it can be known to be
// lost. Call it before applying more entries, or not at all.
func (m *Machine) Appended(id RequestID, term, index uint64) error {
	return do(m.guard().writing(), func(*args) failure {
		return C.roster_machine_appended(m.native, C.roster_id(id), C.uint64_t(term), C.uint64_t(index))
	})
}

// Fate tells how a proposal of this machine ended. The last 1024 are remembered.
func (m *Machine) Fate(id RequestID) (Fate, error) {
	return get(m.guard().reading(), owned(goFate), func(_ *args, out **C.roster_fate) failure {
		return C.roster_machine_fate(m.native, C.roster_id(id), out)
	})
}

// Validate tells whether the entry would take effect if it were the next one committed.
func (m *Machine) Validate(entry Entry) error {
	return do(m.guard().reading(), func(a *args) failure {
		return C.roster_machine_validate(m.native, cEntry(a, entry))
	})
}

// Apply applies a committed entry through the machine's storage. An entry that fails validation is
// a rejected outcome, and not an error. After [ErrStorage], call [Machine.Reload] and apply it again.
func (m *Machine) Apply(entry Entry) (Outcome, error) {
	return get(m.guard().writing(), owned(goOutcome), func(a *args, out **C.roster_outcome) failure {
		return C.roster_machine_apply(m.native, cEntry(a, entry), out)
	})
}

// NeedsReload tells whether a write or a reload has failed since the last good reload. If so, every change is refused.
func (m *Machine) NeedsReload() (bool, error) {
	return get(m.guard().reading(), goBool, func(_ *args, out *C.bool) failure {
		return C.roster_machine_needs_reload(m.native, out)
	})
}

// Reload reads the state from storage again. If a failed write landed after all, this gives its outcome.
func (m *Machine) Reload() (Outcome, error) {
	return get(m.guard().writing(), owned(goOutcome), func(_ *args, out **C.roster_outcome) failure {
		return C.roster_machine_reload(m.native, out)
	})
}

// ReloadFromRecords is like [Machine.Reload], for a host that has loaded the records itself.
func (m *Machine) ReloadFromRecords(records []Record) (Outcome, error) {
	return get(m.guard().writing(), owned(goOutcome), func(a *args, out **C.roster_outcome) failure {
		return C.roster_machine_reload_from_records(m.native, cRecords(a, records), out)
	})
}

// Snapshot gives the replicated state, to go inside the host's Raft snapshot.
func (m *Machine) Snapshot() ([]byte, error) {
	return get(m.guard().reading(), owned(goBytes), func(_ *args, out **C.roster_bytes) failure {
		return C.roster_machine_snapshot(m.native, out)
	})
}

// Restore adopts a snapshot through the machine's storage. An older one, or another cluster's, is refused.
func (m *Machine) Restore(snapshot []byte) (Outcome, error) {
	return get(m.guard().writing(), owned(goOutcome), func(a *args, out **C.roster_outcome) failure {
		return C.roster_machine_restore(m.native, cBytes(a, snapshot), out)
	})
}

// ForceNewCluster gives the entries that make the local member the only one, like etcd's --force-new-cluster.
//
// It loses whatever only the others had. With Raft stopped and all committed entries applied, drop
// the rest of the log, append these from nextIndex, and mark them committed.
func (m *Machine) ForceNewCluster(term, nextIndex uint64) ([]Entry, error) {
	return get(m.guard().reading(), owned(goEntries), func(_ *args, out **C.roster_entry_list) failure {
		return C.roster_machine_force_new_cluster(m.native, C.uint64_t(term), C.uint64_t(nextIndex), out)
	})
}

// Push makes storage hold exactly this replica's state, in one batch. Records that aren't ours stay.
func (m *Machine) Push(storage Storage) error {
	return do(m.guard().writing(), func(*args) failure {
		b := newBridge(storage, m.handle.callbacks)
		defer b.close()
		return C.roster_machine_push(m.native, b.native)
	})
}

// WritesOver gives the batch that [Machine.Push] would write to a store with these records.
func (m *Machine) WritesOver(records []Record) ([]Write, error) {
	return get(m.guard().reading(), owned(goWrites), func(a *args, out **C.roster_write_list) failure {
		return C.roster_machine_writes_over(m.native, cRecords(a, records), out)
	})
}

// StorageVersion gives the version of the format of this member's own data, if it has one.
func (m *Machine) StorageVersion() (Version, error) {
	return get(m.guard().reading(), owned(goVersion), func(_ *args, out **C.roster_str) failure {
		return C.roster_machine_storage_version(m.native, out)
	})
}

func cSettings(a *args, s Settings) *C.roster_settings {
	return &C.roster_settings{
		rules:      *cRules(a, s.Rules),
		dialect:    dialects.number(a, s.Dialect),
		local_id:   C.roster_id(s.LocalID),
		cluster_id: C.roster_id(s.ClusterID),
	}
}

func goSettings(c *C.roster_settings) Settings {
	return Settings{goRules(&c.rules), dialects[c.dialect], MemberID(c.local_id), ClusterID(c.cluster_id)}
}
