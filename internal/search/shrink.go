package search

import (
	"context"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/reports"
)

// shrinker deletes parts of a case for as long as it shows the same cause.
// It uses no chance and no clock, so a case always shrinks to the same one.
type shrinker struct {
	search   *search
	ctx      context.Context
	cause    string
	arena    *arena
	schedule []reports.Event
	// ending is how the undisturbed run must still end.
	ending history.Ending
	// byField also drops parts of objects and of the input.
	byField bool
}

func (k *shrinker) shows(a *arena, schedule []reports.Event) (bool, *runner.Run) {
	if k.ctx.Err() != nil {
		return false, nil
	}
	t, run, err := k.search.try(k.ctx, k.search.workers[0], a, schedule)
	return err == nil && slices.Contains(t.causes, k.cause), run
}

// dropEvents removes each event that the cause can do without.
func (k *shrinker) dropEvents() {
	for {
		i := slices.IndexFunc(simpler(k.schedule), func(schedule []reports.Event) bool {
			shown, _ := k.shows(k.arena, schedule)
			return shown
		})
		if i < 0 {
			return
		}
		k.schedule = simpler(k.schedule)[i]
	}
}

func simpler(schedule []reports.Event) [][]reports.Event {
	var found [][]reports.Event
	earlier := func(events []reports.Event, from int) []reports.Event {
		events = slices.Clone(events)
		for i := from; i < len(events); i++ {
			if events[i].Gap.Occurrence > 1 {
				events[i].Gap.Occurrence--
			}
		}
		return events
	}
	repeated := func(event reports.Event) bool { return event.Gap.Occurrence > 1 }
	for i := range schedule {
		without := slices.Delete(slices.Clone(schedule), i, i+1)
		// The event may have caused the retry in which the later ones fall.
		if found = append(found, without); slices.ContainsFunc(without[i:], repeated) {
			found = append(found, earlier(without, i))
		}
	}
	return found
}

// adopt makes the premise the case's own if it still shows the cause, and still needs its schedule for that.
func (k *shrinker) adopt(premise runner.Premise) bool {
	w := k.search.workers[0]
	if _, err := w.Cluster.Scoped(k.ctx, premise.Given); err != nil || k.ctx.Err() != nil {
		return false
	}
	world, err := w.Seed(k.ctx, premise)
	if err != nil {
		return false
	}
	world.RandomNames = k.arena.world.RandomNames
	a := newArena(world, k.arena.mask, k.arena.generated)
	shown, run := k.shows(a, k.schedule)
	if shown && len(k.schedule) > 0 {
		var anyway bool
		anyway, run = k.shows(a, nil)
		shown = !anyway
	}
	if shown && run != nil && run.Ending == k.ending {
		k.arena = a
		return true
	}
	return false
}

// shrinkWorld reports whether anything could go.
func (k *shrinker) shrinkWorld() (changed bool) {
	for again := true; again; changed = changed || again {
		again = k.dropObjects()
		again = k.byField && k.dropFields() || again
		if again {
			k.dropEvents()
		}
	}
	return changed
}

// dropObjects tries all that the schedule does not name, then ever smaller runs of objects.
func (k *shrinker) dropObjects() (changed bool) {
	try := func(given []*kube.Object) bool {
		premise := k.arena.world.Premise
		shorter := len(given) < len(premise.Given)
		premise.Given = given
		dropped := shorter && k.adopt(premise)
		changed = changed || dropped
		return dropped
	}
	try(slices.DeleteFunc(slices.Clone(k.arena.world.Given), func(o *kube.Object) bool {
		return !slices.ContainsFunc(k.schedule, func(e reports.Event) bool { return e.Move.Target == kube.RefOf(o) || e.Gap.Object == kube.RefOf(o) })
	}))
	for size := (len(k.arena.world.Given) + 1) / 2; size > 0; size /= 2 {
		for i := 0; i < len(k.arena.world.Given); {
			given := k.arena.world.Given
			if !try(slices.Delete(slices.Clone(given), i, min(i+size, len(given)))) {
				i += size
			}
		}
	}
	return changed
}

// dropFields tries each part of the input and each field of the given objects.
func (k *shrinker) dropFields() (changed bool) {
	var input any
	if utiljson.Unmarshal(k.arena.world.Input, &input) == nil {
		changed = dropParts(input, func(smaller any) bool {
			premise := k.arena.world.Premise
			premise.Input = kube.JSON(smaller)
			return k.adopt(premise)
		})
	}
	for i, o := range k.arena.world.Given {
		changed = dropParts(o.Object, func(smaller any) bool {
			premise := k.arena.world.Premise
			premise.Given = slices.Clone(premise.Given)
			premise.Given[i] = &kube.Object{Object: smaller.(map[string]any)}
			// Without its UID, references that are meant to dangle would be linked to it by name.
			relinks := premise.Given[i].GetUID() != o.GetUID() && namedAsOwner(o, premise.Given)
			return !relinks && k.adopt(premise)
		}) || changed
	}
	return changed
}

func namedAsOwner(o *kube.Object, given []*kube.Object) bool {
	for _, other := range given {
		for _, owner := range other.GetOwnerReferences() {
			if owner.Kind == o.GetKind() && owner.Name == o.GetName() && owner.UID != o.GetUID() {
				return true
			}
		}
	}
	return false
}
