package search

import (
	"slices"
	"strings"
	"testing"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

func TestTheLikeliestComeFirstAndEachLineGetsItsTurn(t *testing.T) {
	var all []model.Candidate
	add := func(kind terms.MoveKind, line string, exposure model.Exposure) {
		step := &model.Step{Call: model.Call{Gap: model.Gap{Verb: terms.Update, Object: terms.Ref{Kind: line}}}}
		all = append(all, model.Candidate{Departure: model.Departure{Gap: step.Gap, Move: model.Move{Kind: kind}}, Step: step, Exposure: exposure})
	}
	add(terms.MoveEdit, "end", model.AtAnEnd)
	add(terms.MoveCreate, "a", model.BeforeWrite)
	add(terms.MoveRecreate, "a", model.BeforeWrite)
	add(terms.MoveEdit, "a", model.BeforeWrite)
	add(terms.MoveEdit, "a", model.BeforeWrite)
	add(terms.MoveEdit, "b", model.BeforeWrite)
	add(terms.MoveLostReply, "b", model.BeforeWrite)
	add(terms.MoveLostReply, "b", model.BeforeWrite)
	add(terms.MoveServerError, "b", model.BeforeWrite)
	add(terms.MoveThrottle, "b", model.BeforeWrite)
	add(terms.MoveEdit, "read", model.BeforeRead)
	add(terms.MoveDelete, "read", model.BeforeRead)
	add(terms.MoveStaleRead, "read", model.BeforeRead)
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
