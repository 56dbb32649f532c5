package drivers

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
)

// Pruner deletes the objects that it owns and that are no longer desired.
type Pruner interface {
	// Prune returns the objects that it deleted. After an error it is run again.
	Prune(ctx context.Context, env *harness.Env, task PruneTask) (pruned []client.Object, err error)
}

// PrunerFunc makes a [Pruner] of a function.
type PrunerFunc func(ctx context.Context, env *harness.Env, task PruneTask) ([]client.Object, error)

// Prune calls the function.
func (f PrunerFunc) Prune(ctx context.Context, env *harness.Env, task PruneTask) ([]client.Object, error) {
	return f(ctx, env, task)
}

// PruneTask is a pruner's work. It is also the Input of its worlds, where only
// Desired and Inventory count. Those hold just kinds and names.
type PruneTask struct {
	// Desired are the objects to keep.
	Desired []*unstructured.Unstructured `json:"desired,omitempty"`
	// Inventory is what the subject once applied, for a pruner that lists nothing.
	// Some of it may be gone by now, or have become a stranger's.
	Inventory []*unstructured.Unstructured `json:"inventory,omitempty"`

	// Marks, Kinds and Namespaces are those of the [Config], for a pruner that lists.
	Marks      Marks                     `json:"-"`
	Kinds      []schema.GroupVersionKind `json:"-"`
	Namespaces []string                  `json:"-"`
}

// Desires reports whether the object is to be kept.
func (t PruneTask) Desires(o *unstructured.Unstructured) bool {
	return slices.ContainsFunc(t.Desired, func(desired *unstructured.Unstructured) bool { return refOf(desired) == refOf(o) })
}

// ForPruner returns the scenario for a pruner. Its fixed world has an orphan, a
// desired object and a stranger's. If the configuration is not valid, a search
// of the scenario fails and says why.
func ForPruner(pruner Pruner, config Config) harness.Scenario {
	config, err := config.complete()
	if err != nil {
		return invalid(err)
	}
	if pruner == nil {
		return invalid(errors.New("the Pruner is nil"))
	}
	fixed, err := fixedWorld(config, drawFixedPruneWorld)
	if err != nil {
		return invalid(err)
	}
	s := config.scenario(fixed)
	s.Worlds, s.Checks = PruneWorlds(config), pruneChecks(config)
	s.Subject = func(ctx context.Context, env *harness.Env) error { return prune(ctx, env, pruner, config) }
	return s
}

func prune(ctx context.Context, env *harness.Env, pruner Pruner, config Config) (err error) {
	task := PruneTask{Namespaces: slices.Clone(config.Namespaces)}
	if err := env.Input(&task); err != nil {
		return err
	}
	for _, kind := range config.Kinds {
		task.Kinds = append(task.Kinds, kind.GVK)
	}
	if task.Marks, err = config.Marks.live(ctx, env); err != nil {
		return err
	}
	pruned, failure := pruner.Prune(ctx, env, task)
	lines := make([]string, len(pruned))
	for i, o := range pruned {
		if o == nil || reflect.ValueOf(o).IsNil() {
			return errors.Join(failure, errors.New("the pruner reported a nil object"))
		}
		kind, err := env.Client.GroupVersionKindFor(o)
		if err != nil {
			return errors.Join(failure, fmt.Errorf("the pruner reported %s, whose kind is not known: %w", o.GetName(), err))
		}
		lines[i] = claimLine(prunedClaim, refTo(kind, o))
	}
	// A pruner's goroutines finish in any order, and traces must not.
	slices.Sort(lines)
	env.Record(lines...)
	return failure
}

// PruneWorlds generates the worlds of [ForPruner]. Each has at least one orphan, and a [PruneTask] as its Input.
func PruneWorlds(config Config) *rapid.Generator[harness.World] {
	return generator(config, drawPruneWorld)
}

func drawPruneWorld(b *builder) any {
	var task PruneTask
	b.each(func(needsWork bool) {
		if !needsWork && b.sometimes("foreign") {
			p := b.newPlace(strangerPrefix)
			b.weather(b.giveStranger(p), true)
			if b.sometimes("once applied") {
				task.Inventory = append(task.Inventory, p.bare())
			}
			return
		}
		p := b.newPlace(ownPrefix)
		b.weather(b.give(p, b.Marks), !needsWork)
		task.Inventory = append(task.Inventory, p.bare())
		if !needsWork && rapid.Bool().Draw(b.t, "desired") {
			task.Desired = append(task.Desired, p.bare())
		}
	})
	if b.sometimes("already gone") {
		task.Inventory = append(task.Inventory, b.newPlace(ownPrefix).bare())
	}
	if b.sometimes("not yet applied") {
		task.Desired = append(task.Desired, b.newPlace(ownPrefix).bare())
	}
	return task
}

func drawFixedPruneWorld(b *builder) any {
	orphan, desired := b.newPlace(ownPrefix), b.newPlace(ownPrefix)
	b.give(orphan, b.Marks)
	b.give(desired, b.Marks)
	b.give(b.newPlace(strangerPrefix), Marks{})
	return PruneTask{
		Desired:   []*unstructured.Unstructured{desired.bare()},
		Inventory: []*unstructured.Unstructured{orphan.bare(), desired.bare()},
	}
}
