package live_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"raft-roster/roster/live/internal/loopback"
)

// node is a real etcd process, named m1, m2 and so on.
type node struct {
	peerURL, clientURL string
	process            *exec.Cmd
}

func (n *node) kill() {
	n.process.Process.Kill()
	n.process.Wait()
}

func (n *node) start(t *testing.T, command ...string) {
	n.process = exec.Command(command[0], command[1:]...)
	n.process.Env = []string{}
	check(t, n.process.Start())
}

// found starts a cluster, whose client URLs have this scheme. It does not wait for an election.
func found(t *testing.T, line string, size int, scheme string, flags ...string) []*node {
	var nodes []*node
	var pairs []string
	for i := range size {
		nodes = append(nodes, &node{peerURL: "http://" + loopback.Address(t), clientURL: scheme + "://" + loopback.Address(t)})
		pairs = append(pairs, fmt.Sprintf("m%d=%s", i+1, nodes[i].peerURL))
	}
	for i, n := range nodes {
		n.start(t, append(append([]string{filepath.Join(loopback.Binaries(t), line, "etcd")}, flags...),
			fmt.Sprintf("--name=m%d", i+1), "--data-dir="+t.TempDir(), "--initial-cluster="+strings.Join(pairs, ","),
			"--listen-peer-urls="+n.peerURL, "--initial-advertise-peer-urls="+n.peerURL, "--election-timeout=2500",
			"--listen-client-urls="+n.clientURL, "--advertise-client-urls="+n.clientURL)...)
		t.Cleanup(n.kill)
	}
	return nodes
}

func connect(t *testing.T, config clientv3.Config) (client *clientv3.Client) {
	config.Logger, config.DialTimeout = zap.NewNop(), 10*time.Second
	loopback.Eventually(t, func() (err error) {
		client, err = clientv3.New(config)
		return err
	})
	t.Cleanup(func() { client.Close() })
	return client
}

// enableAuth gives the same settings with the login that they need from then on.
func enableAuth(t *testing.T, config clientv3.Config) clientv3.Config {
	client := connect(t, config)
	for _, request := range []func(context.Context) (any, error){
		func(ctx context.Context) (any, error) { return client.UserAdd(ctx, "root", "secret") },
		func(ctx context.Context) (any, error) { return client.RoleAdd(ctx, "root") },
		func(ctx context.Context) (any, error) { return client.UserGrantRole(ctx, "root", "root") },
		func(ctx context.Context) (any, error) { return client.AuthEnable(ctx) },
	} {
		loopback.Eventually(t, func() error {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			_, err := request(ctx)
			// An attempt that timed out may have taken effect.
			if text := fmt.Sprint(err); strings.Contains(text, "already exists") || strings.Contains(text, "user name is empty") {
				return nil
			}
			return err
		})
	}
	config.Username, config.Password = "root", "secret"
	return config
}

// certify makes one certificate for the authority, the server and the client. It gives both sides' settings.
func certify(t *testing.T) (*tls.Config, []string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.Organization = []string{"test"}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	file, authority := filepath.Join(t.TempDir(), "both.pem"), filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(file, both, 0o600))
	check(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))

	pair, err := tls.X509KeyPair(both, both)
	check(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	flags := []string{"--cert-file=" + file, "--key-file=" + file, "--trusted-ca-file=" + authority, "--client-cert-auth"}
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}}, flags
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
