package roster_test

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	. "raft-roster/roster"
)

func TestARunEndsWhenThePasswordIsRefused(t *testing.T) {
	user, password := "root", "secret"
	observer := must(NewObserver(ObserverOptions{Endpoints: []string{"a:2379"}, User: &user, Password: &password}))
	defer observer.Close()
	applier := must(observer.Applier(GoalRemove{Member: "a"}, ApplierOptions{}))
	defer applier.Close()

	login := must(applier.Advance(0, nil)).Calls[0]
	body := string(must(base64.StdEncoding.DecodeString(login.Body)))
	if !strings.HasSuffix(login.Path, "Auth/Authenticate") || body != "\x0a\x04root\x12\x06secret" {
		t.Fatalf("the first call is %+v", login)
	}
	refusal := CallResultGRPC{Code: 3, Message: "etcdserver: authentication failed, invalid user ID or password"}
	if _, err := applier.Advance(1, []CallReply{{ID: login.ID, Result: refusal}}); !errors.Is(err, ErrLoginRefused) {
		t.Fatalf("the run gave %v", err)
	}
}

func TestADrainIsNotReservedWhenNothingAnswers(t *testing.T) {
	observer := must(NewObserver(ObserverOptions{Endpoints: []string{"a:2379"}}))
	defer observer.Close()
	reservation := must(observer.Reservation(Drain{Hosts: []string{"a"}}, "a drain", 60_000, AdviceOptions{}))
	defer reservation.Close()

	first, last := must(reservation.Advance(0, nil)), must(reservation.Advance(60_000, nil))
	if first.Verdict != nil || last.Verdict == nil || last.Verdict.Answer != AnswerUnknown {
		t.Fatalf("the turns are %+v and %+v", first, last)
	}
}

func TestANilGoalIsNamed(t *testing.T) {
	_, err := Evidence{}.Plan(nil, PlanOptions{})
	if !errors.Is(err, ErrInvalidArgument) || !strings.Contains(err.Error(), "Goal is nil") {
		t.Fatalf("the plan gave %v", err)
	}
}
