package runner

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/story"
)

// Premise is what a world is made from, on any backend.
type Premise struct {
	// Given is scoped: see [backend.Cluster.Scoped].
	Given []*kube.Object
	Own   []kube.Ref
	Input json.RawMessage
}

// World is a seeded premise. Any worker of the same backend can run it.
type World struct {
	Premise
	// RandomNames are the names that the subject makes up.
	RandomNames []history.NamePattern

	start    *history.Start
	snapshot backend.Snapshot
	// roots are the given objects that a reconciler is asked about.
	roots []kube.Ref
	// shortcuts is nil where there can be none.
	shortcuts *shortcuts
}

// Seed makes the world of a premise.
func (w *Worker) Seed(ctx context.Context, premise Premise) (*World, error) {
	stored, snapshot, err := w.Cluster.Seed(ctx, premise.Given)
	if err != nil {
		return nil, err
	}
	world := &World{Premise: premise, start: history.NewStart(stored, premise.Own, premise.Input), snapshot: snapshot}
	if w.spec.Backend == backend.Fake {
		world.shortcuts = &shortcuts{byMove: lru.New(keptShortcuts)}
	}
	for ref := range stored {
		if kube.KindOf(ref) == w.spec.For {
			world.roots = append(world.roots, ref)
		}
	}
	slices.SortFunc(world.roots, kube.CompareRefs)
	return world, nil
}

// setUpError prints with Secret values masked, and keeps its cause for errors.Is.
type setUpError struct {
	masked string
	cause  error
}

func (e setUpError) Error() string { return e.masked }
func (e setUpError) Unwrap() error { return e.cause }

// SetUp runs the scenario's set-up once, and returns a premise that holds its
// work, so that neither later runs nor traces need it.
func (w *Worker) SetUp(ctx context.Context, premise Premise) (Premise, error) {
	if w.actors.Setup == nil {
		return premise, nil
	}
	world, err := w.Seed(ctx, premise)
	if err != nil {
		return premise, err
	}
	h := history.New(world.start, nil)
	w.input.Store(&world.Input)
	w.Begin(ctx, h, nil)
	err = w.callWithin(ctx, w.actors.Setup)
	if err = errors.Join(err, w.End()); err != nil {
		return premise, setUpError{story.Trouble(h, "set-up failed: "+err.Error()), err}
	}
	after := Premise{Own: slices.Clone(premise.Own), Input: premise.Input}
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
func portable(h *history.History, stored *kube.Object) *kube.Object {
	o := &kube.Object{Object: fieldpath.MapStrings(stored.Object, func(text string) string {
		return history.ReplaceUIDs(text, func(uid types.UID) string { return history.Timeless(h, string(uid)) })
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
