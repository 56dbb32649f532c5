package sim

import (
	"context"
	"maps"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// previous is the run that a worker finished last.
type previous struct {
	world   *World
	history *model.History
	// seedings is the cluster's count at that time.
	seedings int
}

// rewind puts the cluster back to the checkpoint, or else to the world's start, and returns the history up to there.
func (w *Worker) rewind(ctx context.Context, world *World, from *checkpoint) (*model.History, error) {
	last := w.previous
	w.previous = previous{}
	if from != nil {
		return from.history.Clone(), w.Cluster.Restore(ctx, from.state)
	}
	if err := w.Cluster.Restore(ctx, world.snapshot); err != nil {
		return nil, err
	}
	if w.scenario.Backend == backend.Fake {
		return model.New(world.start, world.Habits.RandomNames), nil
	}
	// etcd gives each object that is put back a new resourceVersion.
	objects, restored := world.start.Objects, kube.SortedRefs(world.start.Objects)
	if last.world == world && last.seedings == w.Cluster.Seedings() {
		objects, restored = last.history.Start.Objects, last.history.Changed()
	}
	objects = maps.Clone(objects)
	for _, ref := range restored {
		if objects[ref] == nil || kube.IsOutside(ref) {
			continue
		}
		o, err := w.Cluster.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if o != nil {
			objects[ref] = o
		}
	}
	return model.New(model.NewStart(objects, world.Own, world.Input), world.Habits.RandomNames), nil
}
