//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"raft-roster/roster"
)

// host runs etcd processes that outlive the operator, as a kubelet runs pods. Each method is safe to repeat.
//
// Member m1 has the directory m1.etcd, with its data and its unit, and the files m1.log and m1.pid beside that.
type host struct{ directory, binaries string }

// unit says how to run a member, as a pod's spec does.
type unit struct {
	// It is zero for the founder.
	ID      roster.MemberID `json:",omitzero"`
	Version roster.Version
	Flags   map[string]string
}

func (h host) path(name, suffix string) string { return filepath.Join(h.directory, name+suffix) }

func (h host) names() []string {
	entries, _ := os.ReadDir(h.directory)
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".etcd"); ok {
			names = append(names, name)
		}
	}
	return names
}

// supervise founds the cluster once, and from then on restarts any wanted member that has its data.
func (h host) supervise(spec spec) error {
	if marker := h.path("founded", ""); isMissing(marker) {
		m := spec.Members[0]
		flags := map[string]string{"name": m.Name, "initial-advertise-peer-urls": m.PeerURL, "initial-cluster": m.Name + "=" + m.PeerURL}
		if err := h.create(m, 0, roster.Version(spec.Version), flags); err != nil {
			return err
		}
		return os.WriteFile(marker, nil, 0o600)
	}
	for _, m := range spec.Members {
		u, err := h.load(m.Name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return err
		case u.Flags["listen-peer-urls"] != m.PeerURL || u.Flags["listen-client-urls"] != m.ClientURL:
			return fmt.Errorf("this operator does not change the URLs of %s; declare a member of another name", m.Name)
		}
		if err := h.start(m.Name); err != nil {
			return err
		}
	}
	return nil
}

// hasLost says whether a member that has run here has no data any more.
func (h host) hasLost(name string) bool {
	return !isMissing(h.path(name, ".pid")) && isMissing(h.path(name, ".etcd/unit.json"))
}

// create starts a member on an empty directory, unless the directory is that of this very member already.
func (h host) create(m member, id roster.MemberID, version roster.Version, joining map[string]string) error {
	if known, err := h.load(m.Name); err == nil && known.ID == id {
		return h.start(m.Name)
	}
	if _, err := os.Stat(h.binary(version)); err != nil {
		return err
	}
	flags := map[string]string{"listen-peer-urls": m.PeerURL, "listen-client-urls": m.ClientURL, "advertise-client-urls": m.ClientURL}
	maps.Copy(flags, joining)
	if err := h.retire(m.Name); err != nil {
		return err
	}
	return h.run(m.Name, unit{id, version, flags})
}

func (h host) swap(name string, version roster.Version, flags map[string]string) error {
	u, err := h.load(name)
	if err != nil {
		return err
	}
	if _, err := os.Stat(h.binary(version)); err != nil {
		return err
	}
	if err := h.stop(name); err != nil {
		return err
	}
	u.Version = version
	maps.Copy(u.Flags, flags)
	return h.run(name, u)
}

// retire stops a member for good, and deletes its data.
func (h host) retire(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q is not the name of a member of this host", name)
	}
	if err := h.stop(name); err != nil {
		return err
	}
	// The unit goes first, so that nothing is ever started on half of its data.
	if err := os.RemoveAll(h.path(name, ".etcd/unit.json")); err != nil {
		return err
	}
	return os.RemoveAll(h.path(name, ".etcd"))
}

func (h host) retireAllBut(spec spec) error {
	var failures error
	for _, name := range h.names() {
		if spec.member(name).Name == "" {
			failures = errors.Join(failures, h.retire(name))
		}
	}
	return failures
}

func (h host) binary(version roster.Version) string {
	parts := strings.Split(string(version), ".")
	return filepath.Join(h.binaries, strings.Join(parts[:min(2, len(parts))], "."), "etcd")
}

func (h host) load(name string) (u unit, err error) {
	data, err := os.ReadFile(h.path(name, ".etcd/unit.json"))
	if err == nil {
		err = json.Unmarshal(data, &u)
	}
	return u, err
}

// run stores the unit, whole or not at all, and starts it.
func (h host) run(name string, u unit) error {
	data, err := json.Marshal(u)
	if err != nil {
		return err
	}
	file := h.path(name, ".etcd/unit.json")
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file+".new", data, 0o600)); err != nil {
		return err
	}
	if err := os.Rename(file+".new", file); err != nil {
		return err
	}
	return h.start(name)
}

// start does nothing if the member runs. etcd inherits the lock on its PID file, so the lock ends when etcd does.
func (h host) start(name string) error {
	u, err := h.load(name)
	if err != nil {
		return err
	}
	pidFile, err := os.OpenFile(h.path(name, ".pid"), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer pidFile.Close()
	if isLocked(pidFile) {
		return nil
	}
	log, err := os.OpenFile(h.path(name, ".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	// The child writes its own PID, since the operator may not live to do so.
	etcd := exec.Command("/bin/sh", "-c", `echo $$ >&3 && exec "$@"`, "sh", h.binary(u.Version), "--data-dir="+h.path(name, ".etcd"))
	for flag, value := range u.Flags {
		etcd.Args = append(etcd.Args, "--"+flag+"="+value)
	}
	etcd.Stderr, etcd.ExtraFiles, etcd.SysProcAttr = log, []*os.File{pidFile}, &syscall.SysProcAttr{Setsid: true}
	if err := pidFile.Truncate(0); err != nil {
		return err
	}
	if err := etcd.Start(); err != nil {
		return err
	}
	go etcd.Wait()
	return nil
}

// stop returns once the process has ended. One that ignores SIGTERM for half a minute is killed.
func (h host) stop(name string) error {
	pidFile, err := os.Open(h.path(name, ".pid"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer pidFile.Close()
	signal := syscall.SIGTERM
	for began := time.Now(); isLocked(pidFile); time.Sleep(time.Second / 10) {
		text, _ := os.ReadFile(pidFile.Name())
		if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && pid > 0 {
			if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
				return err
			}
		}
		if time.Since(began) > 30*time.Second {
			signal = syscall.SIGKILL
		}
	}
	return nil
}

// isLocked takes the lock if nobody else has it.
func isLocked(file *os.File) bool {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
