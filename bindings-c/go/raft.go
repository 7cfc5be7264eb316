package roster

// #include <roster.h>
import "C"

// Entry is a committed entry of the Raft log.
type Entry struct {
	Kind        EntryKind
	Term, Index uint64
	// Data is the entry's data, as proposed.
	Data []byte
}

// Proposal is a change that passed its checks, ready for the host's Raft.
type Proposal struct {
	// RequestID is the ID under which to ask how it ended.
	RequestID RequestID
	// Kind is the type of entry to propose.
	Kind EntryKind
	// Data is a marshalled ConfChange or ConfChangeV2, or the bytes of a normal entry.
	Data []byte
}

// Entry gives the entry that the proposal becomes at this place in the log.
func (p Proposal) Entry(term, index uint64) Entry { return Entry{p.Kind, term, index, p.Data} }

// Encode gives the change as a marshalled ConfChangeV2.
func (r RaftChange) Encode(dialect Dialect) ([]byte, error) {
	return get(free, owned(goBytes), func(a *args, out **C.roster_bytes) failure {
		change := C.roster_raft_change{transition: transitions.number(a, r.Transition)}
		change.steps.items, change.steps.len = cList(a, r.Steps, func(a *args, step RaftStep) C.roster_raft_step {
			return C.roster_raft_step{action: raftActions.number(a, step.Action), id: C.roster_id(step.ID)}
		})
		return C.roster_raft_change_encode(&change, dialects.number(a, dialect), out)
	})
}

func cEntry(a *args, e Entry) *C.roster_entry {
	return &C.roster_entry{
		kind: entryKinds.number(a, e.Kind), term: C.uint64_t(e.Term), index: C.uint64_t(e.Index), data: cBytes(a, e.Data),
	}
}

func goEntries(c *C.roster_entry_list) []Entry {
	return goList(c.items, c.len, func(c *C.roster_entry) Entry {
		return Entry{entryKinds[c.kind], uint64(c.term), uint64(c.index), goBytes(&c.data)}
	})
}

func goProposal(c *C.roster_proposal) Proposal {
	return Proposal{RequestID(c.request_id), entryKinds[c.kind], goBytes(&c.data)}
}

func goRaftChange(c *C.roster_raft_change) *RaftChange {
	step := func(c *C.roster_raft_step) RaftStep { return RaftStep{raftActions[c.action], MemberID(c.id)} }
	return &RaftChange{transitions[c.transition], goList(c.steps.items, c.steps.len, step)}
}
