package roster

// #include <roster.h>
import "C"

// Status says what state the cluster is in.
func (e Evidence) Status(options AdviceOptions) (StatusReport, error) {
	return getJSON[StatusReport](free, func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_status(cJSON(a, e), cJSON(a, options), out)
	})
}

// Check judges a question about the etcd cluster that the evidence shows. A refusal is a verdict, not an error.
func (e Evidence) Check(question Question, options AdviceOptions) (Verdict, error) {
	return getJSON[Verdict](free, func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_check(cJSON(a, e), cJSON(a, question), cJSON(a, options), out)
	})
}

// CheckCluster is [Evidence.Check] for a cluster under either set of rules.
func CheckCluster(cluster *Cluster, observations Observations, question Question) (Verdict, error) {
	return getJSON[Verdict](cluster.guard().reading(), func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_check_cluster(cluster.native, cObservations(a, observations), cJSON(a, question), out)
	})
}

// Observe gives the evidence as a cluster under its release's rules, with what is known of its members.
// An unknown role or release is [ErrNotObserved].
func (e Evidence) Observe(options AdviceOptions) (*Cluster, Observations, error) {
	var cluster *C.roster_cluster
	observations, err := getJSON[Observations](free, func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_observe(cJSON(a, e), cJSON(a, options), &cluster, out)
	})
	return goCluster(cluster), observations, err
}

// FindingCodes gives every code.
func FindingCodes() ([]FindingCode, error) {
	goCodes := func(c *C.roster_str_list) []FindingCode { return goList(c.items, c.len, goName[FindingCode]) }
	return get(free, owned(goCodes), func(_ *args, out **C.roster_str_list) failure {
		return C.roster_finding_code_all(out)
	})
}

// Severity tells how much findings with this code matter.
func (c FindingCode) Severity() (Severity, error) {
	return get(free, owned(goName[Severity]), func(a *args, out **C.roster_str) failure {
		return C.roster_finding_code_severity(cStr(a, c), out)
	})
}

func goName[Name ~string](c *C.roster_str) Name { return Name(goStr(c)) }
