package roster

// #include <roster.h>
import "C"

// ReadSettings reads etcd's settings from an environment file, a systemd unit, a script or pasted
// command line, etcd's YAML configuration, or a pod manifest.
func ReadSettings(source string, text []byte) (JoinSettings, error) {
	return getJSON[JoinSettings](free, func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_read_settings(cStr(a, source), cBytes(a, text), out)
	})
}

// Merge adds another source for the same process, such as a unit's environment file. Its values win.
func (s *JoinSettings) Merge(other JoinSettings) error {
	merged, err := getJSON[JoinSettings](free, func(a *args, out **C.roster_json) failure {
		return C.roster_join_settings_merge(cJSON(a, s), cJSON(a, other), out)
	})
	if err == nil {
		*s = merged
	}
	return err
}

// CheckJoin follows a member with these settings and an empty data directory through etcd's start-up.
// Settings that etcd would refuse give a verdict, not an error.
func (e Evidence) CheckJoin(settings JoinSettings, options JoinOptions) (JoinVerdict, error) {
	return getJSON[JoinVerdict](free, func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_check_join(cJSON(a, e), cJSON(a, settings), cJSON(a, options), out)
	})
}

// JoinerFlags gives the flags with which member id, already added to the cluster, joins it as name.
// The keys have no dashes in front.
func JoinerFlags(cluster *Cluster, id MemberID, name string) (map[string]string, error) {
	return getJSON[map[string]string](cluster.guard().reading(), func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_joiner_flags(cluster.native, C.roster_id(id), cStr(a, name), out)
	})
}

// RenderFlags writes flags so that each value reaches etcd unchanged. Control characters are refused.
func RenderFlags(flags map[string]string, format FlagFormat) (string, error) {
	if flags == nil {
		flags = map[string]string{}
	}
	return get(free, owned(goStr), func(a *args, out **C.roster_str) failure {
		return C.roster_inspect_render_flags(cJSON(a, flags), cStr(a, format), out)
	})
}
