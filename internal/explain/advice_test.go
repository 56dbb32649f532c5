package explain_test

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

func TestAdviceWhereNoGuardHelps(t *testing.T) {
	failing := model.Scenario{Checks: []model.Check{{Name: "never", Holds: func(*model.History) error { return errors.New("no") }}}}
	unsettled := func(move model.Move) race {
		return race{Run: script{mt.Departs(move), shrink, mt.Ends(model.Unsettled)}}
	}
	degraded := mt.Patch("web", mt.Set("status.conditions", []any{map[string]any{"type": "Degraded", "status": "True"}}))
	recovered := mt.Patch("web", mt.Set("status.conditions", []any{map[string]any{"type": "Degraded", "status": "False"}}))
	crash, taken := mt.Faulty(terms.MoveCrash, shrink), mt.Refused(child)
	asBinary := func(e *explain.Evidence) {
		first := e.Run.Steps[0]
		first.Verb, first.External, first.Resident = terms.Watch, true, true
	}
	second := func(w *model.Step) { w.Subject = "instance 2" }
	noRace, unchecked := func(e *explain.Evidence) { e.NoRace = true }, func(e *explain.Evidence) { e.Unchecked = true }
	byInstance := func(e *explain.Evidence) {
		e.Run.Schedule = model.Schedule{{Gap: model.Gap{Verb: terms.Create}, Move: model.Move{Kind: terms.MoveDefer}}}
	}
	for _, c := range []struct {
		race
		adjust func(*explain.Evidence)
		want   string
	}{
		{race{Run: script{read}, Scenario: failing}, noRace, "so that the check holds"},
		{race{Run: script{read, grow}, Scenario: failing}, nil, "the check fails with this timing"},
		{race{Run: script{remove}, Scenario: model.Scenario{ProtectStrangers: true}}, noRace, "check who owns the object"},
		{race{Run: script{remove}, Scenario: model.Scenario{Protect: kube.Selectors{{}}}}, noRace, "no timing is involved"},
		{ends(model.Panicked), nil, "check for what the panic names"},
		{ends(model.Unsettled), nil, "compare before writing"},
		{race{Run: script{child, crash, retry, taken, shrink, mt.Ends(model.Unsettled)}}, nil, "the CREATE of ConfigMap finds its name taken"},
		{race{Run: script{child, taken, crash, retry, taken, shrink, mt.Ends(model.Unsettled)}}, nil, "leave the server's defaults out"},
		{ends(model.Hung), nil, "end the wait"},
		{unsettled(model.Move{Kind: terms.MoveShuffle}), nil, "sort what a cached list returns"},
		{unsettled(model.Move{Kind: terms.MoveCollect, Variant: model.Slow}), nil, "make no children"},
		{sleeps, nil, "watch ConfigMap"},
		{sleeps, asBinary, "give that as pause"},
		{dropsError, nil, "return the error of the PATCH of ConfigMap"},
		{race{Run: script{mt.Faulty(terms.MoveServerError, child), degraded, retry, child}, Undisturbed: script{child}}, nil, `the condition Degraded is set to "True"`},
		{race{
			Run:         script{mt.Faulty(terms.MoveLateWrite, shrink), retry, shrink, mt.Patch("web", size("done")), mt.With(func(s *model.Step) { s.Landed, s.Thread = true, 1 }, shrink)},
			Undisturbed: script{shrink, mt.Patch("web", size("done"))},
		}, nil, "a write that timed out can still land"},
		{race{
			Run:         script{degraded, mt.Faulty(terms.MoveCrash, recovered), retry, shrink},
			Undisturbed: script{degraded, recovered, shrink},
		}, nil, `the condition Degraded stays at "True"`},
		{revives, nil, "do not create an object that was read earlier"},
		{duplicates, nil, "record its name before creating it"},
		{race{Run: script{mt.List(), job, mt.Stale(0, mt.List()), job}, Undisturbed: script{job}}, nil, "a cache may not show what was just created"},
		{race{Run: script{job, mt.With(second, job)}, Undisturbed: script{job}}, byInstance, "hold one lock"},
		{leaks, nil, "a failed call may have been stored"},
		{race{Run: script{vanish, mt.Stale(0, read), child}, First: script{vanish, read}}, nil, "made from a stale read"},
		{skipsAfterFault, nil, "the CREATE of ConfigMap runs only in the pass that changed something before it, such as the PATCH"},
		{race{Run: script{mt.Faulty(terms.MoveCrash, child), retry, read}, Undisturbed: script{child}}, nil, "make every step resumable"},
		{dropsConflict, nil, "when a call is refused"},
		{race{Run: script{read, grow}, First: script{grow, read, child}}, nil, "find this work from what exists"},
		{deletesReplacement, nil, "send the UID from step 1 with step 4, which spares the new object"},
		{deletesDisowned, unchecked, "No guard was tried"},
		{race{Run: script{disown, mt.Stale(0, read), remove}, First: script{disown, read}}, nil, "on a live read"},
		{deletesDisowned, nil, "on a fresh read"},
	} {
		t.Run(c.want, func(t *testing.T) {
			e := evidence(t, c.race)
			if c.adjust != nil {
				c.adjust(e)
			}
			if fix := explain.Tell(e).Fix; !strings.Contains(fix.Advice, c.want) || fix.Guard != "" || fix.Go != "" {
				t.Errorf("got %+v", fix)
			}
		})
	}
}

func TestAGuardComesWithCodeForItsCall(t *testing.T) {
	const uid, version = terms.GuardUID, terms.GuardResourceVersion
	for _, c := range []struct {
		guard  terms.Guard
		race   race
		adjust func(*model.Step)
		want   string
	}{
		{uid, deletesReplacement, nil, "client.Preconditions{UID: new(seen.GetUID())}"},
		{version, deletesDisowned, nil, "ResourceVersion: new(seen.GetResourceVersion())"},
		{version, deletesDisowned, func(s *model.Step) { s.Subresource = "eviction" }, "eviction.DeleteOptions"},
		{version, deletesDisowned, func(s *model.Step) { s.External = true }, ""},
		{version, overwrites, nil, "c.Patch(ctx, changed, client.MergeFromWithOptions"},
		{uid, marksReplacement, nil, "c.Status().Patch("},
		{uid, marksReplacement, func(s *model.Step) { s.Body = []byte(`{"metadata":{"resourceVersion":"7"}}`) }, "keep the lock"},
		{terms.GuardPatchTest, overwrites, func(s *model.Step) { s.ContentType = string(types.JSONPatchType) }, `"op": "test"`},
		{version, overwrites, func(s *model.Step) { s.Verb = terms.Update }, "changed.SetResourceVersion("},
	} {
		e := evidence(t, c.race)
		e.Guard = c.guard
		if c.adjust != nil {
			c.adjust(e.Finding.Step)
		}
		fix := explain.Tell(e).Fix
		if !strings.Contains(fix.Go, c.want) || (fix.Go == "") != (c.want == "") || fix.Guard != c.guard || !strings.Contains(fix.Advice, "from step 1 with step") {
			t.Errorf("want code with %q, got %+v", c.want, fix)
		}
	}
}

func TestTheDecidingReadIsTheOneThatTheWriteWasBuiltFrom(t *testing.T) {
	for name, c := range map[string]struct {
		run  script
		want int
	}{
		"the last before the move":      {script{read, read, disown, remove}, 2},
		"not one that refetched":        {script{read, disown, read, remove}, 1},
		"not one of an earlier attempt": {script{read, disown, retry, read, remove}, 3},
		"not one before a refusal":      {script{read, disown, mt.Refused(remove), read, remove}, 4},
		"not a peer's":                  {script{read, mt.ByPeer(read), disown, remove}, 1},
		"a stale one":                   {script{read, disown, retry, mt.Stale(0, read), remove}, 3},
	} {
		if got := explain.Tell(evidence(t, race{Run: c.run, First: script{disown, read}})).Deciding; got != c.want {
			t.Errorf("%s: got step %d, want %d", name, got, c.want)
		}
	}
}
