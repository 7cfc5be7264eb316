package roster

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

func putEntry(f *frame, at address, v Entry) {
	putEntryKind(f, at+toEntryKind, v.Kind)
	put64(f, at+toEntryTerm, v.Term)
	put64(f, at+toEntryIndex, v.Index)
	putBytes(f, at+toEntryData, v.Data)
}

func getEntry(f *frame, at address) Entry {
	term, index := get64[uint64](f, at+toEntryTerm), get64[uint64](f, at+toEntryIndex)
	return Entry{getEntryKind(f, at+toEntryKind), term, index, getBytes(f, at+toEntryData)}
}

func getProposal(f *frame, at address) Proposal {
	id := get64[RequestID](f, at+toProposalRequestID)
	return Proposal{id, getEntryKind(f, at+toProposalKind), getBytes(f, at+toProposalData)}
}
