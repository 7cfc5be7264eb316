package roster

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
)

// MemoryStorage is a [Storage] that lasts as long as the value does. The zero value is empty and ready.
type MemoryStorage struct {
	lock   sync.Mutex
	values map[place][]byte
}

type place struct{ bucket, key string }

// Load gives every record, in order of bucket and key. It never fails.
func (s *MemoryStorage) Load() ([]Record, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	records := make([]Record, 0, len(s.values))
	for at, value := range s.values {
		records = append(records, Record{at.bucket, at.key, bytes.Clone(value)})
	}
	slices.SortFunc(records, func(a, b Record) int {
		return cmp.Or(cmp.Compare(a.Bucket, b.Bucket), cmp.Compare(a.Key, b.Key))
	})
	return records, nil
}

// Write stores a batch. It never fails.
func (s *MemoryStorage) Write(batch []Write) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.values == nil {
		s.values = map[place][]byte{}
	}
	for _, write := range batch {
		if at := (place{write.Bucket, write.Key}); write.IsDelete {
			delete(s.values, at)
		} else {
			s.values[at] = bytes.Clone(write.Value)
		}
	}
	return nil
}
