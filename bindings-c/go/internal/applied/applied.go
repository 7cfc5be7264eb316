// Package applied is the record of the applied index, by which this module's stores know a stale write.
package applied

import (
	"encoding/binary"
	"fmt"
)

// Where the record is.
const Bucket, Key = "meta", "consistent_index"

// An Index is the record's value, which is big-endian and so sorts as its number does. It is empty if there is none.
type Index string

func (i Index) String() string {
	if len(i) != 8 {
		return "none"
	}
	return fmt.Sprint(binary.BigEndian.Uint64([]byte(i)))
}

// Refuses says why a store at this index refuses a batch that would set it to next, or is empty if it does not.
func (i Index) Refuses(next Index) string {
	if i == "" || next > i {
		return ""
	}
	return fmt.Sprintf("the store has another writer: its applied index is %s, and this batch is of index %s", i, next)
}
