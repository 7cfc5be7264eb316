// Package loopback has what the tests need to run real etcd on this machine.
package loopback

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// How long anything may take on a machine that is busy with much else.
const patience = 3 * time.Minute

// Binaries is the directory with 3.6/etcd and the other lines.
func Binaries(t *testing.T) string {
	_, file, _, _ := runtime.Caller(0)
	directory := filepath.Join(file, "../../../../../../target/etcd")
	if _, err := os.Stat(directory); err != nil {
		t.Fatalf("run `make etcd-servers` first: %v", err)
	}
	return directory
}

// Address claims a host and port until the test ends. Holding the same UDP port keeps other tests off it, even while
// its etcd is stopped.
func Address(t *testing.T) string {
	for {
		// Outgoing connections take their ports from above this range.
		address := fmt.Sprintf("127.0.0.1:%d", 20000+rand.N(12000))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if probe, err := net.Listen("tcp", address); err == nil {
			probe.Close()
			return address
		}
	}
}

// Eventually repeats an attempt until it succeeds, and otherwise fails the test with its last error.
func Eventually(t *testing.T, attempt func() error) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(time.Second / 4) {
		err := attempt()
		if err == nil {
			return
		}
		if time.Since(began) > patience {
			t.Fatal(err)
		}
	}
}
