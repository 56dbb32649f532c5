package explain_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

// shrinker returns one for a case that shows its cause for as long as the function says so.
func shrinker(world model.World, schedule model.Schedule, shows func(model.World, model.Schedule) bool) *explain.Shrinker {
	k := &explain.Shrinker{World: world, Schedule: schedule}
	k.FirstSchedule = func(all []model.Schedule) int {
		return slices.IndexFunc(all, func(s model.Schedule) bool { return shows(k.World, s) })
	}
	k.FirstWorld = func(all []model.World) int {
		return slices.IndexFunc(all, func(w model.World) bool { return shows(w, k.Schedule) })
	}
	return k
}

func departure(kind terms.MoveKind, occurrence int) model.Departure {
	return model.Departure{Gap: model.Gap{Verb: terms.Delete, Object: mt.Ref("web"), Occurrence: occurrence}, Move: model.Move{Kind: kind}}
}

func namesIn(world model.World) (names []string) {
	for _, o := range world.Given {
		names = append(names, o.GetName())
	}
	return names
}

func TestADepartureGoesWithTheRetryThatItCaused(t *testing.T) {
	// An edit has the delete refused, so that the next departure falls in its second try.
	schedule := model.Schedule{departure(terms.MoveEdit, 1), departure(terms.MoveDisown, 2), departure(terms.MoveThrottle, 2)}
	k := shrinker(model.World{}, schedule, func(_ model.World, s model.Schedule) bool {
		try := 1
		if s.Has(terms.MoveEdit) {
			try = 2
		}
		return slices.ContainsFunc(s, func(d model.Departure) bool { return d.Move.Kind == terms.MoveDisown && d.Gap.Occurrence == try })
	})
	k.DropDepartures()
	if diff := cmp.Diff(model.Schedule{departure(terms.MoveDisown, 1)}, k.Schedule); diff != "" {
		t.Error(diff)
	}
	if schedule[1].Gap.Occurrence != 2 {
		t.Error("the schedule that it was given has changed")
	}
}

func TestAWorldShrinksToTheObjectsThatItNeedsInFewTries(t *testing.T) {
	var world model.World
	for i := range 200 {
		world.Given = append(world.Given, mt.Object(strconv.Itoa(i), ours))
	}
	needed, tries := []string{"3", "117", "199"}, 0
	k := shrinker(world, nil, func(w model.World, _ model.Schedule) bool {
		tries++
		return !slices.ContainsFunc(needed, func(name string) bool { return !slices.Contains(namesIn(w), name) })
	})
	if !k.ShrinkWorld() || !slices.Equal(namesIn(k.World), needed) || tries > 100 || k.World.Given[0].GetLabels() == nil {
		t.Errorf("%d tries left %v, the first of which is %v", tries, namesIn(k.World), k.World.Given[0])
	}
	if k.ShrinkWorld() {
		t.Error("it shrank a second time")
	}
}

func TestFieldsAndInputShrinkAndWhatAServerNeedsStays(t *testing.T) {
	world := model.World{
		Input: json.RawMessage(`{"mode":"keep","list":[1,"keep",3],"noise":{"a":1}}`),
		Given: mt.Given(mt.Object("web", ours, size("keep"), mt.Set("data.noise", "x")), mt.Object("Pod/pod", mt.Set("spec.nodeName", "n"), mt.Set("status.phase", "Running"))),
	}
	before := string(kube.JSON(world))
	k := shrinker(world, nil, func(w model.World, _ model.Schedule) bool {
		return len(w.Given) == 2 && strings.Count(string(kube.JSON(w)), "keep") == 3
	})
	k.ByField = true
	k.ShrinkWorld()
	const want = `{"list":["keep"],"mode":"keep"}` +
		`[{"apiVersion":"v1","data":{"size":"keep"},"kind":"ConfigMap","metadata":{"name":"web","namespace":"default"}},` +
		`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"pod","namespace":"default"},"spec":{"nodeName":"n"}}]`
	if got := string(k.World.Input) + strings.ReplaceAll(string(kube.JSON(k.World.Given)), "\n", ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if string(kube.JSON(world)) != before {
		t.Error("the world that it was given has changed")
	}
}
