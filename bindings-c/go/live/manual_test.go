package live_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"raft-roster/roster"
	"raft-roster/roster/live"
	"raft-roster/roster/live/internal/loopback"
)

func reconcile(ctx context.Context, client *clientv3.Client, pods *Pods) (time.Duration, error) {
	result, err := live.Reconcile(ctx, client, pods.Goal(), live.Options{HTTP: http.DefaultTransport})
	if err != nil {
		return 0, err
	}
	pods.SetCondition(result.Done, result.Reason, result.Message)
	if err = pods.StoreGoal(ctx, result.Plan.Goal); err == nil && result.Step != nil {
		err = pods.CarryOut(ctx, *result.Step)
	}
	return result.RequeueAfter, err
}

// Pods stands for the rest of an operator, and records what it is told.
type Pods struct {
	goal    roster.Goal
	reasons []string
	step    roster.Step
}

func (p *Pods) Goal() roster.Goal { return p.goal }

func (p *Pods) StoreGoal(_ context.Context, goal roster.Goal) error {
	p.goal = goal
	return nil
}

func (p *Pods) SetCondition(_ bool, reason, _ string) { p.reasons = append(p.reasons, reason) }

func (p *Pods) CarryOut(_ context.Context, step roster.Step) error {
	p.step = step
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
	client := connect(t, clientv3.Config{Endpoints: []string{m1.clientURL}})
	pods := &Pods{goal: roster.GoalMembers{Members: "m1=" + m1.peerURL + ",m2=http://" + loopback.Address(t)}}
	loopback.Eventually(t, func() error {
		after, err := reconcile(t.Context(), client, pods)
		if err != nil || after <= 0 {
			t.Fatalf("a goal that is not met gave the pause %v and the error %v", after, err)
		}
		if !slices.Contains(pods.reasons, "AddLearner") || pods.step.Flags["initial-cluster-state"] != "existing" {
			return fmt.Errorf("the operator has been told only %v", pods.reasons)
		}
		return nil
	})
}

func TestTheManualsReconcilerKeepsTheMarksOfARestart(t *testing.T) {
	t.Parallel()
	members := found(t, "3.7", 3, "http")
	client := connect(t, clientv3.Config{Endpoints: []string{members[0].clientURL}})
	pods := &Pods{goal: roster.GoalRestart{}}
	loopback.Eventually(t, func() error {
		_, err := reconcile(t.Context(), client, pods)
		check(t, err)
		if pods.step.Action != roster.ActionRestart || pods.goal.(roster.GoalRestart).Marks == "" {
			return fmt.Errorf("the operator has been told %v, and has stored %v", pods.reasons, pods.goal)
		}
		return nil
	})
}
