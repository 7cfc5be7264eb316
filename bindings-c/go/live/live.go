// Package live looks at a running etcd cluster and takes it to a goal, through etcd's own client.
//
// It is made for a reconciler. No call waits for the cluster to change, and none keeps anything for the next, so the
// caller may be killed at any point. Every decision is that of [roster.Observer] and [roster.Applier].
package live

import (
	"context"
	"net/http"

	clientv3 "go.etcd.io/etcd/client/v3"

	"raft-roster/roster"
)

// Options say how to look and how to plan. The zero value serves most clusters.
type Options struct {
	// Observer has the time limit of a request, and whether to ask the client URLs that the members list. The endpoints
	// are always the client's. Set UseTLS if the client has TLS and its endpoints have no scheme.
	Observer roster.ObserverOptions
	// Applier has the options of the plan, and whether a step may interrupt the quorum. OneStep is always set.
	Applier roster.ApplierOptions
	// HTTP fetches /version and /metrics, since the client speaks only gRPC and does not give out its TLS settings.
	// Without it, no restart can be seen, nor the cluster version of etcd 3.4.
	HTTP http.RoundTripper
}

// Look asks every member at once about itself and its cluster. A member that does not answer is part of the evidence.
func Look(ctx context.Context, client *clientv3.Client, options Options) (roster.Evidence, error) {
	observer, err := newObserver(client, options)
	if err != nil {
		return roster.Evidence{}, err
	}
	defer observer.Close()
	network := newTransport(ctx, client, options.HTTP)
	defer network.close()

	turn, err := observer.Look(network.nowMs())
	for err == nil && turn.Evidence == nil {
		var replies []roster.CallReply
		if replies, err = network.exchange(turn.Calls, turn.WakeAtMs); err == nil {
			turn, err = observer.Advance(network.nowMs(), replies)
		}
	}
	if err != nil {
		return roster.Evidence{}, err
	}
	return *turn.Evidence, nil
}

// Reconcile looks at the cluster once, and takes the step that is due on the way to the goal: it sends the request if
// the step is etcd's, and returns the step if it is the caller's.
//
// A cluster in trouble is a [Result]. An error means that the goal or the options are malformed, the client is closed,
// or the context has ended. A request may have taken effect even then, which the next call will see.
func Reconcile(ctx context.Context, client *clientv3.Client, goal roster.Goal, options Options) (Result, error) {
	observer, err := newObserver(client, options)
	if err != nil {
		return Result{}, err
	}
	defer observer.Close()
	options.Applier.OneStep = true
	applier, err := observer.Applier(goal, options.Applier)
	if err != nil {
		return Result{}, err
	}
	defer applier.Close()
	network := newTransport(ctx, client, options.HTTP)
	defer network.close()

	var result Result
	var replies []roster.CallReply
	for {
		turn, err := applier.Advance(network.nowMs(), replies)
		if err != nil {
			return Result{}, err
		}
		result.record(turn)
		if turn.Ending != nil {
			return result, nil
		}
		if replies, err = network.exchange(turn.Calls, turn.WakeAtMs); err != nil {
			return Result{}, err
		}
	}
}

func newObserver(client *clientv3.Client, options Options) (*roster.Observer, error) {
	options.Observer.Endpoints = nil
	if client != nil {
		options.Observer.Endpoints = client.Endpoints()
	}
	return roster.NewObserver(options.Observer)
}
