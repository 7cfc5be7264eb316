package roster

// #include <roster.h>
import "C"

// IsStarted tells whether etcd counts it as started, which means only that it has a name.
func (m Member) IsStarted() (bool, error) {
	return get(free, goBool, func(a *args, out *C.bool) failure {
		return C.roster_member_is_started(new(cMember(a, m)), out)
	})
}

// MemberIDOf gives the member that a change is about, or 0 unless there is exactly one.
func MemberIDOf(change Change) (MemberID, error) {
	return get(free, goID[MemberID], func(a *args, out *C.roster_id) failure {
		return C.roster_change_member_id(new(cChange(a, change)), out)
	})
}

// Quorum gives the votes needed among this many voters.
func Quorum(voters int) int { return int(C.roster_quorum(C.size_t(max(voters, 0)))) }

// IsJoint tells whether decisions need a majority of two sets of voters.
func (c Configuration) IsJoint() (bool, error) {
	return get(free, goBool, func(a *args, out *C.bool) failure {
		return C.roster_configuration_is_joint(cConfiguration(a, c), out)
	})
}

// IsVoter tells whether id votes, in either half.
func (c Configuration) IsVoter(id MemberID) (bool, error) {
	return get(free, goBool, func(a *args, out *C.bool) failure {
		return C.roster_configuration_is_voter(cConfiguration(a, c), C.roster_id(id), out)
	})
}

// Contains tells whether id is a voter or a learner.
func (c Configuration) Contains(id MemberID) (bool, error) {
	return get(free, goBool, func(a *args, out *C.bool) failure {
		return C.roster_configuration_contains(cConfiguration(a, c), C.roster_id(id), out)
	})
}

// FailureTolerance tells how many more voters may fail, in the worst case, before nothing can
// commit. It is -1 if the voters that are up are no quorum already.
func (c Configuration) FailureTolerance(up ...MemberID) (int, error) {
	return get(free, func(n C.int64_t) int { return int(n) }, func(a *args, out *C.int64_t) failure {
		return C.roster_configuration_failure_tolerance(cConfiguration(a, c), cIDs(a, up), out)
	})
}

func cConfiguration(a *args, c Configuration) *C.roster_configuration {
	return &C.roster_configuration{
		voters:          cIDs(a, c.Voters),
		learners:        cIDs(a, c.Learners),
		voters_outgoing: cIDs(a, c.VotersOutgoing),
		learners_next:   cIDs(a, c.LearnersNext),
	}
}

func goConfiguration(c *C.roster_configuration) Configuration {
	return Configuration{goIDs(&c.voters), goIDs(&c.learners), goIDs(&c.voters_outgoing), goIDs(&c.learners_next)}
}
