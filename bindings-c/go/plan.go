package roster

// #include <roster.h>
import "C"

// Plan plans the way to a goal for the etcd cluster that the evidence shows. If there is no safe
// way, the plan says why.
func (e Evidence) Plan(goal Goal, options PlanOptions) (Plan, error) {
	return getJSON[Plan](free, func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_plan(cJSON(a, e), cJSON(a, goal), cJSON(a, options), out)
	})
}

// NextStep is [Evidence.Plan] with only the step that is due now. Carry it out, look again, and
// call this with the plan's Goal.
func (e Evidence) NextStep(goal Goal, options PlanOptions) (Plan, error) {
	return getJSON[Plan](free, func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_next_step(cJSON(a, e), cJSON(a, goal), cJSON(a, options), out)
	})
}

// PlanCluster is [Evidence.Plan] for a cluster under either set of rules.
func PlanCluster(cluster *Cluster, observations Observations, goal Goal, options PlanOptions) (Plan, error) {
	return getJSON[Plan](cluster.guard().reading(), func(a *args, out **C.roster_json) failure {
		seen := cObservations(a, observations)
		return C.roster_inspect_plan_cluster(cluster.native, seen, cJSON(a, goal), cJSON(a, options), out)
	})
}

// NextClusterStep is [PlanCluster] with only the step that is due now.
func NextClusterStep(cluster *Cluster, observations Observations, goal Goal, options PlanOptions) (Plan, error) {
	return getJSON[Plan](cluster.guard().reading(), func(a *args, out **C.roster_json) failure {
		seen := cObservations(a, observations)
		return C.roster_inspect_next_cluster_step(cluster.native, seen, cJSON(a, goal), cJSON(a, options), out)
	})
}

// ShouldWaitOut tells whether to pause, look at the cluster again and take the next step, after etcd
// answered a step with this error. Never resend without looking: the request may have taken effect.
func ShouldWaitOut(etcdError string) (bool, error) {
	return get(free, goBool, func(a *args, out *C.bool) failure {
		return C.roster_inspect_should_wait_out(cStr(a, etcdError), out)
	})
}

// CheckEncodings compares the members' encodings with each other, and with the versions still stored.
func CheckEncodings(reports []Encodings, storedVersions []string) (EncodingAgreement, error) {
	if reports == nil {
		reports = []Encodings{}
	}
	return getJSON[EncodingAgreement](free, func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_check_encodings(cJSON(a, reports), cStrs(a, storedVersions), out)
	})
}
