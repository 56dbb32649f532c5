package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

func size(value string) mt.Edit { return mt.Set("data.size", value) }

func TestAHistoryKnowsEachLifeOfAName(t *testing.T) {
	given, web := mt.Object("web", size("small")), mt.Ref("web")
	h := mt.Script{mt.Patch("web", size("large")), mt.RivalRecreates("web"), mt.Delete("web"), mt.Create("web")}.Play(given)
	rivals, last := h.Before(3, web), h.Current(web)
	if h.Before(0, web) != given || h.Before(1, web).GetUID() != given.GetUID() || h.Before(2, web) != nil {
		t.Errorf("the states are %v", h.States(web))
	}
	if got := fmt.Sprint(h.OriginOf(given), h.OriginOf(rivals), h.OriginOf(last)); got != "given rival1 subject" {
		t.Errorf("they were made by %s", got)
	}
	if got, want := h.OtherUIDs(web, last), []types.UID{rivals.GetUID(), given.GetUID()}; !slices.Equal(got, want) {
		t.Errorf("before the last came %v, want %v", got, want)
	}
}

func TestACloneIsNotChangedByLaterSteps(t *testing.T) {
	h := mt.Script{mt.Create("job-*"), mt.Restart(mt.Delete("job-*1"), mt.Create("job-*"))}.Play()
	first, second := mt.Ref("job-*1"), mt.Ref("job-*2")
	if len(h.Steps) != 1 || h.Current(first) == nil || h.Names.Real(second) != second || h.Restarted.Current(second) == nil {
		t.Errorf("the history has %v, and its clone %v", h.Changed(), h.Restarted.Changed())
	}
}

func TestGeneratedNamesHaveAStableFormAndComeBackFromIt(t *testing.T) {
	h := slices.Repeat(mt.Script{mt.Create("job-*")}, 10).Play()
	text := h.Current(mt.Ref("job-*1")).GetName() + " and " + h.Current(mt.Ref("job-*10")).GetName()
	if stable := h.Names.Replace(text, false); stable != "job-*1 and job-*10" || h.Names.Restore(stable) != text || h.StableText(text) != "job-* and job-*" {
		t.Errorf("%q became %q, and then %q", text, stable, h.Names.Restore(stable))
	}
}

func TestNamesThatDifferBetweenRunsAreLearnt(t *testing.T) {
	run := func(random string) *model.History {
		return mt.Script{mt.Create("tmp-fixed"), mt.Create("tmp-" + random), mt.Create("Secret/tmp-other")}.Play()
	}
	patterns := model.LearnNames(run("ab1"), run("ab2"))
	for name, want := range map[string]bool{"tmp-zz9": true, "tmp-fixed": false, "Secret/tmp-zz9": false, "web": false} {
		if got := slices.ContainsFunc(patterns, func(p model.NamePattern) bool { return p.Matches(mt.Ref(name)) }); got != want {
			t.Errorf("%s is taken for made up: %v", name, got)
		}
	}
}

func TestOneRandomKeyDoesNotHideTheRestOfItsMap(t *testing.T) {
	run := func(key, value string) *model.History {
		return mt.Script{mt.Create("web", mt.Set("data."+key, "x"), size(value))}.Play()
	}
	mask := model.Mask{}.Learn(run("k1", "small"), run("k2", "small"))
	content := func(h *model.History) fieldpath.Leaves {
		return h.Through(mask).Leaves(mt.Ref("web"), h.Current(mt.Ref("web")))
	}
	if differences := fieldpath.Diff(content(run("k3", "small")), content(run("k4", "large"))); len(differences) != 1 || differences[0].Name != "data.size" {
		t.Errorf("they differ in %v", differences)
	}
	if got := mask.Masked(); !slices.Equal(got, []string{"ConfigMap default/web data (some entries)"}) {
		t.Errorf("it says that it masks %q", got)
	}
}

func TestWhereACycleIsCutOffDoesNotMaskItsField(t *testing.T) {
	run := func(ending model.Ending, first, second string) *model.History {
		return mt.Script{mt.Create("web", size(first)), mt.Patch("web", size(second)), mt.Patch("web", size(first)), mt.Ends(ending)}.Play()
	}
	for name, c := range map[string]struct {
		a, b   *model.History
		masked bool
	}{
		"a fight":                {run(model.Unsettled, "large", "tiny"), run(model.Unsettled, "tiny", "large"), false},
		"a loop":                 {run(model.Looped, "large", "tiny"), run(model.Looped, "tiny", "large"), false},
		"a new value every pass": {run(model.Unsettled, "a", "b"), run(model.Unsettled, "c", "d"), true},
		"either end":             {run(model.Finished, "large", "tiny"), run(model.Finished, "tiny", "large"), true},
	} {
		if got := (model.Mask{}).Learn(c.a, c.b).Varying(mt.Ref("web"), mt.Path("data.size")); got != c.masked {
			t.Errorf("%s: masked: %t", name, got)
		}
	}
}

func TestTimesAreMaskedAndOtherNumbersAreNot(t *testing.T) {
	now := time.Now()
	for text, want := range map[string]string{
		"at 2020-01-02T03:04:05Z.":                  "at <time>.",
		now.String():                                "<time>",
		fmt.Sprint("backup-", now.Unix()):           "backup-<time>",
		fmt.Sprint("backup-", now.UnixNano()):       "backup-<time>",
		"backup-" + now.Format("20060102-150405"):   "backup-<time>",
		"backup-20200102-030405":                    "backup-20200102-030405",
		"1073741824 bytes at 10.0.0.1:8080, 1:2:33": "1073741824 bytes at 10.0.0.1:8080, 1:2:33",
	} {
		if got := model.MaskTimes(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestAStatusIsComparedByWhetherItIsCurrent(t *testing.T) {
	at := func(generation, observed int64) *kube.Object {
		return mt.Object("web", mt.Set("metadata.generation", generation), mt.Set("status.observedGeneration", observed))
	}
	differ := func(a, b *kube.Object) bool {
		return len(fieldpath.Diff(model.Content(a, strings.Clone), model.Content(b, strings.Clone))) > 0
	}
	if differ(at(2, 2), at(5, 5)) || !differ(at(2, 2), at(3, 2)) || model.PlainlyAlike(at(2, 2), at(3, 2)) {
		t.Error("want two current statuses alike, and one that is behind unlike them")
	}
}

func TestActionsCommuteUnlessTheirFootprintsMeet(t *testing.T) {
	for name, c := range map[string]struct {
		a, b mt.Act
		want bool
	}{
		"two reads":                {mt.Get("a"), mt.List(), false},
		"a read and a write":       {mt.Get("a"), mt.Delete("a"), true},
		"a list and a create":      {mt.List(), mt.Create("a"), true},
		"a list and another kind":  {mt.List(), mt.Create("Secret/a"), false},
		"writes of two objects":    {mt.Create("a"), mt.Create("b"), false},
		"a write that was refused": {mt.Refused(mt.Create("a")), mt.Get("a"), true},
	} {
		steps := mt.Script{c.a, c.b}.Play().Steps
		if a, b := steps[0].Footprint(), steps[1].Footprint(); a.Meets(b) != c.want || b.Meets(a) != c.want {
			t.Errorf("%s: want them to meet: %v", name, c.want)
		}
	}
}

func TestAScheduleTakesTheLeastLikelyOfItsMoves(t *testing.T) {
	var departures model.Schedule
	for _, c := range []struct {
		kind terms.MoveKind
		want terms.Takes
	}{
		{terms.MoveStaleRead, terms.TakesFault}, {terms.MoveLateWrite, terms.TakesFault}, {terms.MoveDefer, terms.TakesInstance}, {terms.MoveDelete, terms.TakesEdit},
		{terms.MoveRecreate, terms.TakesRecreate}, {terms.MoveCreate, terms.TakesStranger}, {terms.MoveCrash, terms.TakesStranger},
	} {
		departures = departures.With(model.Departure{Gap: model.Gap{Verb: terms.Get}, Move: model.Move{Kind: c.kind}})
		if got := departures.Takes(); got != c.want {
			t.Errorf("%s takes %q, want %q", departures, got, c.want)
		}
	}
}

func TestOnlyACreateThatClashesTakesAStranger(t *testing.T) {
	for variant, want := range map[string]terms.Takes{"": terms.TakesStranger, model.Awaited: terms.TakesEdit} {
		if got := (model.Schedule{{Move: model.Move{Kind: terms.MoveCreate, Variant: variant}}}).Takes(); got != want {
			t.Errorf("a create (%s) takes %q, want %q", variant, got, want)
		}
	}
}

func TestANameThatBeginsWithAnotherHasOneStableForm(t *testing.T) {
	for _, order := range [][]string{{"job-ab1", "job-ab1-head-xy9"}, {"job-ab1-head-xy9", "job-ab1"}} {
		var names model.Names
		for _, name := range order {
			names.Generated(mt.Ref(name), name[:len(name)-3])
		}
		// The order of a map would show in one of these.
		for range 50 {
			if got := names.Replace("job-ab1-head-xy9 of job-ab1", true); got != "job-*-head-* of job-*" {
				t.Fatalf("it became %q", got)
			}
		}
	}
}
