package roster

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
	f := begin()
	defer f.end()
	putText(f, f.point(slot(0), sizeofStr), text)
	if out := f.point(slot(1), 8); f.call(fnIDParse) {
		return get64[ID](f, f.result(out)), nil
	}
	return 0, f.err
}

func unixOrNil(at time.Time) *int64 {
	if at.IsZero() {
		return nil
	}
	return new(at.Unix())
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
