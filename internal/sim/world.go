package sim

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/clock"
	"github.com/racer/racer/internal/sim/workloads"
	"github.com/racer/racer/internal/terms"
)

// World is a model.World that has been stored. Any worker of the same backend can run it.
type World struct {
	model.World
	// ID tells it from all other worlds of the process.
	ID     int64
	Habits *Habits

	start    *model.Start
	snapshot backend.Snapshot
	stored   time.Time
	// late is the given object that is left out, and without holds such worlds by its name.
	late       *kube.Object
	without    sync.Map
	checkpoint atomic.Pointer[checkpoint]
	// noWork holds the end states in which a restart of the subjects changes nothing.
	noWork sync.Map
}

// Habits is what undisturbed runs have taught about the subjects.
type Habits struct {
	// RandomNames are the names that they make up.
	RandomNames []model.NamePattern
	Known       bool
	// Concurrent is set if they call from several goroutines, and Locks if one sleeps with a lock that another wants.
	Concurrent, Locks bool
	// Pause is the longest time for which they did nothing, and then something new.
	Pause time.Duration

	careful atomic.Bool
}

// Learn takes in an undisturbed run. No other may be under way.
func (h *Habits) Learn(run *Run) {
	h.Known, h.Concurrent, h.Locks, h.Pause = true, h.Concurrent || run.Concurrent, h.Locks || run.Locks, max(h.Pause, run.Pause)
}

// Inherit takes over how the subjects use goroutines and locks, which spares a first run from finding that out.
func (h *Habits) Inherit(earlier *Habits) {
	h.Known, h.Concurrent, h.Locks = earlier.Known, earlier.Concurrent, earlier.Locks
	h.careful.Store(earlier.Careful())
}

// TakeCare notes that the subjects wait for locks or sockets in a bubble. That changes how rest is found, and no run.
func (h *Habits) TakeCare() { h.careful.Store(true) }

// Careful reports whether they do.
func (h *Habits) Careful() bool { return h.careful.Load() }

var seeded atomic.Int64

// Seed stores a world, whose objects must be scoped: see [backend.Cluster.Scoped].
func (w *Worker) Seed(ctx context.Context, world model.World) (*World, error) {
	installed := slices.DeleteFunc(slices.Clone(world.Installed), func(o *kube.Object) bool {
		return slices.ContainsFunc(world.Given, func(given *kube.Object) bool { return kube.RefOf(given) == kube.RefOf(o) })
	})
	began := w.beginning()
	w.seeding.Store(&began)
	defer w.seeding.Store(nil)
	objects := slices.Concat(installed, world.Given)
	accounts := workloads.MissingAccounts(objects)
	stored, snapshot, err := w.Cluster.Seed(ctx, append(objects, accounts...))
	if err != nil {
		return nil, err
	}
	// They count as what the server has by itself.
	for _, account := range accounts {
		delete(stored, kube.RefOf(account))
	}
	return &World{World: world, ID: seeded.Add(1), Habits: &Habits{}, start: model.NewStart(stored, world.Own, world.Input), snapshot: snapshot, stored: began}, nil
}

// beginning is the present, near which a test puts the times in its objects. A project's main gets
// the same minute and second in every search, since a cron schedule makes those matter.
func (w *Worker) beginning() time.Time {
	if w.scenario.StepsInInput && w.scenario.VirtualTime {
		return time.Now().Truncate(time.Hour).Add(time.Hour + 7*time.Minute + 10*time.Second)
	}
	return time.Now()
}

// SetUp runs the scenario's set-up once, and returns a world that holds its
// work, so that neither later runs nor traces need it.
func (w *Worker) SetUp(ctx context.Context, before model.World) (model.World, error) {
	if w.scenario.Setup == nil {
		return before, nil
	}
	world, err := w.Seed(ctx, before)
	if err != nil {
		return before, err
	}
	h := model.New(world.start, nil)
	w.input.Store(&world.Input)
	world.Habits.Known = true
	s := w.newSim(ctx, world, h, Plan{Mode: Mode{Thorough: true}}, clock.NewReal())
	if err := s.alone(terms.Cluster, w.scenario.Setup); err != nil {
		s.fail(&CodeError{Hook: "set-up", Err: err, History: h})
	}
	if err := s.close(); err != nil {
		return before, err
	}
	after := model.World{Name: before.Name, Steps: before.Steps, Own: slices.Clone(before.Own), Input: before.Input, SetUp: h}
	for _, ref := range h.Existing(func(kube.Ref) bool { return true }) {
		o := h.Current(ref)
		after.Given = append(after.Given, portable(h, o))
		if h.OriginOf(o).Actor != "" {
			after.Own = append(after.Own, kube.RefOf(o))
		}
	}
	return after, nil
}

// portable returns a stored object as a given one, without what differs from one set-up to the next.
func portable(h *model.History, stored *kube.Object) *kube.Object {
	o := &kube.Object{Object: fieldpath.MapStrings(stored.Object, func(text string) string {
		return model.ReplaceUIDs(text, func(uid types.UID) string { return model.Timeless(h, string(uid)) })
	}).(map[string]any)}
	for _, name := range []string{"resourceVersion", "creationTimestamp"} {
		unstructured.RemoveNestedField(o.Object, "metadata", name)
	}
	managed := o.GetManagedFields()
	for i := range managed {
		managed[i].Time = nil
	}
	o.SetManagedFields(managed)
	return o
}

// Start returns the state from which its runs begin on the fake.
func (w *World) Start() *model.Start { return w.start }
