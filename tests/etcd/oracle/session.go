package oracle

import (
	"encoding/json"
	"errors"
	"os"
	"strings"

	bolt "go.etcd.io/bbolt"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
)

// session is the life of one member, across restarts.
type session struct {
	newAdapter func() Adapter
	path       string
	blank      []byte
	settings   request
	server     *Server
	log        []Entry
	from       Snapshot
	// steps are all that has changed the member since its start, so that the last can be undone.
	steps []func()
}

func (s *session) stop() {
	if s.server != nil {
		Must(s.server.Backend.Close())
		s.server = nil
	}
}

// wipe leaves a backend file with only these records.
func (s *session) wipe(records map[string]string) {
	s.stop()
	s.log, s.from = nil, Snapshot{}
	if s.blank == nil {
		store(s.path, nil)
		var err error
		s.blank, err = os.ReadFile(s.path)
		Must(err)
	}
	// bbolt syncs a file that it creates, whatever its options say, and ext4 one that is truncated. It
	// reads nothing past the pages that it knows of, so the start of the old file is simply overwritten.
	file, err := os.OpenFile(s.path, os.O_WRONLY, 0)
	Must(err)
	_, err = file.Write(s.blank)
	Must(errors.Join(err, file.Close()))
	if len(records) > 0 {
		store(s.path, records)
	}
}

func store(path string, records map[string]string) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true, NoGrowSync: true})
	Must(err)
	Must(db.Update(func(tx *bolt.Tx) error {
		_, err := tx.CreateBucketIfNotExists([]byte("meta"))
		for place, value := range records {
			name, key, _ := strings.Cut(place, "/")
			bucket, missing := tx.CreateBucketIfNotExists([]byte(name))
			Must(missing)
			err = errors.Join(err, bucket.Put([]byte(key), []byte(value)))
		}
		return err
	}))
	Must(db.Close())
}

func (s *session) boot() {
	s.stop()
	s.server = open(s.newAdapter(), s.path, s.settings)
	s.server.adapter.Attach(s.from)
	s.server.recover()
	for _, entry := range s.log[s.from.Index:] {
		s.server.adapter.Apply(entry)
	}
}

func (s *session) do(step func()) answer {
	s.steps = append(s.steps, step)
	step()
	return answer{"state": s.server.state(), "peers": s.server.transport.peers, "stored": s.server.stored()}
}

// load recovers a cluster from these records, and says how etcd would store its members again.
func (s *session) load(r request) answer {
	s.wipe(r.Records)
	s.server = open(s.newAdapter(), s.path, r)
	s.server.recover()
	members := map[id]string{}
	for _, m := range s.server.Cluster.Members() {
		value, err := json.Marshal(m)
		Must(err)
		members[id(m.ID)] = string(value)
	}
	return answer{"state": s.server.state(), "members": members}
}

func (s *session) start(r request) answer {
	s.settings, s.steps = r, nil
	return s.do(func() {
		s.wipe(nil)
		s.boot()
	})
}

func (s *session) apply(r request) answer {
	var stops bool
	a := s.do(func() {
		s.log, s.server.proposer.err = append(s.log, r.Entry), nil
		stops = s.server.adapter.Apply(r.Entry)
	})
	a["removed_self"], a["error"] = stops, refusal(s.server.proposer.err)["error"]
	return a
}

func (s *session) snapshot(request) answer {
	return s.do(func() {
		s.from = s.server.adapter.Snapshot()
		s.from.Index = uint64(len(s.log))
	})
}

// restart reopens the backend, and replays the log from the last snapshot.
func (s *session) restart(request) answer { return s.do(s.boot) }

// undo lives the member's life again without its last step, which is the only way back from a crash.
func (s *session) undo(request) answer {
	s.steps = s.steps[:len(s.steps)-1]
	for _, step := range s.steps {
		step()
	}
	return answer{}
}

func (s *session) mayAdd(r request) answer {
	s.server.transport.connect(r.ConnectedMs)
	return refusal(mayAddMember(s.server.Etcd, membership.Member{RaftAttributes: membership.RaftAttributes{IsLearner: r.Learner}}))
}

func (s *session) mayRemove(r request) answer {
	s.server.transport.connect(r.ConnectedMs)
	return refusal(mayRemoveMember(s.server.Etcd, types.ID(r.ID)))
}

func (s *session) mayPromote(r request) answer {
	var matchIndex func(uint64) uint64
	if r.MatchIndex != nil {
		matchIndex = func(node uint64) uint64 { return r.MatchIndex[id(node)] }
	}
	s.server.adapter.Lead(matchIndex)
	return refusal(mayPromoteMember(s.server.Etcd, types.ID(r.ID)))
}

func (s *session) monitor(r request) answer {
	next, finished := s.server.adapter.Monitor(r.Reports)
	oldest, newest := allowedVersionRange(s.server.Cluster.DowngradeInfo().Enabled)
	mayJoin := isCompatibleWithVers(Log, r.Reports, s.server.ID, oldest, newest)
	return answer{"version": next, "downgrade_finished": finished, "may_join": mayJoin}
}

func (s *session) mayDowngrade(r request) answer {
	target, err := convertToClusterVersion(r.Text)
	if err != nil {
		return refusal(err)
	}
	if s.server.Cluster.Version() == nil {
		return refusal(errors.New("no cluster version"))
	}
	return refusal(s.server.adapter.ValidateDowngrade(target))
}
