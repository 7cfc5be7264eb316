package roster

// #include <roster.h>
import "C"

import "unsafe"

// Prepared is a batch to store, and the outcome that holds once it is stored and committed.
// Closing it unwritten is harmless.
type Prepared struct {
	handle *handle
	native *C.roster_prepared
}

func (p *Prepared) guard() *handle {
	if p == nil {
		return nil
	}
	return p.handle
}

// goPrepared shares the machine's callbacks, so that storage which closes what it is writing cannot deadlock.
func (m *Machine) goPrepared(c *C.roster_prepared) *Prepared {
	if c == nil {
		return nil
	}
	return &Prepared{newHandle(unsafe.Pointer(c), newBridge(nil, m.handle.callbacks)), c}
}

// Close frees it. Closing again does nothing.
func (p *Prepared) Close() error { return p.guard().close() }

// Batch gives the writes to store atomically. If there are none, storage need not be touched.
func (p *Prepared) Batch() ([]Write, error) {
	return get(p.guard().reading(), owned(goWrites), func(_ *args, out **C.roster_write_list) failure {
		return C.roster_prepared_batch(p.native, out)
	})
}

// Outcome gives what committing it will.
func (p *Prepared) Outcome() (Outcome, error) {
	return get(p.guard().reading(), owned(goOutcome), func(_ *args, out **C.roster_outcome) failure {
		return C.roster_prepared_outcome(p.native, out)
	})
}

// StorageVersion gives the version that it moves to, if it is from [Machine.PrepareStorageVersion].
func (p *Prepared) StorageVersion() (Version, error) {
	return get(p.guard().reading(), owned(goVersion), func(_ *args, out **C.roster_str) failure {
		return C.roster_prepared_storage_version(p.native, out)
	})
}

// Prepare works out what a committed entry does, and changes nothing.
func (m *Machine) Prepare(entry Entry) (*Prepared, error) {
	return get(m.guard().reading(), m.goPrepared, func(a *args, out **C.roster_prepared) failure {
		return C.roster_machine_prepare(m.native, cEntry(a, entry), out)
	})
}

// PrepareRestore works out how to adopt a snapshot, and changes nothing.
func (m *Machine) PrepareRestore(snapshot []byte) (*Prepared, error) {
	return get(m.guard().reading(), m.goPrepared, func(a *args, out **C.roster_prepared) failure {
		return C.roster_machine_prepare_restore(m.native, cBytes(a, snapshot), out)
	})
}

// PrepareStorageVersion works out the next step of the storage version, or gives nil if none is due.
// The host migrates its own data in the same transaction. logNeeds may be empty.
func (m *Machine) PrepareStorageVersion(logNeeds Version) (*Prepared, error) {
	return get(m.guard().reading(), m.goPrepared, func(a *args, out **C.roster_prepared) failure {
		return C.roster_machine_prepare_storage_version(m.native, cOptional(a, logNeeds), out)
	})
}

// CheckPrepared tells whether [Machine.Commit] would accept p. If you have kept it while other
// things happened, ask before you write its batch.
func (m *Machine) CheckPrepared(p *Prepared) error {
	return m.withPrepared(p, func(*args) failure { return C.roster_machine_check_prepared(m.native, p.native) })
}

// Commit adopts a prepared change, once its batch is in storage.
func (m *Machine) Commit(p *Prepared) (Outcome, error) {
	var outcome *C.roster_outcome
	err := m.withPrepared(p, func(*args) failure { return C.roster_machine_commit(m.native, p.native, &outcome) })
	return owned(goOutcome)(outcome), err
}

// Persist writes a prepared change through the machine's storage, and commits it.
func (m *Machine) Persist(p *Prepared) (Outcome, error) {
	var outcome *C.roster_outcome
	err := m.withPrepared(p, func(*args) failure { return C.roster_machine_persist(m.native, p.native, &outcome) })
	return owned(goOutcome)(outcome), err
}

// WriteFailed reports that the host's own write of a batch failed, and so may or may not have landed.
// The machine refuses every change until it is reloaded.
func (m *Machine) WriteFailed(p *Prepared) error {
	return m.withPrepared(p, func(*args) failure { return C.roster_machine_write_failed(m.native, p.native) })
}

// withPrepared holds both handles, the machine's first.
func (m *Machine) withPrepared(p *Prepared, call func(*args) failure) error {
	return with(m.guard().writing(), func() error { return do(p.guard().reading(), call) })
}
