package roster

// EtcdRules gives the rules of an etcd release, from 3.4.0 on, with etcd's default settings.
// Rules are checked wherever they are used.
func EtcdRules(release Version) Rules { return Rules{Kind: RulesKindEtcd, BinaryVersion: release} }

// ServiceRules gives service rules, for a process whose own version is binaryVersion.
func ServiceRules(binaryVersion Version) Rules {
	return Rules{Kind: RulesKindService, BinaryVersion: binaryVersion}
}

// Check tells whether the rules are valid.
func (r Rules) Check() error {
	f := begin()
	defer f.end()
	putRules(f, f.point(slot(0), sizeofRules), r)
	f.call(fnRulesCheck)
	return f.err
}

// Quorum gives the votes needed among this many voters.
func Quorum(voters int) int {
	f := begin()
	defer f.end()
	putSize(f, slot(0), max(voters, 0))
	votes := f.invoke(fnQuorum)
	// Only a WebAssembly module that cannot be started fails here, and no number would be right.
	if f.err != nil {
		panic(f.err)
	}
	return int(votes)
}

// Version is a semantic version, such as "3.5.21": of a binary, a cluster or a member's storage.
// It is checked wherever it is used. Compare versions with [Version.Compare], and not with <.
type Version string

// ParseVersion reads major.minor.patch, with an optional -pre and +build, as etcd does.
func ParseVersion(text string) (Version, error) {
	parsed, err := Version(text).parse()
	return parsed.text, err
}

// Line gives major.minor.0: the cluster version that a binary of this version speaks.
func (v Version) Line() (Version, error) {
	parsed, err := v.parse()
	return parsed.line, err
}

// Numbers gives the version's three numbers.
func (v Version) Numbers() (major, minor, patch uint64, err error) {
	parsed, err := v.parse()
	return parsed.major, parsed.minor, parsed.patch, err
}

type parsedVersion struct {
	text, line          Version
	major, minor, patch uint64
}

func (v Version) parse() (parsedVersion, error) {
	f := begin()
	defer f.end()
	putText(f, f.point(slot(0), sizeofStr), v)
	out := f.point(slot(1), 8)
	if !f.call(fnVersionParse) {
		return parsedVersion{}, f.err
	}
	at := getSize[address](f, f.owned(out))
	return parsedVersion{
		getText[Version](f, at+toVersionText), getText[Version](f, at+toVersionLine),
		get64[uint64](f, at+toVersionMajor), get64[uint64](f, at+toVersionMinor), get64[uint64](f, at+toVersionPatch),
	}, nil
}
