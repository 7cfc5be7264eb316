package roster_test

import (
	"encoding/json"
	"net/netip"
	"testing"
	"time"

	. "raft-roster/roster"
)

func TestIDsAreEtcds(t *testing.T) {
	member := must(DeriveMemberID([]string{"http://localhost:2380"}, "etcd-cluster", time.Time{}))
	equal(t, member.String(), "8e9e05c52164694d")
	equal(t, must(DeriveClusterID(member)), must(ParseID[ClusterID]("cdf818194e3a8c32")))
	fails(t, errorOf(ParseID[MemberID]("+1")), ErrInvalidID)

	urls, at := []string{"http://b:2380"}, time.Unix(1_700_000_000, 0)
	equal(t, must(must(NewCluster(EtcdRules("3.6.14"))).NewMember(urls, at)).ID, must(DeriveMemberID(urls, "", at)))
}

func TestVersionsAndRules(t *testing.T) {
	version := must(ParseVersion("03.10.2-rc.1"))
	major, minor, patch, _ := version.Numbers()
	equal(t, []any{version, must(version.Line()), major, minor, patch},
		[]any{Version("3.10.2-rc.1"), Version("3.10.0"), uint64(3), uint64(10), uint64(2)})
	equal(t, must(version.Compare("3.9.0")), 1)
	equal(t, must(version.Compare("3.10.2")), -1)

	rules := EtcdRules("3.6.14")
	equal(t, must(rules.IsValidVersionChange("3.6.0", "3.5.0")), true)
	equal(t, must(rules.IsValidVersionChange("3.6.0", "3.4.0")), false)
	equal(t, must(EtcdRules("9.0.0").IsNewerThanKnown()), true)
	equal(t, must(rules.ParsePeerURLs([]string{"http://b:1", "http://a:1"})), []string{"http://a:1", "http://b:1"})
	rules.MaxLearners, rules.StrictReconfigCheck, rules.NextClusterVersionCompatible = new(uint32(0)), new(false), true
	equal(t, must(must(NewCluster(rules)).Rules()), rules)
	equal(t, must(rules.MaxLearnersInForce()), 0)
	rules.BinaryVersion = "3.5.21"
	equal(t, must(rules.MaxLearnersInForce()), 1)
}

func TestQueries(t *testing.T) {
	a := Member{ID: 1, Name: "a", PeerURLs: []string{"http://a:1"}, ClientURLs: []string{"http://a:2"}}
	b := Member{ID: 2, PeerURLs: []string{"http://b:1"}}
	c := Member{ID: 3, PeerURLs: []string{"http://c:1"}, IsLearner: true}
	rules := EtcdRules("3.6.14")
	cluster := must(must(must(ClusterFromMembers(rules, c, b, a)).WithRemovedIDs(9)).WithVersion("3.6.0"))

	equal(t, must(cluster.Voters()), []Member{a, b})
	equal(t, must(cluster.Learners()), []Member{c})
	equal(t, must(cluster.Member(2)), &b)
	equal(t, must(cluster.Member(9)), nil)
	equal(t, must(cluster.MemberByName("a")), &a)
	equal(t, errorOf(cluster.MemberByName("")).(*Error).Fields, map[string]any{"name": "", "members": []MemberID{2, 3}})
	equal(t, must(must(cluster.WithLocalID(2)).LocalID()), 2)
	equal(t, must(cluster.IsRemoved(9)), true)
	equal(t, must(cluster.PeerURLs()), []string{"http://a:1", "http://b:1", "http://c:1"})
	equal(t, must(cluster.ClientURLs()), a.ClientURLs)
	equal(t, must(cluster.RoleConflicts()), nil)
	equal(t, must(cluster.IsReadyToAddVoter()), false)
	equal(t, must(cluster.IsReadyToRemoveVoter(2)), true)
	equal(t, must(cluster.IsReadyToRemoveVoter(1)), false)
	equal(t, must(cluster.EtcdCapabilities()), []string{"auth", "v3rpc"})
	fails(t, must(cluster.WithRules(EtcdRules("3.4.23"))).CheckBinary(), ErrBinaryTooOld)
	fails(t, cluster.CheckJoin(Observations{}), ErrIncompatibleCluster)

	configuration := must(cluster.Configuration())
	equal(t, configuration, Configuration{Voters: []MemberID{1, 2}, Learners: []MemberID{3}})
	equal(t, []int{must(configuration.FailureTolerance(1, 2)), must(configuration.FailureTolerance(1, 3))}, []int{0, -1})
	equal(t, Quorum(4), 3)
	equal(t, []bool{must(configuration.IsJoint()), must(configuration.IsVoter(3)), must(configuration.Contains(3))},
		[]bool{false, false, true})
	equal(t, []bool{must(a.IsStarted()), must(b.IsStarted())}, []bool{true, false})
	equal(t, []MemberID{must(MemberIDOf(ChangeAdd{Member: c})), must(MemberIDOf(ChangeLeaveJoint{}))}, []MemberID{3, 0})

	seen := Observations{Asked: 1, Leader: 1, Members: []Observation{{ID: 2, Up: new(true), ConnectedMs: new(uint64(9000))}}}
	equal(t, []*Observation{must(seen.Of(2)), must(seen.Of(3))}, []*Observation{&seen.Members[0], nil})
	equal(t, must(cluster.LeaderTransferee(seen)), 2)
	fails(t, cluster.CheckMoveLeader(3, seen), ErrBadTransferee)

	equal(t, must(must(ClusterFromRecords(rules, must(cluster.Records()))).Equal(cluster)), true)
	equal(t, must(must(ClusterFromV2Store(rules, must(cluster.ToV2Store()))).Equal(cluster)), true)

	downgrading := must(cluster.WithDowngradeTarget("3.5.0"))
	equal(t, must(downgrading.DowngradeTarget()), "3.5.0")
	equal(t, []bool{must(cluster.IsFeatureEnabled("3.6.0")), must(downgrading.IsFeatureEnabled("3.6.0"))}, []bool{true, false})
	equal(t, must(downgrading.IsDowngradeFinished(seen)), false)
	equal(t, must(cluster.NextStorageVersion("3.5.0", "")), "3.6.0")
}

// No store could hold this cluster, since etcd's records have no labels.
func TestACopyIsExact(t *testing.T) {
	labelled := Member{ID: 1, PeerURLs: []string{"http://a:1"}, Labels: map[string]string{"zone": "east"}}
	odd := must(must(ClusterFromMembers(service.Rules, labelled)).WithRules(EtcdRules("3.6.14")))
	twin := must(odd.Copy())
	equal(t, must(twin.Members()), []Member{labelled})
	equal(t, []bool{must(twin.Equal(odd)), must(must(twin.WithLocalID(1)).Equal(odd))}, []bool{true, false})
}

func TestAssignIDs(t *testing.T) {
	rules := EtcdRules("3.6.14")
	running := must(ClusterFromMembers(rules, Member{ID: 7, PeerURLs: []string{"http://10.0.0.1:2380"}}))
	joiner := must(ClusterFromInitialCluster(rules, "a=http://a.test:2380", ""))
	equal[any](t, joiner.AssignIDs(running, nil).(*Error).Fields["hosts"], []string{"a.test"})
	fails(t, joiner.AssignIDs(running, map[string]netip.Addr{"a.test": {}}), ErrPeerURLsUnmatched)
	ok(joiner.AssignIDs(running, map[string]netip.Addr{"a.test": netip.MustParseAddr("10.0.0.1")}))
	equal(t, must(joiner.MemberByName("a")).ID, 7)
}

func TestPrepareAndCommit(t *testing.T) {
	storage := new(MemoryStorage)
	machine := found(t, storage)
	view, before := machine.Cluster(), must(machine.Cluster().Copy())
	entry := propose(machine, ChangeAdd{Member: learner})
	ok(machine.Validate(entry))

	prepared := must(machine.Prepare(entry))
	ok(machine.WriteFailed(prepared))
	fails(t, machine.CheckPrepared(prepared), ErrNeedsReload)
	equal(t, must(machine.ReloadFromRecords(must(storage.Load()))).Status, StatusRestored)

	prepared = must(machine.Prepare(entry))
	ok(storage.Write(must(prepared.Batch())))
	outcome := must(machine.Commit(prepared))
	equal(t, outcome, must(prepared.Outcome()))
	fails(t, errorOf(machine.Persist(prepared)), ErrStalePrepared)
	equal(t, must(view.Members()), []Member{founder, learner})
	equal(t, must(before.Members()), []Member{founder})
	equal(t, must(must(Open(service, storage)).Recovered()).AddedPeers, outcome.AddedPeers)

	// An add of learner 2 is type 3 to etcd's Raft, and type 2 to raft-rs.
	etcd, raftRs := must(outcome.RaftChange.Encode(DialectEtcd)), must(outcome.RaftChange.Encode(DialectRaftRs))
	equal(t, etcd[len(etcd)-4:], []byte{0x08, 3, 0x10, 2})
	equal(t, raftRs[len(raftRs)-4:], []byte{0x08, 2, 0x10, 2})

	other := new(MemoryStorage)
	ok(machine.Push(other))
	equal(t, must(other.Load()), must(storage.Load()))
	equal(t, len(must(machine.WritesOver(nil))), len(must(other.Load())))

	empty := must(Open(service, new(MemoryStorage)))
	must(empty.Persist(must(empty.PrepareRestore(must(machine.Snapshot())))))
	for _, entry := range must(empty.ForceNewCluster(5, 10)) {
		must(empty.Apply(entry))
	}
	equal(t, must(empty.Cluster().Members()), []Member{founder})
	equal(t, must(empty.AppliedTerm()), 5)
}

func TestFates(t *testing.T) {
	machine := found(t, new(MemoryStorage))
	equal(t, must(machine.Fate(2)), Fate(FateUnknown{}))
	propose(machine, ChangeAdd{Member: learner})
	equal(t, must(machine.Fate(2)), Fate(FatePending{}))
	ok(machine.Appended(2, 1, 2))
	equal(t, must(machine.Apply(Entry{Kind: EntryKindForeign, Term: 2, Index: 2})).Status, StatusIgnored)
	equal(t, must(machine.Fate(2)), Fate(FateLost{}))
}

func TestVersionAndStorageVersion(t *testing.T) {
	machine := found(t, new(MemoryStorage))
	equal(t, must(machine.PrepareStorageVersion("")), nil)
	equal(t, must(machine.Cluster().DueChange(Observations{})), nil)
	equal(t, must(machine.Cluster().DecideVersion(Observations{})), "1.2.0")
	due := must(machine.Cluster().DueChange(Observations{Leader: 1}))
	equal(t, must(machine.Apply(propose(machine, due))).Version, "1.2.0")

	prepared := must(machine.PrepareStorageVersion(""))
	equal(t, must(prepared.StorageVersion()), "1.2.0")
	must(machine.Persist(prepared))
	equal(t, must(machine.StorageVersion()), "1.2.0")
}

func TestAnOutcomeSurvivesJSON(t *testing.T) {
	machine := found(t, new(MemoryStorage))
	entry := propose(machine, ChangeAdd{Member: learner})
	applied := must(machine.Apply(entry))
	entry.Index++
	for _, outcome := range []Outcome{applied, must(machine.Apply(entry))} {
		var decoded Outcome
		ok(json.Unmarshal(must(json.Marshal(outcome)), &decoded))
		equal(t, plain(decoded), plain(outcome))
		equal(t, decoded.Rejection, outcome.Rejection)
	}
}

func TestMemoryStorageKeepsTheContract(t *testing.T) {
	equal(t, CheckStorage(new(MemoryStorage)), nil)
}

func TestMemoryStorageRefusesASecondWriter(t *testing.T) {
	storage := new(MemoryStorage)
	first := found(t, storage)
	second, entry := must(Open(service, storage)), propose(first, ChangeAdd{Member: learner})
	must(first.Apply(entry))
	must(first.Apply(propose(first, ChangeRemove{ID: learner.ID})))
	fails(t, errorOf(second.Apply(entry)), ErrStalePrepared)
	equal(t, must(must(Open(service, storage)).Cluster().Members()), []Member{founder})
}

func TestAMisspeltKeyOfAChangeIsRefused(t *testing.T) {
	for key, isKnown := range map[string]bool{"is_learner": true, "isLearner": false} {
		add := `{"kind":"add","member":{"id":"1","peer_urls":["a"],"` + key + `":true}}`
		for _, change := range []string{add, `{"kind":"enter_joint","changes":[` + add + `]}`} {
			if _, err := UnmarshalChange([]byte(change)); (err == nil) != isKnown {
				t.Errorf("%s gave %v", change, err)
			}
		}
	}
}
