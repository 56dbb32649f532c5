package search

import (
	"fmt"
	"slices"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// sampleRuns are the undisturbed runs of one sample, one for each of its steps.
type sampleRuns struct {
	label string
	runs  []*model.History
}

// stalls tells of an operator that writes on its sample, as with a default or a finalizer, and then
// stops for want of something. The reason is for one that gets further with no sample.
func stalls(operator *model.Operator, samples []sampleRuns) (reason string, notes []string) {
	if !operator.AsShipped {
		// A scenario of one's own may be about just that.
		return "", nil
	}
	const advice = "If it needs an object that is not there, add that to given in racer.yaml"
	stalled := slices.DeleteFunc(slices.Clone(samples), sampleRuns.getsFurther)
	works, workload := len(stalled) < len(samples), createdWorkload(operator.Rules)
	for _, sample := range stalled {
		switch warning := sample.warning(); {
		case warning != "" && works:
			notes = append(notes, fmt.Sprintf("Not tested: %sthe operator writes nothing but the sample, and warns: %q. %s", sample.label, warning, advice))
		case warning != "":
			return fmt.Sprintf("%sthe operator never got to its work: it writes nothing but the sample, and warns: %q. %s", sample.label, warning, advice), nil
		case !works && workload != "" && sample.runs[0].External():
			// Neither the errors nor the lines of a binary can be seen.
			reason = fmt.Sprintf("the operator never got to its work: its role lets it create %s, and it writes nothing but its samples. %s", workload, advice)
		}
	}
	return reason, notes
}

// getsFurther reports whether the subject answers the user by changing anything that the user has not written.
func (s sampleRuns) getsFurther() bool {
	for _, run := range s.runs {
		users := map[kube.Ref]bool{}
		for _, step := range run.Steps {
			for _, change := range step.Changes {
				if step.Actor == terms.User {
					users[change.Ref] = true
				} else if step.BySubject() && !users[change.Ref] && (len(users) > 0 || len(run.UserSteps) == 0) {
					return true
				}
			}
		}
	}
	return false
}

func (s sampleRuns) warning() string {
	for _, run := range s.runs {
		if len(run.Warnings) > 0 {
			return explain.Text(run, run.Warnings[0])
		}
	}
	return ""
}

// createdWorkload goes by the word: a role that allows everything says nothing of what the operator is for.
func createdWorkload(rules []model.Rule) string {
	for _, resource := range []string{"statefulsets", "deployments", "daemonsets", "cronjobs", "jobs", "pods"} {
		if slices.ContainsFunc(rules, func(rule model.Rule) bool {
			return slices.Contains(rule.Resources, resource) && (slices.Contains(rule.Verbs, "create") || slices.Contains(rule.Verbs, "*"))
		}) {
			return resource
		}
	}
	return ""
}
