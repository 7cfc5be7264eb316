package oracle

import (
	"time"

	"github.com/coreos/go-semver/semver"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
)

// The operations that need no server.

type member struct {
	ID         id       `json:"id"`
	Name       string   `json:"name"`
	PeerURLs   []string `json:"peer_urls"`
	ClientURLs []string `json:"client_urls"`
	IsLearner  bool     `json:"is_learner"`
}

func membersOf(cluster *membership.RaftCluster) []member {
	members := []member{}
	for _, m := range cluster.Members() {
		members = append(members, member{id(m.ID), m.Name, list(m.PeerURLs), list(m.ClientURLs), m.IsLearner})
	}
	return members
}

// list is never null in JSON.
func list[T any](items []T) []T { return append([]T{}, items...) }

func parseURLs(_ *session, r request) answer {
	urls, err := types.NewURLs(r.URLs)
	if err != nil {
		return refusal(err)
	}
	now := time.Unix(r.Seconds, 0)
	added := membership.NewMember("", urls, "", &now)
	return answer{"id": id(added.ID), "peer_urls": added.PeerURLs}
}

func foundCluster(initialCluster, token string) (*membership.RaftCluster, types.URLsMap, error) {
	urls, err := types.NewURLsMap(initialCluster)
	if err != nil {
		return nil, nil, err
	}
	cluster, err := membership.NewClusterFromURLsMap(Log, token, urls)
	return cluster, urls, err
}

func found(_ *session, r request) answer {
	cluster, urls, err := foundCluster(r.Text, r.Other)
	if err != nil {
		return refusal(err)
	}
	return answer{"id": id(cluster.ID()), "members": membersOf(cluster), "text": urls.String()}
}

func assignIDs(_ *session, r request) answer {
	joiner, _, err := foundCluster(r.Text, r.Other)
	if err != nil {
		return refusal(err)
	}
	var running []*membership.Member
	for _, m := range r.Members {
		urls := membership.RaftAttributes{PeerURLs: m.PeerURLs}
		running = append(running, &membership.Member{ID: types.ID(m.ID), RaftAttributes: urls})
	}
	if err := membership.ValidateClusterAndAssignIDs(Log, joiner, membership.NewClusterFromMembers(Log, 1, running)); err != nil {
		return refusal(err)
	}
	return answer{"members": membersOf(joiner)}
}

func compareVersions(s *session, r request) answer {
	a := answer{"text": nil, "order": nil, "valid_change": nil, "target": nil}
	if target, err := convertToClusterVersion(r.Text); err == nil {
		a["target"] = target.String()
	}
	if from, err := semver.NewVersion(r.Text); err == nil {
		a["text"] = from.String()
		if to, err := semver.NewVersion(r.Other); err == nil {
			a["order"], a["valid_change"] = from.Compare(*to), s.newAdapter().IsValidVersionChange(from, to)
		}
	}
	return a
}
