package live

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"raft-roster/roster"
)

// No answer to these calls is nearly so long. The limit keeps a page that never ends from filling the memory.
const longestReply = 4 << 20

// transport sends the calls of one look or one step, and keeps its time.
//
// Its connections are its own. The client's goes to any member, and gRPC would back off from one that has restarted.
type transport struct {
	ctx     context.Context
	close   context.CancelFunc
	client  *clientv3.Client
	http    http.RoundTripper
	began   time.Time
	replies chan roster.CallReply
	links   map[string]*link
}

// link is the way to one endpoint.
type link struct {
	dial func() (*grpc.ClientConn, error)
	// The words of the last gRPC call that failed.
	failure atomic.Pointer[string]
}

func newTransport(ctx context.Context, client *clientv3.Client, http http.RoundTripper) *transport {
	ctx, cancel := context.WithCancel(ctx)
	return &transport{ctx, cancel, client, http, time.Now(), make(chan roster.CallReply), map[string]*link{}}
}

func (t *transport) nowMs() uint64 { return uint64(time.Since(t.began).Milliseconds()) }

// exchange sends the calls side by side, and waits for the next reply to any call, or until wakeAtMs.
func (t *transport) exchange(calls []roster.Call, wakeAtMs uint64) ([]roster.CallReply, error) {
	if err := t.ended(); err != nil {
		return nil, err
	}
	for _, call := range calls {
		link := t.linkTo(call.Endpoint)
		go func() {
			select {
			case t.replies <- roster.CallReply{ID: call.ID, Result: t.send(link, call)}:
			case <-t.ctx.Done():
			}
		}()
	}
	var replies []roster.CallReply
	select {
	case reply := <-t.replies:
		replies = append(replies, reply)
	case <-time.After(time.Until(t.began.Add(time.Duration(wakeAtMs) * time.Millisecond))):
	case <-t.ctx.Done():
	case <-t.client.Ctx().Done():
	}
	return replies, t.ended()
}

// ended is checked after each reply too, since a call that the caller has cut short says nothing of the member.
func (t *transport) ended() error {
	if err := t.client.Ctx().Err(); err != nil {
		return fmt.Errorf("the etcd client is closed: %w", err)
	}
	// A request can notice the deadline a moment before the context does.
	if deadline, ok := t.ctx.Deadline(); ok && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return t.ctx.Err()
}

func (t *transport) linkTo(endpoint string) *link {
	if t.links[endpoint] == nil {
		t.links[endpoint] = &link{dial: sync.OnceValues(func() (*grpc.ClientConn, error) { return t.dial(endpoint) })}
	}
	return t.links[endpoint]
}

// dial connects with the client's TLS settings, token and dial options.
func (t *transport) dial(endpoint string) (*grpc.ClientConn, error) {
	// Where the client was given no scheme, it alone knows whether to use TLS, and http:// would turn that off.
	if address := strings.TrimPrefix(endpoint, "http://"); slices.Contains(t.client.Endpoints(), address) {
		endpoint = address
	}
	conn, err := t.client.Dial(endpoint)
	if err == nil {
		context.AfterFunc(t.ctx, func() { conn.Close() })
	}
	return conn, err
}

func (t *transport) send(link *link, call roster.Call) roster.CallResult {
	// It ends a little early, so that what invoke has heard by then still counts.
	ctx, cancel := context.WithTimeout(t.ctx, time.Duration(call.TimeoutMs)*time.Millisecond*9/10)
	defer cancel()

	var result roster.CallResult
	err := errors.New("the client speaks only gRPC")
	switch {
	case call.Method == roster.CallMethodGRPC:
		result, err = link.invoke(ctx, call)
	case call.Method == roster.CallMethodGet && t.http != nil:
		result, err = get(ctx, t.http, call)
	default:
		// The gateway is asked for once gRPC has failed there, and that failure is all that is known of the endpoint.
		if failure := link.failure.Load(); failure != nil {
			err = errors.New(*failure)
		}
	}
	if err != nil {
		return roster.CallResultFailed{Error: err.Error()}
	}
	return result
}

func (l *link) invoke(ctx context.Context, call roster.Call) (roster.CallResult, error) {
	request, err := base64.StdEncoding.DecodeString(call.Body)
	if err != nil {
		return nil, err
	}
	conn, err := l.dial()
	if err != nil {
		l.failure.Store(new(err.Error()))
		return nil, err
	}
	if call.Token != nil {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", *call.Token)
	}

	// When a member refuses the token, the client logs in again, which hangs without a quorum. It then reports the
	// time-out of that login, which would make a member that has answered seem to be down.
	var heard atomic.Pointer[error]
	var reply []byte
	err = conn.Invoke(ctx, call.Path, request, &reply, grpc.ForceCodec(passThrough{}), grpc.WaitForReady(false),
		grpc.MaxCallRecvMsgSize(longestReply), grpc.OnFinish(func(err error) { heard.Store(&err) }))
	if err == nil {
		return roster.CallResultGRPC{Body: base64.StdEncoding.EncodeToString(reply)}, nil
	}
	if last := heard.Load(); last != nil && *last != nil {
		err = *last
	}
	failure, ok := status.FromError(err)
	l.failure.Store(new(failure.Message()))
	if !ok {
		return nil, err
	}
	return roster.CallResultGRPC{Code: uint32(failure.Code()), Message: failure.Message()}, nil
}

// get follows no redirect, as a round tripper never does.
func get(ctx context.Context, via http.RoundTripper, call roster.Call) (roster.CallResult, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, call.Endpoint+call.Path, nil)
	if err != nil {
		return nil, err
	}
	response, err := via.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, longestReply))
	return roster.CallResultHTTP{Status: uint16(response.StatusCode), Body: string(body)}, err
}

// passThrough is a gRPC codec for messages that the core encodes and decodes.
type passThrough struct{}

func (passThrough) Name() string { return "proto" }

func (passThrough) Marshal(message any) ([]byte, error) { return message.([]byte), nil }

func (passThrough) Unmarshal(data []byte, message any) error {
	*message.(*[]byte) = slices.Clone(data)
	return nil
}
