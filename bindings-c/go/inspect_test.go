package roster_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "raft-roster/roster"
)

const recordings = "../../target/fixtures/"

// recorded is a cluster as expected.json and stored.json give it.
type recorded struct {
	ClusterID ClusterID
	Members   []struct {
		ID                   MemberID
		Name                 string
		PeerURLs, ClientURLs []string
		IsLearner            bool
	}
	RemovedIDs []MemberID
}

func readJSON[T any](path string) (value T) {
	ok(json.Unmarshal(must(os.ReadFile(path)), &value))
	return value
}

func expectMembers(t *testing.T, got []ListedMember, want recorded) {
	t.Helper()
	slices.SortFunc(got, func(a, b ListedMember) int { return cmp.Compare(a.ID, b.ID) })
	var listed []ListedMember
	for _, m := range want.Members {
		listed = append(listed, ListedMember{
			ID: m.ID, Name: m.Name, PeerURLs: m.PeerURLs, ClientURLs: m.ClientURLs, IsLearner: &m.IsLearner,
		})
	}
	equal(t, plain(got), plain(listed))
}

// eachFile runs a test on every recorded file of this name.
func eachFile(t *testing.T, name string, test func(t *testing.T, path, folder string)) {
	paths := must(filepath.Glob(recordings + "*/*/" + name))
	equal(t, len(paths) > 10, true)
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, recordings), func(t *testing.T) { test(t, path, filepath.Dir(path)) })
	}
}

func evidenceOf(scenario string, names ...string) (all Evidence) {
	for _, name := range names {
		ok(all.Merge(must(ReadText(name, must(os.ReadFile(recordings+scenario+"/"+name))))))
	}
	return all
}

// degraded has three voters with m3 down, and a learner that never started.
func degraded() Evidence {
	return evidenceOf("3.6.14/degraded", "member-list.json", "endpoint-status.json", "endpoint-health.json")
}

const m3, unstarted MemberID = 0xf7e26d37f07a96ad, 0x589db43841dc807d

func hasFinding(findings []Finding, code FindingCode) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == code })
}

func actions(plan Plan) (all []Action) {
	for _, step := range plan.Steps {
		all = append(all, step.Action)
	}
	return all
}

func TestTextGivesTheLiveView(t *testing.T) {
	for _, name := range []string{"member-list.json", "member-list.table.txt"} {
		eachFile(t, name, func(t *testing.T, path, folder string) {
			text := must(os.ReadFile(path))
			equal(t, must(IsEtcdFile(text)), false)
			expectMembers(t, must(ReadText(name, text)).Lists[0].Members, readJSON[recorded](folder+"/expected.json"))
		})
	}
}

func TestRepliesGiveTheLiveView(t *testing.T) {
	reply := func(body string) Evidence {
		response := ResponseHTTP{Status: 200, Body: body}
		return must(ReadReply(Reply{Endpoint: "http://m1:2379", Request: RequestMemberList, Response: response}))
	}
	eachFile(t, "gateway-member-list.json", func(t *testing.T, path, folder string) {
		list, live := reply(string(must(os.ReadFile(path)))).Lists[0], readJSON[recorded](folder+"/expected.json")
		equal(t, list.ClusterID, live.ClusterID)
		expectMembers(t, list.Members, live)
	})
	equal(t, len(reply("\xff\xfe").Endpoints[0].Errors), 1)
	equal(t, must(RequestMemberList.Path()), "/v3/cluster/member/list")
	equal(t, []string{must(RequestMemberList.Body()), must(RequestHealth.Body())}, []string{"{}", ""})
	fails(t, errorOf(Request("other").Path()), ErrInvalidArgument)
}

func TestSnapshotsGiveWhatIsStored(t *testing.T) {
	eachFile(t, "snapshot.db", func(t *testing.T, path, folder string) {
		stored := readJSON[map[string]struct{ Backend recorded }](folder + "/stored.json")["snapshot.db"].Backend
		content := must(os.ReadFile(path))
		equal(t, must(IsEtcdFile(content[:64])), true)
		for _, files := range []Files{FilesAt(path), FilesOf(bytes.NewReader(content), int64(len(content)))} {
			list := must(ReadFiles(path, files)).Lists[0]
			expectMembers(t, list.Members, stored)
			equal(t, plain(list.RemovedIDs), plain(stored.RemovedIDs))
		}
	})
}

func TestDirectoriesShowWhereStoresDisagree(t *testing.T) {
	for scenario, code := range map[string]FindingCode{
		"3.5.16/zombie": FindingCodeZombieMember, "3.5.16/stale-learner": FindingCodeStaleLearner,
	} {
		evidence := must(ReadFiles("m1", FilesIn(os.DirFS(recordings+scenario+"/data-dir.m1"))))
		equal(t, hasFinding(must(evidence.Status(AdviceOptions{})).Findings, code), true)
		equal(t, must(code.Severity()), SeverityBlocking)
		equal(t, slices.Contains(must(FindingCodes()), code), true)
	}
}

func TestHistoryFindsItsBaseThroughALink(t *testing.T) {
	folder := t.TempDir()
	ok(os.Symlink(must(filepath.Abs(fixtures+"purged-log/data-dir.m1/member")), folder+"/member"))
	ok(os.Mkdir(folder+"/lost+found", 0))
	for _, rules := range []*Rules{nil, new(EtcdRules("3.7.5"))} {
		history, cluster, err := ReadHistory("m1", FilesAt(folder), rules)
		ok(err)
		expectLiveView(t, "purged-log", history, cluster)
	}
}

type failingFiles struct {
	Files
	fail func() error
}

func (f failingFiles) ReadAt(string, int64, []byte) error { return f.fail() }

func TestAFailedReadKeepsItsCause(t *testing.T) {
	path, cause := recordings+"3.6.14/degraded/snapshot.db", errors.New("bad sector")
	content := must(os.ReadFile(path))
	for _, c := range []struct {
		files Files
		cause error
	}{
		{failingFiles{FilesAt(path), func() error { return cause }}, cause},
		{failingFiles{FilesAt(path), func() error { panic(cause) }}, cause},
		{FilesAt(path + ".absent"), fs.ErrNotExist},
		{FilesOf(bytes.NewReader(content[:100]), int64(len(content))), io.ErrUnexpectedEOF},
	} {
		_, _, historyErr := ReadHistory("db", c.files, nil)
		for _, err := range []error{errorOf(ReadFiles("db", c.files)), historyErr} {
			fails(t, err, ErrStorage)
			fails(t, err, c.cause)
		}
	}
	fails(t, errorOf(ReadFiles("db", nil)), ErrInvalidArgument)
	fails(t, errorOf(ReadFiles("db", FilesOf(bytes.NewReader(content), -1))), ErrStorage)
	fails(t, errorOf(ReadFiles("db", FilesOf(bytes.NewReader(content), 5000))), ErrMalformed)
}

func TestStatusAndCheck(t *testing.T) {
	report := must(degraded().Status(AdviceOptions{}))
	equal(t, report.ClusterID, readJSON[recorded](recordings+"3.6.14/degraded/expected.json").ClusterID)
	equal(t, []int{int(*report.Quorum), int(*report.FailureTolerance)}, []int{2, 0})

	verdict := must(degraded().Check(QuestionRemove{Member: "m2"}, AdviceOptions{}))
	equal(t, []bool{*verdict.EtcdAccepts, *verdict.Safe}, []bool{false, false})
	fails(t, verdict.Refusal, ErrUnhealthy)
	equal(t, *must(degraded().Check(QuestionRemove{Member: "m3"}, AdviceOptions{})).Safe, true)
	fails(t, errorOf(degraded().Check(nil, AdviceOptions{})), ErrInvalidArgument)

	listOnly := evidenceOf("3.6.14/degraded", "member-list.json")
	equal(t, must(listOnly.Check(QuestionStop{Members: []string{"m2"}}, AdviceOptions{})).Safe, nil)

	cluster, seen, err := degraded().Observe(AdviceOptions{})
	ok(err)
	equal(t, *must(CheckCluster(cluster, seen, QuestionStop{Members: []string{"m2"}})).Safe, false)
	ok(cluster.Close())
	fails(t, errorOf(CheckCluster(cluster, seen, QuestionStop{})), ErrClosed)
}

func TestHavingNoLeaderIsNotUnknown(t *testing.T) {
	evidence := evidenceOf("3.6.14/degraded", "member-list.json")
	// The gateway leaves out a leader of zero.
	status := readJSON[map[string]any](recordings + "3.6.14/degraded/gateway-status.json")
	delete(status, "leader")
	body := string(must(json.Marshal(status)))
	reply := Reply{Endpoint: "http://127.36.5.1:2379", Request: RequestStatus, Response: ResponseHTTP{Status: 200, Body: body}}
	ok(evidence.Merge(must(ReadReply(reply))))
	equal(t, evidence.Endpoints[0].Leader, new(MemberID(0)))
	saysSo := func(member MemberStatus) bool { return member.InTouch.Basis == BasisNoLeader }
	equal(t, slices.ContainsFunc(must(evidence.Status(AdviceOptions{})).Members, saysSo), true)
}

func TestJoin(t *testing.T) {
	settings := must(ReadSettings("env", []byte("ETCD_NAME=m4\nETCD_INITIAL_CLUSTER_STATE=existing\n")))
	ok(settings.Merge(JoinSettings{Args: []string{
		"--initial-advertise-peer-urls=http://127.36.5.4:2380",
		"--initial-cluster=m1=http://127.36.5.1:2380,m4=http://127.36.5.4:2380",
	}}))
	verdict := must(degraded().CheckJoin(settings, JoinOptions{}))
	equal(t, []bool{*verdict.WillJoin, hasFinding(verdict.Findings, FindingCodeMemberCountUnequal)}, []bool{false, true})

	cluster, _, err := degraded().Observe(AdviceOptions{})
	ok(err)
	flags := must(JoinerFlags(cluster, unstarted, "m4"))
	equal(t, slices.Sorted(strings.SplitSeq(flags["initial-cluster"], ",")), []string{
		"m1=http://127.36.5.1:2380", "m2=http://127.36.5.2:2380", "m3=http://127.36.5.3:2380", "m4=http://127.36.5.4:2380",
	})
	settings = must(ReadSettings("env", []byte(must(RenderFlags(flags, FlagFormatEnv)))))
	equal(t, *must(degraded().CheckJoin(settings, JoinOptions{})).WillJoin, true)
}

func TestTheDeadGoFirst(t *testing.T) {
	goal := GoalMembers{Members: "m1=http://127.36.5.1:2380,m2=http://127.36.5.2:2380,m5=http://127.36.5.5:2380"}
	want := []Action{ActionRemove, ActionRemove, ActionAddLearner, ActionStart, ActionWait, ActionPromote}
	plan := must(degraded().Plan(goal, PlanOptions{}))
	equal(t, actions(plan), want)
	equal(t, slices.Sorted(slices.Values([]MemberID{plan.Steps[0].MemberID, plan.Steps[1].MemberID})), []MemberID{unstarted, m3})
	equal(t, must(degraded().NextStep(plan.Goal, PlanOptions{})).Steps, plan.Steps[:1])

	cluster, seen, err := degraded().Observe(AdviceOptions{})
	ok(err)
	equal(t, actions(must(PlanCluster(cluster, seen, goal, PlanOptions{}))), want)
	equal(t, actions(must(NextClusterStep(cluster, seen, goal, PlanOptions{}))), want[:1])
	equal(t, must(ShouldWaitOut("etcdserver: unhealthy cluster")), true)
	equal(t, must(ShouldWaitOut("etcdserver: permission denied")), false)
}

func TestEncodings(t *testing.T) {
	reports := []Encodings{
		{Member: "a", EncodingVersion: "v1", DecodableVersions: []string{"v1"}},
		{Member: "b", EncodingVersion: "v1", DecodableVersions: []string{"v1", "v2"}},
	}
	agreement := must(CheckEncodings(reports, []string{"v2"}))
	equal(t, *agreement.CommonEncodingVersion, "v1")
	equal(t, []bool{*agreement.AllReadWrites, *agreement.AllReadStored}, []bool{true, false})
	equal(t, must(CheckEncodings(nil, nil)).Answer, AnswerUnknown)
}

func TestAMigrationIsPlanned(t *testing.T) {
	migration := Migration{HasData: true, TargetVersion: "3.5.14-0", TargetStorage: "etcd3", BundledVersions: []string{"3.5.14"}}
	equal(t, must(PlanMigration(migration)).Answer, AnswerBlocked)
	migration.VersionFile = new("3.5.12/etcd3")
	plan := must(PlanMigration(migration))
	equal(t, []any{plan.Answer, plan.Steps[len(plan.Steps)-1].Action}, []any{AnswerFine, MigrationActionWriteVersionFile})
}

func TestADeclaredClusterIsPlannedForRepairedAndRestored(t *testing.T) {
	evidence := evidenceOf("3.6.14/bootstrap", "member-list.json", "endpoint-status.json")
	listed := must(must(must(evidence.Status(AdviceOptions{})).Declared()).ToYaml())
	declared := must(ReadDeclared("file", []byte(listed+"  - {name: m4, peer-urls: ['http://127.36.1.4:2380']}\n")))
	plan := must(evidence.Plan(GoalDeclared{Cluster: declared}, PlanOptions{}))
	equal(t, actions(plan), []Action{ActionAddLearner, ActionStart, ActionWait, ActionPromote})

	policy := RepairPolicy{Declared: declared, SettleMs: new(uint64(1000))}
	first := must(evidence.NextRepair(policy, "", 0))
	equal(t, first.Repair, nil)
	equal(t, must(evidence.NextRepair(policy, first.Memory, 1000)).Repair.Kind, RepairKindJoin)

	equal(t, must(evidence.PlanRestore("backup.db", AdviceOptions{})).Answer, AnswerBlocked)
	leaderless := evidenceOf("3.6.14/bootstrap", "member-list.json")
	commands := must(leaderless.PlanRestore("backup.db", AdviceOptions{Declared: &declared})).Commands
	equal(t, slices.Sorted(maps.Keys(commands)), []string{"m1", "m2", "m3", "m4"})
	equal(t, strings.HasPrefix(commands["m4"], "etcdutl snapshot restore backup.db --name=m4 "), true)
}
