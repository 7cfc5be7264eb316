package roster

// #include <roster.h>
import "C"

// Conversions of plain values. A cX function makes the C form, and a goX function copies from it.

// enum lists the C number of each value.
type enum[T ~string] map[C.uint32_t]T

var (
	dialects   = enum[Dialect]{C.ROSTER_DIALECT_ETCD: DialectEtcd, C.ROSTER_DIALECT_RAFT_RS: DialectRaftRs}
	rulesKinds = enum[RulesKind]{C.ROSTER_RULES_ETCD: RulesKindEtcd, C.ROSTER_RULES_SERVICE: RulesKindService}
	entryKinds = enum[EntryKind]{
		C.ROSTER_ENTRY_NORMAL:         EntryKindNormal,
		C.ROSTER_ENTRY_CONF_CHANGE:    EntryKindConfChange,
		C.ROSTER_ENTRY_CONF_CHANGE_V2: EntryKindConfChangeV2,
		C.ROSTER_ENTRY_FOREIGN:        EntryKindForeign,
	}
	transitions = enum[Transition]{
		C.ROSTER_TRANSITION_SIMPLE:      TransitionSimple,
		C.ROSTER_TRANSITION_ENTER_JOINT: TransitionEnterJoint,
		C.ROSTER_TRANSITION_LEAVE_JOINT: TransitionLeaveJoint,
	}
	raftActions = enum[RaftAction]{
		C.ROSTER_RAFT_ADD_VOTER:   RaftActionAddVoter,
		C.ROSTER_RAFT_ADD_LEARNER: RaftActionAddLearner,
		C.ROSTER_RAFT_REMOVE:      RaftActionRemove,
	}
	statuses = enum[Status]{
		C.ROSTER_STATUS_APPLIED:  StatusApplied,
		C.ROSTER_STATUS_REJECTED: StatusRejected,
		C.ROSTER_STATUS_REPLAYED: StatusReplayed,
		C.ROSTER_STATUS_IGNORED:  StatusIgnored,
		C.ROSTER_STATUS_RESTORED: StatusRestored,
	}
)

func (e enum[T]) number(a *args, value T) C.uint32_t {
	for number, known := range e {
		if known == value {
			return number
		}
	}
	a.err = invalid("%q is not a %T", value, value)
	return 0
}

func goBool(c C.bool) bool                 { return bool(c) }
func goUint(c C.uint64_t) uint64           { return uint64(c) }
func goID[ID ~uint64](c C.roster_id) ID    { return ID(c) }
func goVersion(c *C.roster_str) Version    { return Version(goStr(c)) }
func goStrs(c *C.roster_str_list) []string { return goList(c.items, c.len, goStr) }

func goIDs(c *C.roster_id_list) []MemberID {
	return goList(c.items, c.len, func(id *C.roster_id) MemberID { return MemberID(*id) })
}

func cStrs(a *args, texts []string) (c C.roster_str_list) {
	c.items, c.len = cList(a, texts, cStr)
	return c
}

func cIDs(a *args, ids []MemberID) (c C.roster_id_list) {
	c.items, c.len = cList(a, ids, func(_ *args, id MemberID) C.roster_id { return C.roster_id(id) })
	return c
}

// cOptional makes empty text absent.
func cOptional[S ~string](a *args, text S) C.roster_str {
	if text == "" {
		return C.roster_str{}
	}
	return cStr(a, text)
}

func cPairs[V any](a *args, values map[string]V, convert func(*args, V) C.roster_str) (c C.roster_pair_list) {
	pairs := make([]C.roster_pair, 0, len(values))
	for key, value := range values {
		pairs = append(pairs, C.roster_pair{cStr(a, key), convert(a, value)})
	}
	c.items, c.len = cList(a, pairs, func(_ *args, pair C.roster_pair) C.roster_pair { return pair })
	return c
}

func goPairs(c *C.roster_pair_list) map[string]string {
	if c.len == 0 {
		return nil
	}
	values := make(map[string]string, c.len)
	for _, pair := range view(c.items, c.len) {
		values[goStr(&pair.key)] = goStr(&pair.value)
	}
	return values
}

func cMember(a *args, m Member) C.roster_member {
	return C.roster_member{
		id:          C.roster_id(m.ID),
		name:        cStr(a, m.Name),
		peer_urls:   cStrs(a, m.PeerURLs),
		client_urls: cStrs(a, m.ClientURLs),
		is_learner:  C.bool(m.IsLearner),
		labels:      cPairs(a, m.Labels, cStr),
	}
}

func goMember(c *C.roster_member) Member {
	return Member{
		MemberID(c.id), goStr(&c.name), goStrs(&c.peer_urls), goStrs(&c.client_urls), bool(c.is_learner), goPairs(&c.labels),
	}
}

func goMembers(c *C.roster_member_list) []Member { return goList(c.items, c.len, goMember) }

func cChange(a *args, change Change) (c C.roster_change) {
	switch change := change.(type) {
	case ChangeAdd:
		c.kind, c.member = C.ROSTER_CHANGE_ADD, pinned(a, cMember(a, change.Member))
	case ChangePromote:
		c.kind, c.id = C.ROSTER_CHANGE_PROMOTE, C.roster_id(change.ID)
	case ChangeDemote:
		c.kind, c.id = C.ROSTER_CHANGE_DEMOTE, C.roster_id(change.ID)
	case ChangeRemove:
		c.kind, c.id = C.ROSTER_CHANGE_REMOVE, C.roster_id(change.ID)
	case ChangeUpdatePeerURLs:
		c.kind, c.id, c.peer_urls = C.ROSTER_CHANGE_UPDATE_PEER_URLS, C.roster_id(change.ID), cStrs(a, change.PeerURLs)
	case ChangeUpdateAttributes:
		c.kind, c.id = C.ROSTER_CHANGE_UPDATE_ATTRIBUTES, C.roster_id(change.ID)
		c.name, c.client_urls = cStr(a, change.Name), cStrs(a, change.ClientURLs)
	case ChangeSetLabels:
		c.kind, c.id, c.labels = C.ROSTER_CHANGE_SET_LABELS, C.roster_id(change.ID), cPairs(a, change.Labels, cStr)
	case ChangeEnterJoint:
		c.kind = C.ROSTER_CHANGE_ENTER_JOINT
		// Far past the library's limit, which it will report; this only ends a cycle.
		if a.joints++; a.joints < 100 {
			c.changes.items, c.changes.len = cList(a, change.Changes, cChange)
		}
	case ChangeLeaveJoint:
		c.kind = C.ROSTER_CHANGE_LEAVE_JOINT
	case ChangeSetLearnerLimit:
		c.kind, c.limit = C.ROSTER_CHANGE_SET_LEARNER_LIMIT, C.uint32_t(change.Limit)
	case ChangeSetVersion:
		c.kind, c.version = C.ROSTER_CHANGE_SET_VERSION, cStr(a, change.Version)
	case ChangeEnableDowngrade:
		c.kind, c.version = C.ROSTER_CHANGE_ENABLE_DOWNGRADE, cStr(a, change.Target)
	case ChangeCancelDowngrade:
		c.kind = C.ROSTER_CHANGE_CANCEL_DOWNGRADE
	default:
		a.err = invalid("%T is not a change: pass one of the Change types by value", change)
	}
	return c
}

func goChange(c *C.roster_change) Change {
	switch id := MemberID(c.id); c.kind {
	case C.ROSTER_CHANGE_ADD:
		return ChangeAdd{goMember(c.member)}
	case C.ROSTER_CHANGE_PROMOTE:
		return ChangePromote{id}
	case C.ROSTER_CHANGE_DEMOTE:
		return ChangeDemote{id}
	case C.ROSTER_CHANGE_REMOVE:
		return ChangeRemove{id}
	case C.ROSTER_CHANGE_UPDATE_PEER_URLS:
		return ChangeUpdatePeerURLs{id, goStrs(&c.peer_urls)}
	case C.ROSTER_CHANGE_UPDATE_ATTRIBUTES:
		return ChangeUpdateAttributes{id, goStr(&c.name), goStrs(&c.client_urls)}
	case C.ROSTER_CHANGE_SET_LABELS:
		return ChangeSetLabels{id, goPairs(&c.labels)}
	case C.ROSTER_CHANGE_ENTER_JOINT:
		return ChangeEnterJoint{goList(c.changes.items, c.changes.len, goChange)}
	case C.ROSTER_CHANGE_LEAVE_JOINT:
		return ChangeLeaveJoint{}
	case C.ROSTER_CHANGE_SET_LEARNER_LIMIT:
		return ChangeSetLearnerLimit{uint32(c.limit)}
	case C.ROSTER_CHANGE_SET_VERSION:
		return ChangeSetVersion{goVersion(&c.version)}
	case C.ROSTER_CHANGE_ENABLE_DOWNGRADE:
		return ChangeEnableDowngrade{goVersion(&c.version)}
	case C.ROSTER_CHANGE_CANCEL_DOWNGRADE:
		return ChangeCancelDowngrade{}
	}
	return nil
}

func goPeers(c *C.roster_peer_list) []Peer {
	return goList(c.items, c.len, func(c *C.roster_peer) Peer { return Peer{MemberID(c.id), goStrs(&c.peer_urls)} })
}

// Literals without keys stop compiling when the schema gains a field, so none is dropped unnoticed.
func goOutcome(c *C.roster_outcome) Outcome {
	outcome := Outcome{
		uint64(c.index), statuses[c.status], nil, RequestID(c.request_id), nil, nil,
		goPeers(&c.added_peers), goPeers(&c.updated_peers), goIDs(&c.removed_peers),
		bool(c.hand_over), bool(c.removed_self), goVersion(&c.version), bool(c.binary_too_old), bool(c.needs_snapshot),
	}
	if c.change != nil {
		outcome.Change = goChange(c.change)
	}
	if c.rejection != nil {
		outcome.Rejection = goError(c.rejection)
	}
	if c.raft_change != nil {
		outcome.RaftChange = goRaftChange(c.raft_change)
	}
	return outcome
}

func goFate(c *C.roster_fate) Fate {
	switch c.kind {
	case C.ROSTER_FATE_PENDING:
		return FatePending{}
	case C.ROSTER_FATE_APPLIED:
		return FateApplied{uint64(c.index)}
	case C.ROSTER_FATE_REJECTED:
		return FateRejected{uint64(c.index), goError(c.error)}
	case C.ROSTER_FATE_LOST:
		return FateLost{}
	}
	return FateUnknown{}
}
