package explore

import (
	"slices"
	"strings"
	"testing"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

func TestTheLikeliestComeFirstAndEachLineGetsItsTurn(t *testing.T) {
	var all []model.Candidate
	add := func(kind reports.MoveKind, line string, exposure model.Exposure) {
		step := &model.Step{Call: model.Call{Gap: model.Gap{Verb: reports.Update, Object: reports.Ref{Kind: line}}}}
		all = append(all, model.Candidate{Departure: model.Departure{Gap: step.Gap, Move: model.Move{Kind: kind}}, Step: step, Exposure: exposure})
	}
	add(reports.MoveEdit, "end", model.AtAnEnd)
	add(reports.MoveCreate, "a", model.BeforeWrite)
	add(reports.MoveRecreate, "a", model.BeforeWrite)
	add(reports.MoveEdit, "a", model.BeforeWrite)
	add(reports.MoveEdit, "a", model.BeforeWrite)
	add(reports.MoveEdit, "b", model.BeforeWrite)
	add(reports.MoveLostReply, "b", model.BeforeWrite)
	add(reports.MoveLostReply, "b", model.BeforeWrite)
	add(reports.MoveServerError, "b", model.BeforeWrite)
	add(reports.MoveThrottle, "b", model.BeforeWrite)
	add(reports.MoveEdit, "read", model.BeforeRead)
	add(reports.MoveDelete, "read", model.BeforeRead)
	add(reports.MoveStaleRead, "read", model.BeforeRead)
	const want = "stale-read read, lost-reply b, server-error b, lost-reply b, " +
		"throttle b, delete read, edit a, edit b, edit a, recreate a, create a, edit read, edit end"
	for range 2 {
		var got []string
		for _, c := range likeliestFirst(slices.Clone(all)) {
			got = append(got, string(c.Move.Kind)+" "+c.Gap.Object.Kind)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
		}
		slices.Reverse(all)
	}
}

func TestOnlyALookThatDecidesNothingNewIsAReread(t *testing.T) {
	call := func(attempt int, verb reports.Verb, name string) *model.Step {
		step := &model.Step{Attempt: attempt}
		step.Actor, step.Verb, step.Object = reports.Subject, verb, reports.Ref{Kind: "ConfigMap", Name: name}
		return step
	}
	steps := []*model.Step{
		call(1, reports.Get, "web"), call(1, reports.Get, "other"), call(1, reports.Get, "web"), call(1, reports.Get, "web"),
		call(1, reports.Update, "web"), call(1, reports.Get, "web"), call(2, reports.Get, "web"),
	}
	for i, want := range []bool{false, false, true, false, false, true, false} {
		if got := isReread(steps, i); got != want {
			t.Errorf("call %d: got %v", i, got)
		}
	}
}
