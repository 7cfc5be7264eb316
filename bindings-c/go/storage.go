package roster

// Storage is where a replica keeps its records. Test yours with [CheckStorage].
//
// An error or a panic in a method becomes the cause of an [ErrStorage]. A method that calls back
// into its machine gets [ErrReentered]; one that waits for another goroutine to do so deadlocks.
type Storage interface {
	// Load gives every stored record, in any order.
	Load() ([]Record, error)
	// Write stores a batch durably, and either all of it or none. After an error it may be either.
	// It may keep the batch.
	Write(batch []Write) error
}

// Record is one stored value. Wherever etcd's backend has the same record, all three parts equal etcd's.
type Record struct {
	Bucket, Key string
	Value       []byte
}

// Write stores or deletes one record. A batch holds at most one write for each record.
type Write struct {
	Record
	// IsDelete says to delete the record if it exists, instead of storing its value.
	IsDelete bool
}

func putRecord(f *frame, at address, v Record) {
	putText(f, at+toRecordBucket, v.Bucket)
	putText(f, at+toRecordKey, v.Key)
	putBytes(f, at+toRecordValue, v.Value)
}

func getRecord(f *frame, at address) Record {
	return Record{getText[string](f, at+toRecordBucket), getText[string](f, at+toRecordKey), getBytes(f, at+toRecordValue)}
}

func getWrite(f *frame, at address) Write {
	bucket, key := getText[string](f, at+toWriteBucket), getText[string](f, at+toWriteKey)
	return Write{Record{bucket, key, getBytes(f, at+toWriteValue)}, getBool(f, at+toWriteIsDelete)}
}
