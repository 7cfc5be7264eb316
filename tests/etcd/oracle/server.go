package oracle

import (
	"encoding/hex"
	"reflect"
	"sync"
	"time"

	"github.com/coreos/go-semver/semver"
	bolt "go.etcd.io/bbolt"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/pkg/v3/wait"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/etcdserver/api/rafthttp"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v2store"
	"go.etcd.io/etcd/server/v3/etcdserver/cindex"
	"go.uber.org/zap"
)

// An Adapter is the part of one run of a server that differs between lines.
type Adapter interface {
	// Open gives the server its backend and a cluster on it, which has read nothing yet.
	Open(s *Server, path string)
	// Attach gives the server its v2 store, a Raft that starts from this snapshot, and its appliers.
	Attach(from Snapshot)
	// Apply runs the apply loop on one entry, and says whether the server would now stop.
	Apply(Entry) bool
	// Snapshot fills in all but the index.
	Snapshot() Snapshot
	// Lead makes Raft report this progress of the nodes that it tracks or, given nil, follow.
	Lead(matchIndex func(node uint64) uint64)
	// Monitor gives the version that the leader would propose, and whether it would end the downgrade.
	Monitor(Reports) (*semver.Version, bool)
	// ValidateDowngrade is called only once the cluster has a version.
	ValidateDowngrade(target *semver.Version) error
	IsValidVersionChange(from, to *semver.Version) bool
}

// Entry is a committed Raft entry.
type Entry struct {
	Type        int32
	Term, Index uint64
	Data        hexBytes
}

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode([]byte{}, text)
	return err
}

// Snapshot is what a server restarts from, besides its backend.
type Snapshot struct {
	Index            uint64
	V2Store          []byte
	Voters, Learners []uint64
}

// Store gives a v2 store with the snapshot's content.
func (s Snapshot) Store() v2store.Store {
	store := v2store.New(etcdserver.StoreClusterPrefix, etcdserver.StoreKeysPrefix)
	if s.V2Store != nil {
		Must(store.Recovery(s.V2Store))
	}
	return store
}

// Server is a real EtcdServer that is never started, with only the parts that membership needs.
type Server struct {
	Etcd        *etcdserver.EtcdServer
	ID          types.ID
	MaxLearners int
	Index       cindex.ConsistentIndexer
	// Hooks are the backend's hooks, which store the index and Raft's configuration.
	Hooks   any
	Cluster *membership.RaftCluster
	Backend interface {
		SetTxPostLockInsideApplyHook(func())
		ForceCommit()
		Close() error
	}

	adapter   Adapter
	transport transport
	proposer  proposer
}

func open(adapter Adapter, path string, settings request) *Server {
	s := &Server{
		Etcd:        new(etcdserver.EtcdServer),
		ID:          types.ID(settings.ID),
		MaxLearners: settings.MaxLearners,
		Index:       cindex.NewConsistentIndex(nil),
		adapter:     adapter,
		transport:   transport{peers: map[id][]string{}},
	}
	s.Etcd.Cfg.StrictReconfigCheck, s.Etcd.Cfg.WarningApplyDuration = settings.Strict, time.Hour
	s.Hooks = reflect.New(Field(s.Etcd, "beHooks").Type().Elem()).Interface()
	Set(s.Hooks, map[string]any{"lg": Log, "indexer": s.Index})
	adapter.Open(s, path)
	Set(s.Etcd, map[string]any{
		"lg": Log, "lgMu": new(sync.RWMutex), "cluster": s.Cluster, "consistIndex": s.Index, "beHooks": s.Hooks,
		"w": &s.proposer, "applyWait": wait.NewTimeList(), "r.transport": &s.transport,
	})
	s.Backend.SetTxPostLockInsideApplyHook(indexHook(s.Etcd))
	return s
}

func (s *Server) recover() {
	s.Cluster.Recover(func(*zap.Logger, *semver.Version) {})
	for _, m := range s.Cluster.Members() {
		if m.ID != s.ID {
			s.transport.peers[id(m.ID)] = m.PeerURLs
		}
	}
}

// state is all that the cluster holds in memory, and the answers that follow from it alone.
func (s *Server) state() answer {
	c := s.Cluster
	removed, removable := map[id]bool{}, map[id]bool{}
	for gone := range Field(c, "removed").Interface().(map[types.ID]bool) {
		removed[id(gone)] = c.IsIDRemoved(gone)
	}
	for _, m := range c.MemberIDs() {
		removable[id(m)] = c.IsReadyToRemoveVotingMember(uint64(m))
	}
	a := answer{
		"members": membersOf(c), "removed": removed, "version": c.Version(), "downgrade": nil,
		"ready_to_add": c.IsReadyToAddVotingMember(), "ready_to_remove": removable,
		"ready_to_promote": c.IsReadyToPromoteMember(0),
	}
	if downgrade := c.DowngradeInfo(); downgrade.Enabled {
		a["downgrade"] = downgrade.GetTargetVersion()
	}
	return a
}

// stored is the whole backend file, by "bucket/key". Numbers are in hex, and the rest is text.
func (s *Server) stored() map[string]string {
	s.Backend.ForceCommit()
	records := map[string]string{}
	Must(Field(s.Backend, "db").Interface().(*bolt.DB).View(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, bucket *bolt.Bucket) error {
			return bucket.ForEach(func(key, value []byte) error {
				place := string(name) + "/" + string(key)
				records[place] = string(value)
				if place == "meta/consistent_index" || place == "meta/term" {
					records[place] = hex.EncodeToString(value)
				}
				return nil
			})
		})
	}))
	return records
}

// transport dials nobody. Like the real one, it panics on a URL that it cannot parse.
type transport struct {
	rafthttp.Transporter
	peers map[id][]string
	since map[id]time.Time
}

func (t *transport) AddPeer(peer types.ID, urls []string) {
	if _, known := t.peers[id(peer)]; !known {
		types.MustNewURLs(urls)
		t.peers[id(peer)] = urls
	}
}

func (t *transport) UpdatePeer(peer types.ID, urls []string) {
	if _, known := t.peers[id(peer)]; known {
		t.RemovePeer(peer)
		t.AddPeer(peer, urls)
	}
}

func (t *transport) RemovePeer(peer types.ID) { delete(t.peers, id(peer)) }

func (t *transport) ActiveSince(peer types.ID) time.Time { return t.since[id(peer)] }

func (t *transport) connect(connectedMs map[id]int64) {
	t.since = map[id]time.Time{}
	for peer, ms := range connectedMs {
		t.since[peer] = time.Now().Add(-time.Duration(ms) * time.Millisecond)
	}
}

// proposer catches what the apply loop tells whoever proposed a conf change.
type proposer struct {
	wait.Wait
	err error
}

func (p *proposer) IsRegistered(uint64) bool { return false }

func (p *proposer) Trigger(_ uint64, result any) {
	if reflect.TypeOf(result).String() == "*etcdserver.confChangeResponse" {
		p.err, _ = Field(result, "err").Interface().(error)
	}
}
