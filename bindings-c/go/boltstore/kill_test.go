package boltstore_test

// The store under SIGKILL. KILL_ROUNDS is how many processes to kill.

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"raft-roster/roster"
	"raft-roster/roster/boltstore"
)

const (
	// In these the killer tells a writer its file, and whether to write each record alone.
	pathVariable, tornVariable = "KILL_WRITER_PATH", "KILL_WRITER_TORN"
	// What a writer reports, a byte each.
	writing, applied = "w", "a"
	roundsPerFile    = 20
)

var errTorn = errors.New("the store is torn")

func TestMain(m *testing.M) {
	if path := os.Getenv(pathVariable); path != "" {
		writeForEver(path, os.Getenv(tornVariable) == "true")
	}
	m.Run()
}

func TestAKilledWriterLeavesAWholeStoreWithEveryAcknowledgedChange(t *testing.T) {
	if err := killWriters(t, must(strconv.Atoi(cmp.Or(os.Getenv("KILL_ROUNDS"), "40"))), false); err != nil {
		t.Fatal(err)
	}
}

func TestKillsCatchAStoreThatIsNotAtomic(t *testing.T) {
	if err := killWriters(t, 1000, true); !errors.Is(err, errTorn) {
		t.Fatal(err)
	}
}

func writerSettings() roster.Settings {
	settings := roster.Settings{Rules: roster.ServiceRules("1.0.0"), Dialect: roster.DialectEtcd, LocalID: 1}
	settings.Rules.StrictReconfigCheck = new(false)
	return settings
}

// newcomer gives the member that an entry is about. After the founder, each is added, promoted and removed.
func newcomer(index uint64) (id, stage uint64) { return (index + 4) / 3, (index + 4) % 3 }

// name may span several pages.
func name(id uint64) string { return strings.Repeat("n", int(1+id*997%9000)) }

func term(index uint64) uint64 { return 1 + index/2 }

// model gives the records at an index, worked out without the library.
func model(index uint64) map[string]string {
	if index == 0 {
		return nil
	}
	number := func(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }
	records := map[string]string{
		"members/1": `{"id":1,"peerURLs":["node1"]}`, "meta/confState": `{"voters":[1],"auto_leave":false}`,
		"meta/consistent_index": number(index), "meta/term": number(term(index)),
		"roster/clusterID": "c1", "roster/configurationIndex": number(index), "roster/format": "1",
		"roster/localID": "1", "roster/maxLearners": "1", "roster/rules": "service/1",
	}
	id, stage := newcomer(index)
	for gone := uint64(2); gone < id+stage/2; gone++ {
		records[fmt.Sprintf("members_removed/%x", gone)] = "removed"
	}
	if stage < 2 {
		role, lists := []string{`"isLearner":true,`, ""}[stage], []string{`1],"learners":[`, "1,"}[stage]
		member := fmt.Sprintf(`{"id":%d,"peerURLs":["node%[1]d"],%s"name":%q}`, id, role, name(id))
		records[fmt.Sprintf("members/%x", id)] = member
		records["meta/confState"] = fmt.Sprintf(`{"voters":[%s%d],"auto_leave":false}`, lists, id)
	}
	return records
}

func nextEntry(machine *roster.Machine) roster.Entry {
	index, settings := must(machine.AppliedIndex())+1, writerSettings()
	if index == 1 {
		founders := must(roster.ClusterFromMembers(settings.Rules, roster.Member{ID: 1, PeerURLs: []string{"node1"}}))
		return must(must(founders.WithID(0xc1)).BootstrapEntries(settings.Dialect))[0]
	}
	id, stage := newcomer(index)
	member := roster.Member{ID: roster.MemberID(id), Name: name(id), PeerURLs: []string{fmt.Sprint("node", id)}, IsLearner: true}
	changes := []roster.Change{roster.ChangeAdd{Member: member}, roster.ChangePromote{ID: member.ID}, roster.ChangeRemove{ID: member.ID}}
	return must(machine.Propose(changes[stage], roster.Observations{}, roster.RequestID(index))).Entry(term(index), index)
}

type reporting struct {
	*boltstore.Store
	isTorn bool
}

func (r reporting) Write(batch []roster.Write) error {
	must(fmt.Print(writing))
	for r.isTorn && len(batch) > 1 {
		if err := r.Store.Write(batch[:1]); err != nil {
			return err
		}
		batch = batch[1:]
	}
	return r.Store.Write(batch)
}

// writeForEver ends at its next report if the killer dies first.
func writeForEver(path string, isTorn bool) {
	machine := must(roster.Open(writerSettings(), reporting{boltstore.New(must(bolt.Open(path, 0o600, nil))), isTorn}))
	for must(machine.Apply(nextEntry(machine))).Status == roster.StatusApplied {
		must(fmt.Print(applied))
	}
	panic("an entry was not applied")
}

// killAWriter gives all that it reported.
func killAWriter(t *testing.T, path string, isTorn bool, dice *rand.Rand) []byte {
	writer := exec.Command(must(os.Executable()))
	writer.Env = append(os.Environ(), pathVariable+"="+path, fmt.Sprint(tornVariable, "=", isTorn))
	writer.Stderr = os.Stderr
	reports := must(writer.StdoutPipe())
	if err := writer.Start(); err != nil {
		t.Fatal(err)
	}
	// The moment is a seeded part of the time that a write takes here.
	first := must(io.ReadAll(io.LimitReader(reports, 1)))
	started := time.Now()
	first = append(first, must(io.ReadAll(io.LimitReader(reports, 2)))...)
	time.Sleep(time.Duration(dice.Float64() * float64(time.Since(started))))
	err := writer.Process.Kill()
	rest := must(io.ReadAll(reports))
	if err = errors.Join(err, writer.Wait()); writer.ProcessState.Exited() {
		t.Fatal("the writer ended by itself: ", err)
	}
	return append(first, rest...)
}

// check gives the index that the store is at. It creates a missing file.
func check(path string, acknowledged uint64) (index uint64, err error) {
	db := must(bolt.Open(path, 0o600, nil))
	defer db.Close()
	if err := db.View(func(tx *bolt.Tx) (all error) {
		for err := range tx.Check() {
			all = errors.Join(all, err)
		}
		return all
	}); err != nil {
		return 0, err
	}
	store, records := boltstore.New(db), map[string]string{}
	for _, record := range must(store.Load()) {
		records[record.Bucket+"/"+record.Key] = string(record.Value)
	}
	if stored, ok := records["meta/consistent_index"]; ok {
		index = binary.BigEndian.Uint64([]byte(stored))
	}
	if !maps.Equal(records, model(index)) {
		return 0, fmt.Errorf("%w: at index %d it holds %.80q", errTorn, index, records)
	}
	machine := must(roster.Open(writerSettings(), store))
	defer machine.Close()
	if must(machine.AppliedIndex()) != index || index < acknowledged || index > acknowledged+1 {
		return 0, fmt.Errorf("index %d was acknowledged, and it is at %d", acknowledged, index)
	}
	return index, nil
}

func killWriters(t *testing.T, rounds int, isTorn bool) (err error) {
	var index, duringWrites, landed uint64
	folder := t.TempDir()
	// A short run may miss every write by chance, and then goes on until it hits one.
	for seed := 0; seed < rounds || duringWrites == 0 && seed < rounds+100; seed++ {
		path := filepath.Join(folder, strconv.Itoa(seed/roundsPerFile))
		if seed%roundsPerFile == 0 {
			index = must(check(path, 0))
		}
		reports := killAWriter(t, path, isTorn, rand.New(rand.NewPCG(uint64(seed), 0)))
		acknowledged := index + uint64(bytes.Count(reports, []byte(applied)))
		if index, err = check(path, acknowledged); err != nil {
			return fmt.Errorf("round %d: %w", seed, err)
		}
		if landed += index - acknowledged; bytes.HasSuffix(reports, []byte(writing)) {
			duringWrites++
		}
	}
	t.Logf("%d kills came during a write, of which %d had landed", duringWrites, landed)
	if duringWrites == 0 {
		return errors.New("no kill came during a write")
	}
	return nil
}
