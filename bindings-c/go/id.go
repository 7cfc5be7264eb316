package roster

// #include <roster.h>
import "C"

import (
	"strconv"
	"time"
)

// MemberID identifies a member for life: once removed, it is never accepted again. Zero is not an ID.
//
// As text and in JSON, IDs are in hex, as etcd prints them.
type MemberID uint64

// ClusterID identifies a cluster. It is fixed when the cluster is founded.
type ClusterID uint64

// RequestID identifies a proposal, so that its proposer can learn how it ended. Zero is not an ID.
type RequestID uint64

// ParseID reads an ID in hex.
func ParseID[ID MemberID | ClusterID | RequestID](text string) (ID, error) {
	return get(free, goID[ID], func(a *args, out *C.roster_id) failure { return C.roster_id_parse(cStr(a, text), out) })
}

// DeriveMemberID gives the ID that etcd gives a member with these peer URLs, which must be in etcd's spelling.
//
// A founder is hashed with the cluster token and the zero time; a member added later with an empty
// token and the time of the request.
func DeriveMemberID(peerURLs []string, token string, at time.Time) (MemberID, error) {
	var seconds *C.int64_t
	if !at.IsZero() {
		seconds = new(C.int64_t(at.Unix()))
	}
	return get(free, goID[MemberID], func(a *args, out *C.roster_id) failure {
		return C.roster_member_id_derive(cStrs(a, peerURLs), cStr(a, token), seconds, out)
	})
}

// DeriveClusterID gives the ID that etcd gives a cluster with these founders.
func DeriveClusterID(founders ...MemberID) (ClusterID, error) {
	return get(free, goID[ClusterID], func(a *args, out *C.roster_id) failure {
		return C.roster_cluster_id_derive(cIDs(a, founders), out)
	})
}

func (id MemberID) String() string  { return strconv.FormatUint(uint64(id), 16) }
func (id ClusterID) String() string { return MemberID(id).String() }
func (id RequestID) String() string { return MemberID(id).String() }

// MarshalText implements [encoding.TextMarshaler].
func (id MemberID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// MarshalText implements [encoding.TextMarshaler].
func (id ClusterID) MarshalText() ([]byte, error) { return MemberID(id).MarshalText() }

// MarshalText implements [encoding.TextMarshaler].
func (id RequestID) MarshalText() ([]byte, error) { return MemberID(id).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *MemberID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID[MemberID](string(text))
	return err
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ClusterID) UnmarshalText(text []byte) error { return (*MemberID)(id).UnmarshalText(text) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *RequestID) UnmarshalText(text []byte) error { return (*MemberID)(id).UnmarshalText(text) }
