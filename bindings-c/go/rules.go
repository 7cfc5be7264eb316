package roster

// #include <roster.h>
import "C"

// EtcdRules gives the rules of an etcd release, from 3.4.0 on, with etcd's default settings.
// Rules are checked wherever they are used.
func EtcdRules(release Version) Rules { return Rules{Kind: RulesKindEtcd, BinaryVersion: release} }

// ServiceRules gives service rules, for a process whose own version is binaryVersion.
func ServiceRules(binaryVersion Version) Rules {
	return Rules{Kind: RulesKindService, BinaryVersion: binaryVersion}
}

// Check tells whether the rules are valid.
func (r Rules) Check() error {
	return do(free, func(a *args) failure { return C.roster_rules_check(cRules(a, r)) })
}

// MaxLearnersInForce gives the learner limit that applies: etcd 3.4 and 3.5 ignore MaxLearners.
func (r Rules) MaxLearnersInForce() (uint32, error) {
	return get(free, func(n C.uint32_t) uint32 { return uint32(n) }, func(a *args, out *C.uint32_t) failure {
		return C.roster_rules_max_learners_in_force(cRules(a, r), out)
	})
}

// IsNewerThanKnown tells whether this is an etcd release newer than any we know, which gets the newest known rules.
func (r Rules) IsNewerThanKnown() (bool, error) {
	return get(free, goBool, func(a *args, out *C.bool) failure {
		return C.roster_rules_is_newer_than_known(cRules(a, r), out)
	})
}

// IsValidVersionChange tells whether a cluster version may ever move between these two.
func (r Rules) IsValidVersionChange(current, target Version) (bool, error) {
	return get(free, goBool, func(a *args, out *C.bool) failure {
		return C.roster_rules_is_valid_version_change(cRules(a, r), cStr(a, current), cStr(a, target), out)
	})
}

// ParsePeerURLs checks a member's peer URLs, and gives them sorted and spelled as they are stored.
func (r Rules) ParsePeerURLs(urls []string) ([]string, error) {
	return get(free, owned(goStrs), func(a *args, out **C.roster_str_list) failure {
		return C.roster_rules_parse_peer_urls(cRules(a, r), cStrs(a, urls), out)
	})
}

func cRules(a *args, r Rules) *C.roster_rules {
	c := C.roster_rules_service(cStr(a, r.BinaryVersion)) // for the defaults
	c.kind = rulesKinds.number(a, r.Kind)
	if r.MaxLearners != nil {
		c.max_learners = C.uint32_t(*r.MaxLearners)
	}
	if r.StrictReconfigCheck != nil {
		c.no_strict_reconfig_check = C.bool(!*r.StrictReconfigCheck)
	}
	c.next_cluster_version_compatible = C.bool(r.NextClusterVersionCompatible)
	return &c
}

func goRules(c *C.roster_rules) Rules {
	return Rules{
		rulesKinds[c.kind], goVersion(&c.binary_version),
		new(uint32(c.max_learners)), new(!bool(c.no_strict_reconfig_check)), bool(c.next_cluster_version_compatible),
	}
}

// Version is a semantic version, such as "3.5.21": of a binary, a cluster or a member's storage.
// It is checked wherever it is used. Compare versions with [Version.Compare], and not with <.
type Version string

// ParseVersion reads major.minor.patch, with an optional -pre and +build, as etcd does.
func ParseVersion(text string) (Version, error) {
	return parseVersion(Version(text), func(c *C.roster_version) Version { return goVersion(&c.text) })
}

// ParseDowngradeTarget reads the target of a downgrade request: 3.5, or 3.5.9 with the patch dropped.
func ParseDowngradeTarget(text string) (Version, error) {
	return get(free, owned(goVersion), func(a *args, out **C.roster_str) failure {
		return C.roster_version_parse_downgrade_target(cStr(a, text), out)
	})
}

// Line gives major.minor.0: the cluster version that a binary of this version speaks.
func (v Version) Line() (Version, error) {
	return parseVersion(v, func(c *C.roster_version) Version { return goVersion(&c.line) })
}

// Numbers gives the version's three numbers.
func (v Version) Numbers() (major, minor, patch uint64, err error) {
	c, err := parseVersion(v, func(c *C.roster_version) [3]C.uint64_t { return [...]C.uint64_t{c.major, c.minor, c.patch} })
	return uint64(c[0]), uint64(c[1]), uint64(c[2]), err
}

// Compare gives -1, 0 or 1 as v is older than, equal to or newer than other.
func (v Version) Compare(other Version) (int, error) {
	return get(free, func(order C.int) int { return int(order) }, func(a *args, out *C.int) failure {
		return C.roster_version_compare(cStr(a, v), cStr(a, other), out)
	})
}

func parseVersion[V any](v Version, convert func(*C.roster_version) V) (V, error) {
	return get(free, owned(convert), func(a *args, out **C.roster_version) failure {
		return C.roster_version_parse(cStr(a, v), out)
	})
}
