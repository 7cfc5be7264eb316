// Command server is etcd 3.7, with etcd's own flags.
package main

import (
	"log"
	"os"
	"strconv"

	"go.etcd.io/etcd/server/v3/etcdmain"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

func main() {
	// etcd has no flag for this, and its 64 MB segments are too large for a fixture.
	if text, ok := os.LookupEnv("WAL_SEGMENT_BYTES"); ok {
		size, err := strconv.ParseInt(text, 10, 64)
		if err != nil || size <= 0 {
			log.Fatalf("WAL_SEGMENT_BYTES must be a positive integer, not %q", text)
		}
		wal.SegmentSizeBytes = size
	}
	etcdmain.Main(os.Args)
}
