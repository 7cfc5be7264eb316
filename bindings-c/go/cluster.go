package roster

// Cluster is a cluster's members, removed IDs and version. It needs neither Raft nor storage, so a
// tool can build one from what it has read and try a change on it. That of a [Machine] is read-only.
type Cluster struct {
	native object
	// isView says that the handle is a machine's.
	isView bool
}

// Close frees the cluster, once calls in progress have ended. Closing again does nothing, and
// neither does closing the cluster of a [Machine].
func (c *Cluster) Close() error {
	if c == nil || c.isView {
		return nil
	}
	return c.native.handle.close()
}

// String gives one line for the cluster and one for each member. Users' text is quoted, so it is safe to print.
func (c *Cluster) String() string {
	f := begin()
	defer f.end()
	f.hold(slot(0), c.object(), shared)
	if out := f.point(slot(1), 8); f.call(fnClusterToString) {
		return follow(f, f.owned(out), getText[string])
	}
	return "<" + f.err.Error() + ">"
}

func (c *Cluster) object() object { return valueOr(c, Cluster{}).native }

func adoptCluster(f *frame, at address) *Cluster {
	if pointer := getSize[address](f, at); pointer != 0 {
		if native := f.isolate(pointer); native.handle != nil {
			return &Cluster{native: native}
		}
	}
	return nil
}
