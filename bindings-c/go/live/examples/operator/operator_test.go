//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"raft-roster/roster/live/internal/loopback"
)

// The test runs its own binary as the operator, so that it has a process to kill.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_OPERATOR") != "" {
		main()
	}
	m.Run()
}

// What the cluster holds is always read with etcd's own client, and never through the package under test.
func TestAClusterGrowsHealsRisesAndFallsWhileItsOperatorIsKilled(t *testing.T) {
	c := newCluster(t)
	c.pursue("3.6", 1)
	stopWriting := c.write()

	c.pursue("3.6", 3, "Start")
	grown := c.expect("3.6")

	// The founder's flags would found another cluster on an empty disk.
	check(t, c.host.stop("m1"))
	check(t, os.RemoveAll(c.host.path("m1", ".etcd")))
	c.pursue("3.6", 3, "Remove")
	healed := c.expect("3.6")
	if healed[0] == grown[0] || !slices.Equal(healed[1:], grown[1:]) {
		t.Fatalf("only m1 should have a new ID, but they went from %x to %x", grown, healed)
	}

	c.pursue("3.7", 3, "SwapBinary")
	c.expect("3.7")
	c.pursue("3.6", 3, "EnableDowngrade", "SwapBinary")
	if ids := c.expect("3.6"); !slices.Equal(ids, healed) {
		t.Fatalf("a change of version has changed the IDs from %x to %x", healed, ids)
	}

	acknowledged := stopWriting()
	for _, m := range c.members {
		c.expectKeys(m, acknowledged)
	}
	t.Logf("every member has all %d acknowledged writes", len(acknowledged))
}

type cluster struct {
	*testing.T
	host    host
	members []member
	client  *clientv3.Client
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{T: t, host: host{directory: t.TempDir(), binaries: loopback.Binaries(t)}}
	for _, name := range []string{"m1", "m2", "m3"} {
		c.members = append(c.members, member{name, "http://" + loopback.Address(t), "http://" + loopback.Address(t)})
		t.Cleanup(func() {
			check(t, c.host.stop(name))
			if log, _ := os.ReadFile(c.host.path(name, ".log")); t.Failed() {
				t.Logf("the end of the log of %s:\n%s", name, log[max(0, len(log)-4000):])
			}
		})
	}
	c.client = c.connect(c.members...)
	return c
}

func (c *cluster) connect(members ...member) *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{Endpoints: spec{Members: members}.clientURLs(), Logger: zap.NewNop()})
	check(c.T, err)
	c.Cleanup(func() { client.Close() })
	return client
}

// pursue declares a cluster, and runs operators until one finds it so. Each but the last is killed when it has
// reported the next of these reasons.
func (c *cluster) pursue(version string, size int, killAt ...string) {
	path := filepath.Join(c.host.directory, "spec.json")
	data, err := json.Marshal(spec{version, c.members[:size]})
	check(c.T, err)
	check(c.T, os.WriteFile(path, data, 0o600))
	for _, reason := range append(killAt, "GoalMet") {
		c.operateUntil(path, reason)
	}
}

func (c *cluster) operateUntil(path, reason string) {
	ctx, kill := context.WithTimeout(c.Context(), 4*time.Minute)
	operator := exec.CommandContext(ctx, os.Args[0], path, c.host.directory, c.host.binaries)
	// Nothing else is passed on, since whoever runs the tests may have a real cluster in the ETCD_ variables.
	operator.Env, operator.Stderr = []string{"RUN_AS_OPERATOR=1", "ETCD_ELECTION_TIMEOUT=2500"}, os.Stderr
	output, err := operator.StdoutPipe()
	check(c.T, err)
	check(c.T, operator.Start())
	defer operator.Wait()
	defer kill()

	last := ""
	for lines := bufio.NewScanner(output); lines.Scan(); last = lines.Text() {
		if lines.Text() != last {
			c.Log(lines.Text())
		}
		switch strings.Fields(lines.Text())[1] {
		case reason:
			return
		case "GoalMet":
			c.Fatalf("the goal was met without the step %s", reason)
		}
	}
	c.Fatalf("the operator never came to %s", reason)
}

// expect wants three voters on this line with no downgrade left enabled, and gives their IDs in order of name.
func (c *cluster) expect(line string) (ids []uint64) {
	for _, m := range c.members {
		ctx, cancel := context.WithTimeout(c.Context(), time.Minute)
		defer cancel()
		status, err := c.client.Status(ctx, m.ClientURL)
		check(c.T, err)
		list, err := c.connect(m).MemberList(ctx, clientv3.WithSerializable())
		check(c.T, err)
		if len(list.Members) != 3 || status.IsLearner || !strings.HasPrefix(status.Version, line+".") || status.DowngradeInfo.GetEnabled() {
			c.Fatalf("%s should be one of three voters on %s, and says %v of %v", m.Name, line, status, list.Members)
		}
		// A follower may be a moment behind the leader.
		loopback.Eventually(c.T, func() error { return hasClusterVersion(m, line) })
		ids = append(ids, status.Header.MemberId)
	}
	return ids
}

func hasClusterVersion(m member, line string) error {
	response, err := http.Get(m.ClientURL + "/version")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), `"etcdcluster":"`+line+`.0"`) {
		return fmt.Errorf("%s should report cluster version %s, and says %s", m.Name, line, page)
	}
	return nil
}

// write goes on until the function that it returns is called, which gives the keys that etcd has acknowledged.
func (c *cluster) write() func() []string {
	ctx, stop := context.WithCancel(c.Context())
	done := make(chan []string, 1)
	go func() {
		var keys []string
		for n := 0; ctx.Err() == nil; n++ {
			key := fmt.Sprintf("key/%d", n)
			attempt, cancel := context.WithTimeout(ctx, 2*time.Second)
			if _, err := c.client.Put(attempt, key, ""); err == nil {
				keys = append(keys, key)
			}
			cancel()
			time.Sleep(time.Second / 20)
		}
		done <- keys
	}()
	return func() []string { stop(); return <-done }
}

func (c *cluster) expectKeys(m member, keys []string) {
	if len(keys) < 20 {
		c.Fatalf("only %d writes were acknowledged, which shows too little", len(keys))
	}
	client, stored := c.connect(m), map[string]bool{}
	loopback.Eventually(c.T, func() error {
		ctx, cancel := context.WithTimeout(c.Context(), 10*time.Second)
		defer cancel()
		reply, err := client.Get(ctx, "key/", clientv3.WithPrefix())
		if err == nil {
			for _, pair := range reply.Kvs {
				stored[string(pair.Key)] = true
			}
		}
		return err
	})
	if lost := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return stored[key] }); len(lost) > 0 {
		c.Errorf("%s has lost the acknowledged writes %v", m.Name, lost)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
