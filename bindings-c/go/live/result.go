package live

import (
	"slices"
	"strings"
	"time"

	"raft-roster/roster"
)

// Kubernetes refuses a condition whose message is longer.
const longestMessage = 32768

// Result is what a call of [Reconcile] has found and done.
type Result struct {
	// Done says that the goal is met.
	Done bool
	// Step is the work on a process, such as a start or a swap, that the caller must carry out, if any is due. Finish
	// it before the next call, which may order another member stopped. It comes again until a look shows it to be done.
	Step *roster.Step
	// RequeueAfter is when to call again. It is zero only if the goal is met.
	RequeueAfter time.Duration
	// Blocked says that the goal cannot be reached safely from here, or that etcd has refused the step.
	Blocked bool
	// Reason fits a Kubernetes condition. It is the code of the plan's first cause, such as QuorumLost; the action under
	// way, such as AddLearner; or else the code of the run's ending, such as GoalMet.
	Reason string
	// Message fits a Kubernetes condition, and says the same in sentences.
	Message string
	// Plan is the way from the cluster as it was seen, with every cause and remedy. Its Goal holds an outgoing member by
	// ID, and how far a restart has come. Store it before you carry out the step, and pass it to the next call.
	Plan roster.Plan
	// Status is the cluster as it was seen, before the step.
	Status roster.StatusReport
}

func (r *Result) record(turn roster.ApplierTurn) {
	if turn.Status != nil {
		r.Status = *turn.Status
	}
	for _, news := range turn.Progress {
		if news.Stage == roster.StageYours {
			r.Step = news.Step
		}
	}
	ending := turn.Ending
	if ending == nil {
		return
	}
	r.Done, r.Blocked = ending.Code == roster.EndingCodeGoalMet, ending.Answer == roster.AnswerBlocked
	if ending.RetryAfterMs != nil {
		r.RequeueAfter = time.Duration(*ending.RetryAfterMs) * time.Millisecond
	}
	r.Plan, r.Reason, r.Message = ending.Plan, camelCase(code(ending)), message(ending)
}

// code is the most specific code that an ending has.
func code(ending *roster.Ending) string {
	switch plan := ending.Plan; {
	case ending.Code == roster.EndingCodeNoPlan && len(plan.Causes) > 0:
		return string(plan.Causes[0].Code)
	case ending.Code == roster.EndingCodeUnfinished && len(plan.Steps) > 0:
		return string(plan.Steps[0].Action)
	default:
		return string(ending.Code)
	}
}

func camelCase(code string) string {
	var name strings.Builder
	for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == '-' }) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

func message(ending *roster.Ending) string {
	text := strings.Join(slices.Concat([]string{ending.Summary}, ending.Plan.Reasons, ending.Plan.Instead), " ")
	return strings.ToValidUTF8(text[:min(len(text), longestMessage)], "")
}
