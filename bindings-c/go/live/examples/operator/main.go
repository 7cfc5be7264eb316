//go:build unix

// Command operator keeps a cluster of local etcd processes as a file declares it. It may be killed at any point.
//
//	operator SPEC DIRECTORY BINARIES
//
// SPEC is read again on every pass. DIRECTORY holds the members' data, and BINARIES has 3.6/etcd, 3.7/etcd and so on.
// Each pass prints the status, the reason and the message that a Kubernetes operator would put in its condition.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"raft-roster/roster"
	"raft-roster/roster/live"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: operator SPEC DIRECTORY BINARIES")
	}
	for {
		result, err := reconcile(context.Background(), os.Args[1], host{directory: os.Args[2], binaries: os.Args[3]})
		if err != nil {
			result = live.Result{Reason: "Error", Message: err.Error()}
		}
		fmt.Println(result.Done, result.Reason, result.Message)
		time.Sleep(max(result.RequeueAfter, time.Second/2))
	}
}

func reconcile(ctx context.Context, path string, host host) (live.Result, error) {
	spec, err := readSpec(path)
	if err != nil {
		return live.Result{}, err
	}
	if err := host.supervise(spec); err != nil {
		return live.Result{}, err
	}
	client, err := clientv3.New(clientv3.Config{Endpoints: spec.clientURLs(), Logger: zap.NewNop()})
	if err != nil {
		return live.Result{}, err
	}
	defer client.Close()

	evidence, err := live.Look(ctx, client, live.Options{})
	if err != nil {
		return live.Result{}, err
	}
	status, err := evidence.Status(roster.AdviceOptions{})
	if err != nil {
		return live.Result{}, err
	}
	var options live.Options
	options.Applier.Plan.Advice.Lost = lost(status, host)

	// The goals follow from the spec alone, so there is no progress to store.
	var result live.Result
	for _, goal := range []roster.Goal{roster.GoalMembers{Members: spec.voters()}, roster.GoalVersion{Version: spec.Version}} {
		if result, err = live.Reconcile(ctx, client, goal, options); err != nil {
			return result, err
		}
		if !result.Done {
			return result, carryOut(result, spec, host)
		}
	}
	// A member that has been removed exits by itself, so no plan is left to say that it must not be started again.
	return result, host.retireAllBut(spec)
}

// lost gives the members whose data is gone, which no look can show. It gives IDs, since newcomers take their names.
func lost(status roster.StatusReport, host host) (ids []string) {
	for _, member := range status.Members {
		if member.Name != nil && host.hasLost(*member.Name) {
			ids = append(ids, "0x"+member.ID.String())
		}
	}
	return ids
}

func carryOut(result live.Result, spec spec, host host) error {
	switch step := result.Step; {
	case step == nil:
		return nil
	case step.Action == roster.ActionSwapBinary:
		return host.swap(*step.Member, step.Version, step.Flags)
	case step.Action == roster.ActionStop:
		return host.retire(*step.Member)
	case step.Action == roster.ActionStart && step.Data == roster.StartDataKeep:
		return host.start(*step.Member)
	case step.Action == roster.ActionStart:
		version := step.Version
		if version == "" {
			version = result.Status.ClusterVersion
		}
		return host.create(spec.member(*step.Member), step.MemberID, version, step.Flags)
	default:
		return fmt.Errorf("this operator cannot take the step: %s", step.Description)
	}
}
