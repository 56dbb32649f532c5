package explain

import (
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// Shrinker deletes parts of a case for as long as it shows the same cause.
// It uses no chance and no clock, so a case always shrinks to the same one.
type Shrinker struct {
	World    model.World
	Schedule model.Schedule
	// FirstSchedule and FirstWorld return the index of the first candidate that, with the
	// rest of the case as it is, still shows the cause; or -1. They may try several at once.
	FirstSchedule func([]model.Schedule) int
	FirstWorld    func([]model.World) int
	// ByField also drops parts of objects and of the input.
	ByField bool
	// KeepInput leaves the input whole all the same.
	KeepInput bool
}

// DropDepartures removes each departure that the cause can do without.
func (k *Shrinker) DropDepartures() {
	for {
		candidates := simpler(k.Schedule)
		i := k.FirstSchedule(candidates)
		if i < 0 {
			return
		}
		k.Schedule = candidates[i]
	}
}

func simpler(schedule model.Schedule) []model.Schedule {
	var found []model.Schedule
	earlier := func(departures model.Schedule, from int) model.Schedule {
		departures = slices.Clone(departures)
		for i := from; i < len(departures); i++ {
			if departures[i].Gap.Occurrence > 1 {
				departures[i].Gap.Occurrence--
			}
		}
		return departures
	}
	repeated := func(d model.Departure) bool { return d.Gap.Occurrence > 1 }
	for i := range schedule {
		without := slices.Delete(slices.Clone(schedule), i, i+1)
		found = append(found, without)
		// The departure may have caused the retry in which the later ones fall.
		if slices.ContainsFunc(without[i:], repeated) {
			found = append(found, earlier(without, i))
		}
	}
	return found
}

// adopt makes the first of the worlds that shows the cause the case's own, and returns its index or -1.
func (k *Shrinker) adopt(worlds ...model.World) int {
	i := k.FirstWorld(worlds)
	if i >= 0 {
		k.World = worlds[i]
	}
	return i
}

// ShrinkWorld reports whether anything could go.
func (k *Shrinker) ShrinkWorld() (changed bool) {
	for again := true; again; changed = changed || again {
		again = k.dropObjects()
		again = k.ByField && k.dropFields() || again
		if again {
			k.DropDepartures()
		}
	}
	return changed
}

func (k *Shrinker) with(given []*kube.Object) model.World {
	world := k.World
	world.Given = given
	return world
}

// dropObjects tries all that the schedule does not name, then ever smaller runs of objects.
func (k *Shrinker) dropObjects() (changed bool) {
	named := slices.DeleteFunc(slices.Clone(k.World.Given), func(o *kube.Object) bool {
		return !slices.ContainsFunc(k.Schedule, func(d model.Departure) bool { return d.Move.Target == kube.RefOf(o) || d.Gap.Object == kube.RefOf(o) })
	})
	changed = len(named) < len(k.World.Given) && k.adopt(k.with(named)) == 0
	for size := (len(k.World.Given) + 1) / 2; size > 0; size /= 2 {
		for from := 0; from < len(k.World.Given); {
			var worlds []model.World
			for i, given := from, k.World.Given; i < len(given); i += size {
				worlds = append(worlds, k.with(slices.Delete(slices.Clone(given), i, min(i+size, len(given)))))
			}
			i := k.adopt(worlds...)
			if i < 0 {
				break
			}
			from, changed = from+i*size, true
		}
	}
	return changed
}

// dropFields tries each part of the input and each field of the given objects.
func (k *Shrinker) dropFields() (changed bool) {
	var input any
	if !k.KeepInput && utiljson.Unmarshal(k.World.Input, &input) == nil {
		changed = dropParts(input, func(smaller any) bool {
			world := k.World
			world.Input = kube.JSON(smaller)
			return k.adopt(world) == 0
		})
	}
	for i, o := range k.World.Given {
		changed = dropParts(o.Object, func(smaller any) bool {
			world := k.with(slices.Clone(k.World.Given))
			world.Given[i] = &kube.Object{Object: smaller.(map[string]any)}
			// Without its UID, references that are meant to dangle would be linked to it by name.
			relinks := world.Given[i].GetUID() != o.GetUID() && namedAsOwner(o, world.Given)
			return !relinks && k.adopt(world) == 0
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
