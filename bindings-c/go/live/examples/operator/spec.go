//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// spec is the cluster that is wanted, as a custom resource would declare it.
type spec struct {
	// A line of etcd, such as 3.6.
	Version string `json:"version"`
	// The first founds the cluster.
	Members []member `json:"members"`
}

type member struct {
	Name      string `json:"name"`
	PeerURL   string `json:"peerURL"`
	ClientURL string `json:"clientURL"`
}

// A name becomes that of a directory, which the operator may delete.
var validName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9-]*$`)

func readSpec(path string) (spec, error) {
	var s spec
	data, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return s, fmt.Errorf("%s is not a spec in JSON and UTF-8: %w", path, err)
	}
	if s.Version == "" || len(s.Members) == 0 {
		return s, fmt.Errorf("%s must have a version and at least one member", path)
	}
	for _, m := range s.Members {
		if !validName.MatchString(m.Name) || m.PeerURL == "" || m.ClientURL == "" {
			return s, fmt.Errorf("member %q needs a peerURL, a clientURL, and a name of letters, digits and hyphens", m.Name)
		}
	}
	return s, nil
}

// member gives the zero value if the spec has none of that name.
func (s spec) member(name string) member {
	for _, m := range s.Members {
		if m.Name == name {
			return m
		}
	}
	return member{}
}

func (s spec) clientURLs() []string {
	var urls []string
	for _, m := range s.Members {
		urls = append(urls, m.ClientURL)
	}
	return urls
}

// voters are written as in --initial-cluster.
func (s spec) voters() string {
	var pairs []string
	for _, m := range s.Members {
		pairs = append(pairs, m.Name+"="+m.PeerURL)
	}
	return strings.Join(pairs, ",")
}
