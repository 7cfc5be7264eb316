// Package oracle answers questions with etcd's own code: one JSON request a line on standard input,
// and one JSON answer a line on standard output. It opens no socket.
//
// This is what all lines of etcd share. Each line's oracle command adds an [Adapter].
package oracle

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"go.etcd.io/etcd/api/v3/version"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// Log discards all that etcd logs, and turns its exits into panics.
var Log = zap.New(zapcore.NewNopCore(), zap.OnFatal(zapcore.WriteThenPanic))

// request has the arguments of every operation. Each reads the few that it needs.
type request struct {
	Op          string
	Text, Other string
	URLs        []string
	Seconds     int64
	ID          id
	Learner     bool
	MaxLearners int `json:"max_learners"`
	Strict      bool
	Entry       Entry
	Members     []member
	Records     map[string]string
	Reports     Reports
	ConnectedMs map[id]int64  `json:"connected_ms"`
	MatchIndex  map[id]uint64 `json:"match_index"`
}

// Reports are the members' answers to /version, by ID. A silent member's is nil.
type Reports = map[string]*version.Versions

// answer says "error" where etcd returned one, and "crash" where it panicked or exited.
type answer map[string]any

func refusal(err error) answer {
	if err == nil {
		return answer{}
	}
	return answer{"error": err.Error()}
}

// id is hex in JSON, since not every reader keeps 64 bits of a number.
type id types.ID

func (i id) MarshalText() ([]byte, error) { return []byte(types.ID(i).String()), nil }

func (i *id) UnmarshalText(text []byte) error {
	parsed, err := types.IDFromString(string(text))
	*i = id(parsed)
	return err
}

// Serve answers requests until its input ends.
func Serve(newAdapter func() Adapter) {
	// The work is serial and the heap small, so the defaults spend a third of the time scheduling and collecting.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(400)
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		log.Fatal("a request made etcd resolve a name")
		return nil, nil
	}}
	dir, err := os.MkdirTemp("", "oracle")
	if err != nil {
		log.Fatal(err)
	}
	err = serve(&session{newAdapter: newAdapter, path: filepath.Join(dir, "db")})
	if err = errors.Join(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func serve(s *session) error {
	in, out := json.NewDecoder(bufio.NewReader(os.Stdin)), json.NewEncoder(os.Stdout)
	in.DisallowUnknownFields()
	for {
		var r request
		if err := in.Decode(&r); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		operation, ok := operations[r.Op]
		if !ok {
			return fmt.Errorf("unknown operation %q", r.Op)
		}
		if err := out.Encode(survive(operation, s, r)); err != nil {
			return err
		}
	}
}

var operations = map[string]func(*session, request) answer{
	"release":   func(*session, request) answer { return answer{"release": version.Version} },
	"urls":      parseURLs,
	"found":     found,
	"assign":    assignIDs,
	"versions":  compareVersions,
	"load":      (*session).load,
	"start":     (*session).start,
	"apply":     (*session).apply,
	"snapshot":  (*session).snapshot,
	"restart":   (*session).restart,
	"undo":      (*session).undo,
	"add":       (*session).mayAdd,
	"remove":    (*session).mayRemove,
	"promote":   (*session).mayPromote,
	"monitor":   (*session).monitor,
	"downgrade": (*session).mayDowngrade,
}

func survive(operation func(*session, request) answer, s *session, r request) (a answer) {
	defer func() {
		if cause := recover(); cause != nil {
			a = answer{"crash": fmt.Sprint(cause)}
		}
	}()
	return operation(s, r)
}

// Must is for failures of the oracle itself, which must not pass for etcd's.
func Must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
