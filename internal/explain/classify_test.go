package explain_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

func TestEachKindIsNamedAndItsCallBlamed(t *testing.T) {
	hold := mt.Rival(terms.MoveTerminate, mt.Patch("web", mt.Finalizers("a.example/rival")), remove)
	lostOwner, collect := mt.RivalDeletes("owner"), mt.By(terms.Collector, remove)
	lacking := mt.With(func(s *model.Step) { s.Needs = model.Permission{Verb: "delete", Resource: "configmaps"} }, remove)
	remadeFor := func(owner string) race {
		made, gone := mt.Create("child", mt.OwnedBy("web")), mt.RivalDeletes("child")
		return race{
			Given: mt.Given(mt.Object("web"), mt.Object("other")),
			Run:   script{made, read, gone, mt.Create("child", mt.OwnedBy(owner))}, First: script{made, gone, read},
		}
	}
	rows := map[string]row{
		"a disowned object":            {deletesDisowned, "deleted-unowned web at 3"},
		"a replacement":                {deletesReplacement, "deleted-replacement web at 4"},
		"an overwrite":                 {overwrites, "lost-write web at 3"},
		"a replacement's status":       {marksReplacement, "wrote-replacement web at 4"},
		"a replacement's data":         {race{Run: script{read, recreate, shrink}, First: script{recreate, read}}, "wrote-replacement web at 4"},
		"a revival":                    {revives, "resurrected web at 3"},
		"a revival for the same owner": {remadeFor("web"), "resurrected child at 4"},
		"a new owner's object":         {remadeFor("other"), "unfinished child at 4"},
		"a second job":                 {duplicates, "duplicated job-*2 at 2"},
		"a leak":                       {leaks, "leaked child at 1"},
		"a dropped error":              {dropsError, "unfinished web at 2"},
		"a dropped conflict":           {dropsConflict, "unfinished web at 3"},
		"a skipped step":               {skipsAfterFault, "unfinished child at 1"},
		"a missed event":               {sleeps, "not-woken child at 4"},
		"a failure":                    {ends(model.Failed), "unfinished web at 3"},
		"a hang":                       {ends(model.Hung), "unfinished web at 3"},
		"endless writes":               {ends(model.Unsettled), "never-settles web at 3"},
		"a panic":                      {ends(model.Panicked), "panicked web at 3"},
		"a protection":                 {race{Run: script{remove}, Scenario: model.Scenario{Protect: kube.Selectors{{}}}}, "broke-contract web at 1"},
		"a verb that is lacking":       {race{Run: script{lacking}, Scenario: model.Scenario{Subjects: []model.Subject{{}}, Operator: model.Operator{Confined: true}}}, "forbidden web at 1"},
		"another order": {race{
			Run: script{mt.Controller(), mt.Departs(model.Move{Kind: terms.MoveDefer, Variant: model.AtStart}), shrink}, Undisturbed: script{read},
		}, "order-dependent web at 1"},
		"a replacement that was seen, and then disowned": {
			race{Run: script{recreate, read, disown, remove}, First: script{recreate, disown, read}}, "deleted-unowned web at 5",
		},
		"another's finalizer": {
			race{Run: script{read, hold, mt.Patch("web", mt.Finalizers())}, First: script{hold, read}}, "lost-write web at 4",
		},
		"a tie to a dead owner": {race{
			Given: mt.Given(mt.Object("web"), mt.Object("owner")),
			Run:   script{mt.Get("owner"), lostOwner, mt.Patch("web", mt.OwnedBy("owner")), collect}, First: script{lostOwner, mt.Get("owner")},
		}, "deleted-unowned web at 3"},
		"a restart that only retries is no missed event": {race{
			Run: script{mt.Controller(), mt.Faulty(terms.MoveServerError, shrink), mt.Restart(shrink)}, Undisturbed: script{shrink},
		}, "unfinished web at 1"},
	}
	classifyAll(t, rows)
	for _, kind := range terms.AllKinds() {
		if !slices.ContainsFunc(slices.Collect(maps.Values(rows)), func(r row) bool { return strings.HasPrefix(r.want, string(kind)) }) {
			t.Errorf("no row shows %s", kind)
		}
	}
}

var (
	revivesWithChildren = race{
		Run:   script{read, vanish, mt.Create("web"), mt.Create("child", mt.OwnedBy("web")), mt.Create("grandchild", mt.OwnedBy("child"))},
		First: script{vanish, read},
	}
	deletesAndStops = race{Run: script{read, disown, remove}, First: script{disown, read, child}}
)

func TestWhatFollowsFromAHarmIsFoldedIntoIt(t *testing.T) {
	both := mt.Rival(terms.MoveCustom, mt.Patch("a", size("large")), mt.Patch("b", size("large")))
	classifyAll(t, map[string]row{
		"the children of a revived object": {revivesWithChildren, "resurrected web at 3"},
		"work left undone":                 {deletesAndStops, "deleted-unowned web at 3"},
		"an ending, by its object": {
			race{Run: script{read, grow, mt.Refused(child), mt.Ends(model.Failed)}, First: script{grow, read, child}}, "unfinished child at 3",
		},
		"much undone work, by the first": {
			race{Run: script{read, grow}, First: script{grow, read, mt.Create("a"), mt.Create("b"), mt.Create("c")}}, "unfinished a at 1",
		},
		"another's reaction to a wrong write": {race{
			Run: script{mt.Faulty(terms.MoveServerError, read), retry, job, shrink, job}, Undisturbed: script{job},
		}, "unfinished web at 3"},
		"a wrong write after a duplicate": {race{
			Run: script{mt.Faulty(terms.MoveServerError, read), retry, job, job, shrink}, Undisturbed: script{job},
		}, "duplicated job-*2 at 3"},
		"an owner that stays because of a duplicate": {race{
			Run:         script{child, mt.Faulty(terms.MoveLostReply, mt.Create("job-*", mt.OwnedBy("child"))), retry, mt.Create("job-*", mt.OwnedBy("child"))},
			Undisturbed: script{child, mt.Create("job-*", mt.OwnedBy("child")), mt.Delete("job-*1"), mt.Delete("child")},
		}, "duplicated job-*2 at 3"},
		"an owner that should never have been made": {race{
			Run:         script{child, mt.Faulty(terms.MoveLostReply, mt.Create("job-*", mt.OwnedBy("child"))), retry, mt.Create("job-*", mt.OwnedBy("child"))},
			Undisturbed: script{job, mt.Delete("job-*1")},
		}, "leaked child at 1"},
		"two harms stay two": {race{
			Given: mt.Given(mt.Object("a"), mt.Object("b")),
			Run:   script{mt.List(), both, mt.Delete("a"), mt.Patch("b", size("tiny"))}, First: script{both, mt.List()},
		}, "deleted-unowned a at 4, lost-write b at 5"},
		"a leak before the harm stays": {race{
			Run: script{mt.Faulty(terms.MoveLostReply, child), retry, read, disown, remove}, First: script{disown, read},
		}, "leaked child at 1, deleted-unowned web at 4"},
		"a contract is never folded": {race{
			Run: deletesDisowned.Run, First: deletesDisowned.First, Scenario: model.Scenario{Protect: kube.Selectors{{Name: "web"}}},
		}, "deleted-unowned web at 3, broke-contract web at 3"},
	})
}

func allowing(c race, kind terms.Kind, name string) race {
	c.Scenario.Allow = append(c.Scenario.Allow, model.Allowance{Kind: kind, On: kube.Selector{Name: name}, Reason: "it is meant"})
	return c
}

func TestAnAllowanceHidesNoOtherFinding(t *testing.T) {
	undone := race{Run: script{read, grow}, First: script{grow, read, mt.Create("a"), mt.Create("b")}}
	byLabel := deletesDisowned
	byLabel.Scenario.Allow = []model.Allowance{{Kind: terms.DeletedUnowned, On: kube.Selector{Labels: labels.Set{"app": "demo"}.AsSelector()}, Reason: "it is meant"}}
	classifyAll(t, map[string]row{
		"its own":                      {allowing(deletesDisowned, terms.DeletedUnowned, ""), "deleted-unowned web at 3 (allowed)"},
		"by the labels that it had":    {byLabel, "deleted-unowned web at 3 (allowed)"},
		"another kind":                 {allowing(deletesDisowned, terms.LostWrite, ""), "deleted-unowned web at 3"},
		"another object":               {allowing(deletesDisowned, terms.DeletedUnowned, "other"), "deleted-unowned web at 3"},
		"what would be folded into it": {allowing(deletesAndStops, terms.DeletedUnowned, ""), "unfinished child at 3, deleted-unowned web at 3 (allowed)"},
		"what it is folded into":       {allowing(deletesAndStops, terms.Unfinished, ""), "deleted-unowned web at 3"},
		"the first of two alike":       {allowing(undone, terms.Unfinished, "a"), "unfinished b at 1"},
		"the second of two alike":      {allowing(undone, terms.Unfinished, "b"), "unfinished a at 1"},
	})
}

func TestAWriteToAStrangersObjectIsANoteAtMost(t *testing.T) {
	for name, c := range map[string]struct {
		theirs mt.Act
		call   mt.Act
		want   string
	}{
		"deleted":                 {mt.Create("new"), mt.Delete("new"), "deletes a stranger's ConfigMap"},
		"controlled, and changed": {mt.Create("new", mt.OwnedBy("owner")), mt.Patch("new", ours), "someone else controls"},
		"nobody's, and changed":   {mt.Create("new"), mt.Patch("new", ours), ""},
	} {
		t.Run(name, func(t *testing.T) {
			squatted := race{Run: script{mt.Rival(terms.MoveCreate, c.theirs), c.call}}
			run, verdict := squatted.Judge()
			found, intrusions := explain.Classify(run, verdict.Breaches, &squatted.Scenario)
			if len(found) > 0 || len(intrusions) != 1 {
				t.Fatalf("found %q, and the intrusions %q", summary(found), summary(intrusions))
			}
			if note := explain.Intrusion(&intrusions[0]); !strings.Contains(note, c.want) || (note == "") != (c.want == "") {
				t.Errorf("got the note %q, want %q", note, c.want)
			}
		})
	}
}

func TestRanks(t *testing.T) {
	squat := mt.Rival(terms.MoveRecreateStranger, remove, mt.Create("web"))
	for name, c := range map[string]struct {
		race
		takes terms.Takes
		loses terms.Loses
	}{
		"endless writes":         {race{Run: script{shrink, mt.Ends(model.Unsettled)}}, terms.TakesNothing, terms.LosesData},
		"a duplicate":            {duplicates, terms.TakesFault, terms.LosesObject},
		"a dropped error":        {dropsError, terms.TakesFault, terms.LosesData},
		"a status not written":   {race{Run: script{mt.Faulty(terms.MoveThrottle, mt.PatchStatus("web", "Ready"))}, Undisturbed: script{mt.PatchStatus("web", "Ready")}}, terms.TakesFault, terms.LosesStatus},
		"an overwrite":           {overwrites, terms.TakesEdit, terms.LosesData},
		"the rival's label":      {race{Run: script{read, disown, mt.Patch("web", ours)}, First: script{disown, read}}, terms.TakesEdit, terms.LosesData},
		"a disowned object":      {deletesDisowned, terms.TakesEdit, terms.LosesObject},
		"a replacement's status": {marksReplacement, terms.TakesRecreate, terms.LosesStatus},
		"a stranger's object":    {race{Run: script{read, squat, remove}, First: script{squat, read}}, terms.TakesStranger, terms.LosesObject},
	} {
		t.Run(name, func(t *testing.T) {
			if told := explain.Tell(evidence(t, c.race)); told.Takes != c.takes || told.Loses != c.loses {
				t.Errorf("it takes %q and loses %q, want %q and %q", told.Takes, told.Loses, c.takes, c.loses)
			}
		})
	}
}

func TestOfTwoChangesTheOneWhoseEventWasLateIsMissed(t *testing.T) {
	for late, want := range map[bool]string{true: "web", false: "other"} {
		changes := mt.By(terms.Workloads, shrink, mt.Create("other"))
		event := mt.With(func(s *model.Step) { s.Deferred = late }, mt.Event("web"))
		f := evidence(t, race{
			Run:         script{mt.Controller(), changes, event, mt.Departs(model.Move{Kind: terms.MoveDefer}), mt.Restart(read, mt.Get("other"), child)},
			Undisturbed: script{changes, read, child},
		}).Finding
		if f.Missed == nil || f.Missed.Object.Name != want {
			t.Errorf("with a late event: %v, it missed %+v", late, f.Missed)
		}
	}
}
