package live_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"raft-roster/roster"
	"raft-roster/roster/live"
	"raft-roster/roster/live/internal/loopback"
)

// until reconciles until the result has this reason.
func until(t *testing.T, reason string, client *clientv3.Client, goal roster.Goal, options live.Options) (result live.Result) {
	t.Helper()
	loopback.Eventually(t, func() (err error) {
		result, err = live.Reconcile(t.Context(), client, goal, options)
		check(t, err)
		if result.Reason != reason {
			return fmt.Errorf("the reason is not %s but %s: %s", reason, result.Reason, result.Message)
		}
		return nil
	})
	return result
}

func TestItUsesTheClientsCertificateAndLogin(t *testing.T) {
	t.Parallel()
	secure, flags := certify(t)
	nodes := found(t, "3.6", 2, "https", append(flags, "--bcrypt-cost=4")...)
	config := enableAuth(t, clientv3.Config{Endpoints: []string{nodes[0].clientURL}, TLS: secure})
	client, version := connect(t, config), roster.GoalVersion{Version: "3.6"}

	met := until(t, "GoalMet", client, version, live.Options{})
	if !met.Done || met.RequeueAfter != 0 || met.Step != nil || met.Status.ClusterVersion != "3.6.0" {
		t.Errorf("a goal that is met gave %+v", met)
	}

	// The second member is found only if the scheme is known. The first is reached over TLS either way.
	config.Endpoints = []string{strings.TrimPrefix(nodes[0].clientURL, "https://")}
	bare := connect(t, config)
	until(t, "GoalMet", bare, version, live.Options{Observer: roster.ObserverOptions{UseTLS: true}})
	loopback.Eventually(t, func() error {
		evidence, err := live.Look(t.Context(), bare, live.Options{})
		check(t, err)
		if len(evidence.Lists) != 1 {
			return fmt.Errorf("one member should have given its list, and the evidence is %+v", evidence)
		}
		return nil
	})

	if refused := until(t, "OutageNotAllowed", client, roster.GoalVersion{Version: "3.7"}, live.Options{}); !refused.Blocked || refused.Step != nil {
		t.Errorf("a swap in a cluster of two gave %+v", refused)
	}

	add := roster.GoalAdd{Newcomer: "m3=http://" + loopback.Address(t)}
	distrusting := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: secure.Certificates}
	stranger := connect(t, clientv3.Config{Endpoints: []string{nodes[0].clientURL}, TLS: distrusting})
	if result := until(t, "TlsFailed", stranger, add, live.Options{}); result.Blocked || result.Plan.Recovery != nil {
		t.Errorf("a failed handshake should leave everything unknown, and gave %+v", result)
	}

	// Only root may add the learner that is then to be started.
	nobody := connect(t, clientv3.Config{Endpoints: []string{nodes[0].clientURL}, TLS: secure})
	if result := until(t, "StepRefused", nobody, add, live.Options{}); !result.Blocked || !strings.Contains(result.Message, "etcdserver: ") {
		t.Errorf("a client that has not logged in gave %+v", result)
	}
	until(t, "Start", client, add, live.Options{})
}

func TestAMemberThatRefusesAnOldTokenWithoutAQuorumIsNotTakenForSilent(t *testing.T) {
	t.Parallel()
	nodes := found(t, "3.6", 2, "http", "--auth-token-ttl=1", "--bcrypt-cost=4")
	client := connect(t, enableAuth(t, clientv3.Config{Endpoints: []string{nodes[0].clientURL}}))
	nodes[1].kill()

	loopback.Eventually(t, func() error {
		// Each use of the token would renew it.
		time.Sleep(3 * time.Second)
		evidence, err := live.Look(t.Context(), client, live.Options{Observer: roster.ObserverOptions{TimeoutMs: new(uint64(2000))}})
		check(t, err)
		if text := fmt.Sprintf("%+v", evidence.Endpoints); !strings.Contains(text, "invalid auth token") {
			return fmt.Errorf("the refusal is not among the reports: %s", text)
		}
		return nil
	})
}

func TestALostQuorumBlocksTheGoal(t *testing.T) {
	t.Parallel()
	nodes := found(t, "3.7", 2, "http")
	client := connect(t, clientv3.Config{Endpoints: []string{nodes[0].clientURL}})
	until(t, "GoalMet", client, roster.GoalVersion{Version: "3.7"}, live.Options{})
	nodes[1].kill()

	result := until(t, "QuorumLost", client, roster.GoalAdd{Newcomer: "m3=http://" + loopback.Address(t)}, live.Options{})
	if !result.Blocked || result.Done || result.RequeueAfter <= 0 || !strings.Contains(result.Message, "m2") {
		t.Errorf("a lost quorum gave %+v", result)
	}
}

func TestOnEtcd34TheClusterVersionTakesHTTP(t *testing.T) {
	t.Parallel()
	client := connect(t, clientv3.Config{Endpoints: []string{found(t, "3.4", 1, "http")[0].clientURL}})
	until(t, "GoalMet", client, roster.GoalVersion{Version: "3.4"}, live.Options{HTTP: &http.Transport{DisableKeepAlives: true}})
	until(t, "ClusterVersionUnknown", client, roster.GoalVersion{Version: "3.4"}, live.Options{})
}

func TestThePlansGoalRemembersARestart(t *testing.T) {
	t.Parallel()
	m1 := found(t, "3.6", 1, "http")[0]
	client := connect(t, clientv3.Config{Endpoints: []string{m1.clientURL}})
	options := live.Options{Applier: roster.ApplierOptions{AllowDowntime: true}, HTTP: &http.Transport{DisableKeepAlives: true}}

	ordered := until(t, "Restart", client, roster.GoalRestart{}, options)
	// Until the member has restarted, the same goal gives the same step.
	if again := until(t, "Restart", client, ordered.Plan.Goal, options); again.Step == nil || *again.Step.Member != "m1" {
		t.Fatalf("a restart that is due gave %+v", again)
	}
	// Two start times that are close together count as the same.
	time.Sleep(3 * time.Second)
	m1.kill()
	m1.start(t, m1.process.Args...)
	until(t, "GoalMet", client, ordered.Plan.Goal, options)
}

func TestACallEndsWithItsContextOrItsClient(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer silent.Close()
	client := connect(t, clientv3.Config{Endpoints: []string{silent.Addr().String()}})
	// Nothing else would end the call within the hour.
	options := live.Options{Observer: roster.ObserverOptions{TimeoutMs: new(uint64(3_600_000))}}
	goal := roster.GoalRemove{Member: "m1"}

	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := live.Reconcile(ctx, client, goal, options); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a deadline gave %v", err)
	}
	ctx, cancel = context.WithCancel(t.Context())
	time.AfterFunc(time.Second/4, cancel)
	if _, err := live.Look(ctx, client, options); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context gave %v", err)
	}
	time.AfterFunc(time.Second/4, func() { client.Close() })
	if _, err := live.Reconcile(t.Context(), client, goal, options); !strings.Contains(fmt.Sprint(err), "client is closed") {
		t.Errorf("a closed client gave %v", err)
	}
}

func TestBadArgumentsAreErrors(t *testing.T) {
	t.Parallel()
	client := connect(t, clientv3.Config{Endpoints: []string{loopback.Address(t)}})
	if _, err := live.Look(t.Context(), nil, live.Options{}); !errors.Is(err, roster.ErrInvalidArgument) {
		t.Errorf("no client gave %v", err)
	}
	for _, goal := range []roster.Goal{nil, roster.GoalMembers{Members: "m1"}} {
		if _, err := live.Reconcile(t.Context(), client, goal, live.Options{}); !errors.Is(err, roster.ErrInvalidArgument) {
			t.Errorf("the goal %v gave %v", goal, err)
		}
	}
}
