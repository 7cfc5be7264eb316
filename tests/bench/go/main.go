// Command go is the Go worker of the benchmarks: etcd's side of every row, and ours through the binding.
//
// Usage: go WORK MEMBERS SIZE DIRECTORY
//
// SIZE is the number of removed IDs or, for write-wal, of MiB. It prints the nanoseconds of one
// operation and its peak memory in KiB.
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	run         = 500 * time.Millisecond
	token       = "etcd-cluster"
	newcomerURL = "http://10.0.1.1:2380"
)

type task struct {
	members, size int
	dir           string
}

var works = map[string]func(task) float64{
	"validate":      validate,
	"cycle":         cycle,
	"guard":         guard,
	"bootstrap":     bootstrap,
	"bolt-cycle":    boltCycle,
	"binding-cycle": bindingCycle,
	"write-backend": writeBackend,
	"backend":       readBackend,
	"write-wal":     writeWAL,
	"wal":           readWAL,
}

func main() {
	if len(os.Args) != 5 || works[os.Args[1]] == nil {
		log.Fatal("usage: go WORK MEMBERS SIZE DIRECTORY")
	}
	runtime.LockOSThread()
	ns := works[os.Args[1]](task{must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3])), os.Args[4]})
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))
	fmt.Printf("%f %s\n", ns, peak[1])
}

func (t task) initialCluster() string {
	var pairs []string
	for n := range t.members {
		pairs = append(pairs, fmt.Sprintf("infra%d=http://10.0.0.%d:2380", n, n))
	}
	return strings.Join(pairs, ",")
}

func clientURLs(n int) []string { return []string{fmt.Sprintf("http://10.0.0.%d:2379", n)} }

// nthID is spread over all 64 bits, like the hashes that etcd uses.
func nthID(n int) uint64 { return uint64(n) * 0x9e3779b97f4a7c15 }

// timed counts this thread's processor time, so neither other programs nor Go's background collector add to it.
func timed(work func()) time.Duration {
	var start, end unix.Timespec
	check(unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &start))
	work()
	check(unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &end))
	return time.Duration(end.Nano() - start.Nano())
}

// measure gives nanoseconds for each operation, over enough batches of this size to fill a run.
func measure(size int, batch func() time.Duration) float64 {
	spent, count := time.Duration(0), 0
	for spent < run {
		spent += batch()
		count += size
	}
	return float64(spent) / float64(count)
}

func repeat(work func()) float64 {
	const batch = 1000
	return measure(batch, func() time.Duration {
		return timed(func() {
			for range batch {
				work()
			}
		})
	})
}

func require(isRight bool) {
	if !isRight {
		log.Fatal("the work gave a wrong answer")
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
