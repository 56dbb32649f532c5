package search

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// storesWrite reports whether the subject got to its work in the run. What it does once the rival
// has made an object that it waited for does not count, since one move cannot race that as well.
func storesWrite(run *sim.Run) bool {
	return !slices.ContainsFunc(run.Schedule, func(d model.Departure) bool { return d.Move.Variant == model.Awaited }) &&
		slices.ContainsFunc(run.Raced(), func(s *model.Step) bool { return s.BySubject() && len(s.Changes) > 0 })
}

// idleReason says why a search raced nothing, or is empty. stored is set if the subject got to its work in any run.
func idleReason(scenario *model.Scenario, undisturbed *sim.Run, stored bool) string {
	// That a function keeps its hands off what is protected is worth testing.
	if len(scenario.Checks) > 0 || !undisturbed.Woken && scenario.HasContracts() || storesWrite(undisturbed) {
		return ""
	}
	// A controller that the rival happens to unblock has still not been raced.
	obstacle := cmp.Or(finalError(undisturbed), refusedWrite(undisturbed))
	if stored && (obstacle == "" || !undisturbed.Woken) {
		return ""
	}
	if undisturbed.Outlived {
		obstacle = cmp.Or(obstacle, "it left processes running, which were killed. End a script with `wait` to include their work")
	}
	if obstacle = cmp.Or(obstacle, missingObject(undisturbed)); obstacle == "" && !undisturbed.Woken {
		return "" // A function may well only read.
	}
	return explain.Trouble(undisturbed.History, "the subject never got to its work, so none of that was raced: "+
		cmp.Or(obstacle, "it stored no write in any run. Give it objects that leave work to do, or a Change")+".")
}

func finalError(run *sim.Run) string {
	var err error
	for _, attempt := range run.Attempts {
		err = cmp.Or(attempt.Err, err)
	}
	for _, r := range run.Reconciles {
		err = cmp.Or(r.Err, err)
	}
	if err == nil || model.Retried(err) {
		return ""
	}
	return fmt.Sprintf("undisturbed, it returns %q", err.Error())
}

// refusedWrite leaves out the refusals that only say that the work has been done.
func refusedWrite(run *sim.Run) string {
	step := run.Last(func(s *model.Step) bool {
		done := s.Status == http.StatusConflict && s.Verb == terms.Create || s.Status == http.StatusNotFound && s.Deletes()
		return s.Index >= run.RaceFrom && s.BySubject() && s.Writes() && !s.OK() && !done
	})
	if step == nil {
		return ""
	}
	return fmt.Sprintf("undisturbed, its %s is refused: %v", describeCall(&step.Call), kube.Reply{Status: step.Status, Body: step.Reply}.Err())
}

func missingObject(run *sim.Run) string {
	step := run.Last(func(s *model.Step) bool {
		return s.Index >= run.RaceFrom && s.BySubject() && s.Status == http.StatusNotFound
	})
	if step == nil {
		return ""
	}
	return fmt.Sprintf("its %s finds nothing. If it needs that object, add it to the given ones", describeCall(&step.Call))
}

func (y *tally) noteHandMade(steps []*knownWorld) {
	sample := sampleRuns{label: steps[0].label(false)}
	for _, w := range steps {
		sample.runs = append(sample.runs, w.undisturbed.History)
	}
	y.samples = append(y.samples, sample)
	y.raced = append(y.raced, steps[max(0, slices.IndexFunc(steps, func(w *knownWorld) bool { return storesWrite(w.undisturbed) }))])
}

func (y *tally) checkThatWorkWasRaced() {
	if y.Schedules == 0 || y.options.hasNoWrites() && !y.wrote {
		// A project that has no call that writes has no work to get to.
		return
	}
	for _, w := range y.raced {
		reason := idleReason(y.scenario, w.undisturbed, y.stored[w.stored.Name])
		switch {
		case reason == "":
		case len(y.raced) > 1 && len(y.stored) > 0 && cmp.Or(finalError(w.undisturbed), refusedWrite(w.undisturbed), missingObject(w.undisturbed)) == "":
			// Not each of a project's kinds needs work.
			y.Notes = append(y.Notes, "The subject writes nothing for "+w.stored.Name+".")
		default:
			y.trouble(w.label(false) + reason)
		}
	}
}

// noteUnreached lists the calls of the subject's source that no run made.
func (y *tally) noteUnreached() {
	y.Coverage.Writes = len(y.options.Writes)
	var lines []*terms.Source
	for _, stack := range y.reached {
		// A client may be wrapped in another.
		lines = append(append(lines, stack.Source()), stack.CallersOfSource()...)
	}
	for _, call := range y.options.Writes {
		if !slices.ContainsFunc(lines, func(made *terms.Source) bool {
			return made != nil && made.File == call.File && made.Line >= call.Line && made.Line <= call.EndLine
		}) {
			y.Coverage.Unreached = append(y.Coverage.Unreached, call.Source)
		}
	}
}
