package explain_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

func times(n int, act func(name string) mt.Act) mt.Act {
	var acts []mt.Act
	for i := range n {
		acts = append(acts, act(fmt.Sprint("other-", i)))
	}
	return mt.All(acts...)
}

func TestALongStoryKeepsToItsBoundAndItsThread(t *testing.T) {
	making, polling := times(60, func(name string) mt.Act { return mt.Create(name) }), times(60, func(string) mt.Act { return read })
	change := mt.All(mt.By(terms.User, making), mt.Race())
	wide := mt.Rival(terms.MoveCustom, making, mt.Patch("web", mt.Unset("metadata.labels.app")))
	for name, c := range map[string]race{
		"much other work":          {Run: script{read, making, disown, remove}, First: script{disown, read, making}},
		"many reads":               {Run: script{polling, disown, polling, remove, polling}, First: script{disown, read}},
		"a change of many objects": {Run: script{change, read, disown, remove}, First: script{change, disown, read}},
		"a move of many objects":   {Run: script{read, wide, remove}, First: script{wide, read}},
	} {
		t.Run(name, func(t *testing.T) {
			e := evidence(t, c)
			told := explain.Tell(e)
			if len(told.Steps) > 25 || len(told.Control.Steps) > 25 || !slices.IsSortedFunc(told.Steps, func(a, b reports.Step) int { return a.Number - b.Number }) {
				t.Errorf("want at most 25 steps in order, got %d and a control of %d", len(told.Steps), len(told.Control.Steps))
			}
			move := e.Run.Last(func(s *model.Step) bool { return s.Move > 0 }).Index + 1
			for _, number := range []int{told.Deciding, move, told.Damaging} {
				if !slices.ContainsFunc(told.Steps, func(s reports.Step) bool { return s.Number == number }) {
					t.Errorf("step %d is left out; %d decided, %d was the move and %d did the damage", number, told.Deciding, move, told.Damaging)
				}
			}
			e.Whole = true
			if all := explain.Tell(e).Steps; len(all) != len(e.Run.Steps) {
				t.Errorf("the whole story has %d of %d steps", len(all), len(e.Run.Steps))
			}
		})
	}
}

func TestAStoryShowsHowFarTheWorkHadGotAtACrash(t *testing.T) {
	making := times(20, func(name string) mt.Act { return mt.Create(name) })
	told := explain.Tell(evidence(t, race{Run: script{making, child, mt.Faulty(terms.MoveCrash, shrink), retry, read}, Undisturbed: script{making, child, shrink}}))
	if first := told.Steps[0]; first.Object.Name != "child" {
		t.Errorf("the story begins with %+v", first)
	}
}

func TestTheRivalsObjectIsShownByHowItDiffers(t *testing.T) {
	move := mt.RivalRecreates("web", ours, size("large"))
	told := explain.Tell(evidence(t, race{Run: script{read, move, remove}, First: script{move, read}}))
	want := []reports.Effect{{
		Object: mt.Ref("web"), UID: "B", Change: reports.Created, Fields: []reports.FieldDiff{{Path: "data.size", Before: `"small"`, After: `"large"`}},
	}}
	if diff := cmp.Diff(want, told.Steps[2].Effects); diff != "" {
		t.Error(diff)
	}
}

func TestAStoryIsTheSameWhateverItsUIDsAndGeneratedNames(t *testing.T) {
	for _, c := range []race{deletesReplacement, duplicates, revivesWithChildren} {
		if diff := cmp.Diff(explain.Tell(evidence(t, c)), explain.Tell(evidence(t, c))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestIdlePassesAfterTheDamageAreToldOnce(t *testing.T) {
	passes := times(8, func(name string) mt.Act { return mt.All(read, mt.Create(name)) })
	told := explain.Tell(evidence(t, race{Run: script{read, mt.Faulty(terms.MoveServerError, remove), passes}, Undisturbed: script{read, remove, passes}}))
	if reads := slices.DeleteFunc(slices.Clone(told.Steps), func(s reports.Step) bool { return s.Verb != told.Steps[0].Verb }); len(reads) != 2 {
		t.Errorf("want the read before the failed delete and one after it, got %v", reads)
	}
}

func TestARefusedWriteIsToldWithOneRetry(t *testing.T) {
	retries := times(15, func(name string) mt.Act { return mt.All(mt.Refused(shrink), mt.Create(name)) })
	told := explain.Tell(evidence(t, race{Run: script{read, disown, retries, remove}, First: script{disown, read, retries}}))
	if refused := slices.DeleteFunc(slices.Clone(told.Steps), func(s reports.Step) bool { return s.Status != http.StatusConflict }); len(refused) != 2 {
		t.Errorf("it tells %d of the 15 refusals", len(refused))
	}
}

func TestAControllerThatExitsAfterARestartShowsWhy(t *testing.T) {
	resident := func(acts ...mt.Act) mt.Act { return mt.With(func(s *model.Step) { s.Resident = true }, acts...) }
	told := explain.Tell(evidence(t, race{
		Run: script{
			resident(mt.Faulty(terms.MoveCrash, shrink)), mt.Prints("starting"), retry,
			resident(read), mt.Prints("panic: index out of range"), retry, resident(read), mt.Ends(model.Failed),
		},
		Undisturbed: script{shrink},
	}))
	if first, second := told.Attempts[0].Output, told.Attempts[1].Output; len(first) != 0 || len(second) != 1 {
		t.Errorf("the one that racer crashed says %q, and the one that exited %q", first, second)
	}
}
