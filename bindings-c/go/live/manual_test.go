package live_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"raft-roster/roster"
	"raft-roster/roster/live"
	"raft-roster/roster/live/internal/loopback"
)

func reconcile(ctx context.Context, client *clientv3.Client, voters string, pods Pods) (time.Duration, error) {
	result, err := live.Reconcile(ctx, client, roster.GoalMembers{Members: voters}, live.Options{})
	if err != nil {
		return 0, err
	}
	pods.SetCondition(result.Done, result.Reason, result.Message)
	if result.Step != nil {
		err = pods.CarryOut(ctx, *result.Step)
	}
	return result.RequeueAfter, err
}

// Pods stands for the rest of an operator, and records what it is told.
type Pods map[string]string

func (p Pods) SetCondition(done bool, reason, message string) { p[reason] = message }

func (p Pods) CarryOut(_ context.Context, step roster.Step) error {
	p["initial-cluster-state"] = step.Flags["initial-cluster-state"]
	return nil
}

func TestTheManualsReconcilerComesToTheStartOfANewcomer(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/operators.md")
	check(t, err)
	source, err := os.ReadFile("manual_test.go")
	check(t, err)
	if shown := regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(page); !strings.Contains(string(source), string(shown[1])) {
		t.Fatal("the manual shows another function than the one in this file")
	}

	m1 := found(t, "3.7", 1, "http")[0]
	client, pods := connect(t, clientv3.Config{Endpoints: []string{m1.clientURL}}), Pods{}
	voters := "m1=" + m1.peerURL + ",m2=http://" + loopback.Address(t)
	loopback.Eventually(t, func() error {
		after, err := reconcile(t.Context(), client, voters, pods)
		if err != nil || after <= 0 {
			t.Fatalf("a goal that is not met gave the pause %v and the error %v", after, err)
		}
		if pods["AddLearner"] == "" || pods["Start"] == "" || pods["initial-cluster-state"] != "existing" {
			return fmt.Errorf("the operator has been told only %v", pods)
		}
		return nil
	})
}
