package roster

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"raft-roster/roster/internal/applied"
)

// MemoryStorage is a [Storage] that lasts as long as the value does. The zero value is empty and ready.
type MemoryStorage struct {
	lock   sync.Mutex
	values map[place]*[]byte
	index  applied.Index
	// isFresh says that nothing was written since the last load. A push follows a load, and may lower the index.
	isFresh bool
}

type place struct{ bucket, key string }

// Load gives every record, in order of bucket and key. It never fails.
func (s *MemoryStorage) Load() ([]Record, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.isFresh = true
	records := make([]Record, 0, len(s.values))
	for at, value := range s.values {
		records = append(records, Record{at.bucket, at.key, bytes.Clone(*value)})
	}
	slices.SortFunc(records, func(a, b Record) int {
		return cmp.Or(cmp.Compare(a.Bucket, b.Bucket), cmp.Compare(a.Key, b.Key))
	})
	return records, nil
}

// Write stores a batch. It refuses one that would not advance the applied index, as a second machine's would
// not, with [ErrStalePrepared].
func (s *MemoryStorage) Write(batch []Write) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	index := s.index
	for i := range batch {
		if write := &batch[i]; write.Key == applied.Key && write.Bucket == applied.Bucket {
			if index = applied.Index(write.Value); write.IsDelete {
				index = ""
			}
			if reason := s.index.Refuses(index); reason != "" && !s.isFresh {
				return &Error{Code: ErrStalePrepared, Message: reason, Fields: map[string]any{}}
			}
		}
	}
	s.index, s.isFresh = index, false
	if s.values == nil {
		s.values = map[place]*[]byte{}
	}
	for i := range batch {
		write := &batch[i]
		if at := (place{write.Bucket, write.Key}); write.IsDelete {
			delete(s.values, at)
		} else if value := s.values[at]; value != nil {
			*value = append((*value)[:0], write.Value...)
		} else {
			s.values[at] = new(bytes.Clone(write.Value))
		}
	}
	return nil
}
