package roster_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "raft-roster/roster"
)

const fixtures = "../../target/fixtures/3.7.5/"

func replayOf(t *testing.T, scenario string, rules *Rules) *Replay {
	replay := must(NewReplay(rules))
	t.Cleanup(func() { ok(replay.Close()) })
	for _, path := range must(filepath.Glob(fixtures + scenario + "/data-dir.m1/member/wal/*.wal")) {
		file := must(os.Open(path))
		ok(replay.BeginFile(filepath.Base(path)))
		must(io.Copy(replay, file))
		ok(file.Close())
	}
	return replay
}

// expectLiveView compares with what the running member said.
func expectLiveView(t *testing.T, scenario string, history History, cluster *Cluster) {
	var live struct {
		ClusterID  ClusterID
		Members    []struct{ ID MemberID }
		RemovedIDs []MemberID
	}
	ok(json.Unmarshal(must(os.ReadFile(fixtures+scenario+"/expected.json")), &live))
	members := must(cluster.Members())
	equal(t, history.ClusterID, live.ClusterID)
	equal(t, must(cluster.RemovedIDs()), live.RemovedIDs)
	equal(t, len(members), len(live.Members))
	for i := range members {
		equal(t, members[i].ID, live.Members[i].ID)
	}
}

func TestReplayJudgesEvents(t *testing.T) {
	replay := replayOf(t, "rejected-changes", new(EtcdRules("3.7.5")))
	history, cluster, err := replay.Finish()
	ok(err)
	expectLiveView(t, "rejected-changes", history, cluster)
	var codes []ErrorCode
	for _, event := range history.Events {
		if event.Status == EventStatusRejected {
			codes = append(codes, event.Error.(*Error).Code)
		}
	}
	// In the order of the answers in the recording's flags.json.
	equal(t, codes, []ErrorCode{
		ErrPeerURLExists, ErrTooManyLearners, ErrNotLearner, ErrPeerURLExists, ErrIDNotFound, ErrIDRemoved,
	})
	fails(t, replay.Feed(nil), ErrClosed)
}

func TestAPurgedLogNeedsABase(t *testing.T) {
	_, cluster, err := replayOf(t, "purged-log", nil).Finish()
	ok(err)
	equal(t, cluster, nil)

	replay := replayOf(t, "purged-log", nil)
	for _, path := range must(filepath.Glob(fixtures + "purged-log/data-dir.m1/member/snap/*.snap")) {
		ok(replay.AddSnap(filepath.Base(path), must(os.ReadFile(path))))
	}
	history, cluster, err := replay.Finish()
	ok(err)
	expectLiveView(t, "purged-log", history, cluster)

	replay = replayOf(t, "purged-log", nil)
	ok(replay.AddBase(cluster, history.CommitIndex))
	history, cluster, err = replay.Finish()
	ok(err)
	expectLiveView(t, "purged-log", history, cluster)
}
