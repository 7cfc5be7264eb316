package roster_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	. "raft-roster/roster"
)

// each runs the scenarios of a file. A key that S lacks is an error, so no expectation goes unread.
func each[S any](t *testing.T, file string, run func(*testing.T, S)) {
	lines := slices.Collect(bytes.Lines(must(os.ReadFile("../../tests/scenarios/" + file + ".jsonl"))))
	if len(lines) == 0 {
		t.Fatal("no scenarios")
	}
	for _, line := range lines {
		var scenario S
		var head struct{ Name string }
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		ok(errors.Join(decoder.Decode(&scenario), json.Unmarshal(line, &head)))
		t.Run(head.Name, func(t *testing.T) { run(t, scenario) })
	}
}

type hexBytes []byte

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.DecodeString(string(text))
	return err
}

type recordRows [][3]string

func (rows recordRows) records() (records []Record) {
	for _, row := range rows {
		records = append(records, Record{Bucket: row[0], Key: row[1], Value: must(hex.DecodeString(row[2]))})
	}
	return records
}

type entryRow Entry

func (e *entryRow) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&e.Kind, &e.Term, &e.Index, (*hexBytes)(&e.Data)})
}

func TestIDs(t *testing.T) {
	each(t, "ids", func(t *testing.T, s struct {
		Name, Token, Printed string
		Rules                Rules
		InitialCluster       string `json:"initial_cluster"`
		Error                ErrorCode
		Reason               any
		ClusterID            ClusterID `json:"cluster_id"`
		Members              []Member
	}) {
		cluster, err := ClusterFromInitialCluster(s.Rules, s.InitialCluster, s.Token)
		if s.Error != 0 {
			fails(t, err, s.Error)
			equal(t, err.(*Error).Fields["reason"], s.Reason)
			return
		}
		equal(t, err, nil)
		equal(t, must(cluster.ID()), s.ClusterID)
		equal(t, plain(must(cluster.Members())), plain(s.Members))
		equal(t, must(cluster.InitialCluster()), s.Printed)
	})
}

func TestRequests(t *testing.T) {
	each(t, "requests", func(t *testing.T, s struct {
		Name            string
		Rules           Rules
		Members         []Member
		RemovedIDs      []MemberID `json:"removed_ids"`
		Version         Version
		DowngradeTarget Version `json:"downgrade_target"`
		Observations    Observations
		Change          json.RawMessage
		Add             *Member
		Downgrade       *string
		Error           ErrorCode
		EtcdError       string  `json:"etcd_error"`
		NotEtcdsAnswer  string  `json:"not_etcds_answer"`
		MembersAfter    [][]any `json:"members_after"`
	}) {
		cluster := must(must(must(ClusterFromMembers(s.Rules, s.Members...)).WithRemovedIDs(s.RemovedIDs...)).WithVersion(s.Version))
		if s.DowngradeTarget != "" {
			cluster = must(cluster.WithDowngradeTarget(s.DowngradeTarget))
		}
		var change Change
		var err error
		switch {
		case s.Add != nil:
			var member Member
			member, err = cluster.NewMember(s.Add.PeerURLs, time.Unix(0, 0))
			member.IsLearner = s.Add.IsLearner
			change = ChangeAdd{Member: member}
		case s.Downgrade != nil:
			var target Version
			target, err = ParseDowngradeTarget(*s.Downgrade)
			change = ChangeEnableDowngrade{Target: target}
		case s.Change != nil:
			change = must(UnmarshalChange(s.Change))
		default:
			equal(t, s.NotEtcdsAnswer != "", true)
			t.Skip(s.NotEtcdsAnswer)
		}
		if err == nil {
			err = cluster.Check(change, s.Observations)
		}

		switch refusal, refused := errors.AsType[*Error](err); {
		case s.Error != 0:
			fails(t, err, s.Error)
		case refused && s.EtcdError != "":
			equal(t, refusal.Code.EtcdText(), s.EtcdError)
		default:
			equal(t, err, nil)
			equal(t, "", s.EtcdError)
		}
		if s.MembersAfter != nil {
			ok(cluster.Apply(change))
			var got, want []string
			for _, member := range must(cluster.Members()) {
				got = append(got, fmt.Sprint(member.PeerURLs, member.IsLearner))
			}
			for _, pair := range s.MembersAfter {
				want = append(want, fmt.Sprint(pair...))
			}
			equal(t, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		}
	})
}

func expectStored(t *testing.T, machine *Machine, storage Storage, records []Record) {
	t.Helper()
	equal(t, must(storage.Load()), records)
	reopened := must(MachineFromRecords(must(machine.Settings()), records))
	equal(t, must(reopened.Cluster().Equal(machine.Cluster())), true)
}

func TestLogs(t *testing.T) {
	each(t, "logs", func(t *testing.T, s struct {
		Name       string
		Settings   Settings
		Entries    []entryRow
		Rejected   int
		Members    []Member
		RemovedIDs []MemberID `json:"removed_ids"`
		Version    Version
		Records    recordRows
	}) {
		storage, rejected := new(MemoryStorage), 0
		machine := must(Open(s.Settings, storage))
		for _, entry := range s.Entries {
			if must(machine.Apply(Entry(entry))).Status == StatusRejected {
				rejected++
			}
		}
		equal(t, rejected, s.Rejected)
		equal(t, plain(must(machine.Cluster().Members())), plain(s.Members))
		equal(t, plain(must(machine.Cluster().RemovedIDs())), plain(s.RemovedIDs))
		equal(t, must(machine.Cluster().Version()), s.Version)
		expectStored(t, machine, storage, s.Records.records())
	})
}

func TestProposals(t *testing.T) {
	each(t, "proposals", func(t *testing.T, s struct {
		Name      string
		Settings  Settings
		ClusterID ClusterID `json:"cluster_id"`
		Founders  []Member
		Steps     []struct {
			Change         json.RawMessage
			Observations   Observations
			Error, Doubled ErrorCode
			Outcome        map[string]any
		}
		Records  recordRows
		Snapshot hexBytes
	}) {
		storage := new(MemoryStorage)
		machine := must(Open(s.Settings, storage))
		founders := must(must(ClusterFromMembers(s.Settings.Rules, s.Founders...)).WithID(s.ClusterID))
		for _, entry := range must(founders.BootstrapEntries(s.Settings.Dialect)) {
			equal(t, must(machine.Apply(entry)).Status, StatusApplied)
		}

		for i, step := range s.Steps {
			id, change := RequestID(i+1), must(UnmarshalChange(step.Change))
			proposal, err := machine.Propose(change, step.Observations, id)
			if step.Error != 0 {
				fails(t, err, step.Error)
				continue
			}
			equal(t, err, nil)
			index := must(machine.AppliedIndex()) + 1
			outcome := must(machine.Apply(proposal.Entry(2, index)))
			equal(t, outcome.Status, StatusApplied)
			equal(t, plain(outcome.Change), plain(change))
			for field, want := range step.Outcome {
				equal(t, plain(outcome).(map[string]any)[field], prune(want))
			}
			if step.Doubled != 0 {
				fails(t, must(machine.Apply(proposal.Entry(2, index+1))).Rejection, step.Doubled)
			}
			equal(t, must(machine.Fate(id)), Fate(FateApplied{Index: index}))
		}

		expectStored(t, machine, storage, s.Records.records())
		equal(t, must(machine.Snapshot()), s.Snapshot)
		fresh := new(MemoryStorage)
		restored := must(Open(s.Settings, fresh))
		equal(t, must(restored.Restore(s.Snapshot)).Status, StatusRestored)
		expectStored(t, restored, fresh, s.Records.records())
	})
}
