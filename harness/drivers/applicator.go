package drivers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/racer/racer/harness"
)

// Applicator creates an object, or changes it to be as desired.
type Applicator interface {
	// Apply is called for each desired object, which already bears the marks. After an error all are applied again.
	Apply(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, marks Marks) (Outcome, error)
}

// ApplicatorFunc makes an [Applicator] of a function.
type ApplicatorFunc func(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, marks Marks) (Outcome, error)

// Apply calls the function.
func (f ApplicatorFunc) Apply(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, marks Marks) (Outcome, error) {
	return f(ctx, env, desired, marks)
}

// Outcome is what an applicator says it did.
type Outcome string

// The outcomes.
const (
	// Applied says that the object is as desired, but not how that came about.
	Applied   Outcome = "applied"
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
	// Skipped says that the applicator left the object alone, as it may a stranger's or a terminating one.
	Skipped Outcome = "skipped"
)

var outcomes = []Outcome{Applied, Created, Updated, Unchanged, Skipped}

// ApplyTask is the Input of an applicator's worlds.
type ApplyTask struct {
	// Desired bear no marks: the driver adds those.
	Desired []*unstructured.Unstructured `json:"desired,omitempty"`
}

// ForApplicator returns the scenario for an applicator. Its fixed world has an
// object to change and one to create. If the configuration is not valid, a
// search of the scenario fails and says why.
func ForApplicator(applicator Applicator, config Config) harness.Scenario {
	config, err := config.complete()
	if err != nil {
		return invalid(err)
	}
	if applicator == nil {
		return invalid(errors.New("the Applicator is nil"))
	}
	fixed, err := fixedWorld(config, drawFixedApplyWorld)
	if err != nil {
		return invalid(err)
	}
	s := config.scenario(fixed)
	s.Worlds, s.Checks = ApplyWorlds(config), applyChecks(config)
	s.Subject = func(ctx context.Context, env *harness.Env) error { return apply(ctx, env, applicator, config.Marks) }
	return s
}

func apply(ctx context.Context, env *harness.Env, applicator Applicator, marks Marks) error {
	var task ApplyTask
	if err := env.Input(&task); err != nil {
		return err
	}
	marks, err := marks.live(ctx, env)
	if err != nil {
		return err
	}
	var failures []error
	for _, desired := range task.Desired {
		ref := refOf(desired)
		marks.stamp(desired)
		outcome, err := applicator.Apply(ctx, env, desired, marks.clone())
		if err == nil && !slices.Contains(outcomes, outcome) {
			err = fmt.Errorf("the applicator returned the outcome %q: want one of %v", outcome, outcomes)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", ref, err))
			continue
		}
		env.Record(claimLine(string(outcome), ref))
	}
	return joinForRetry(failures)
}

// joinForRetry keeps one object's terminal error from denying the others their next attempt.
func joinForRetry(failures []error) error {
	if passing := slices.DeleteFunc(slices.Clone(failures), isTerminal); len(passing) > 0 {
		return errors.Join(passing...)
	}
	return errors.Join(failures...)
}

// ApplyWorlds generates the worlds of [ForApplicator]. Each has at least one
// desired object that the subject owns, and an [ApplyTask] as its Input.
func ApplyWorlds(config Config) *rapid.Generator[harness.World] {
	return generator(config, drawApplyWorld)
}

func drawApplyWorld(b *builder) any {
	var task ApplyTask
	b.each(func(needsWork bool) {
		var p place
		var stored *unstructured.Unstructured
		if !needsWork && b.sometimes("foreign") {
			p = b.newPlace(strangerPrefix)
			stored = b.giveStranger(p)
		} else {
			p = b.newPlace(ownPrefix)
			stored = b.give(p, b.Marks)
		}
		b.weather(stored, !needsWork)
		switch {
		case !needsWork && b.sometimes("orphaned"):
		case !needsWork && b.sometimes("up to date"):
			task.Desired = append(task.Desired, withContentOf(stored, p))
		default:
			task.Desired = append(task.Desired, b.changed(stored, p))
		}
	})
	for range b.oneOf(3, "new objects") {
		task.Desired = append(task.Desired, b.object(b.newPlace(ownPrefix)))
	}
	return task
}

func drawFixedApplyWorld(b *builder) any {
	outdated := b.newPlace(ownPrefix)
	stored := b.give(outdated, b.Marks)
	return ApplyTask{Desired: []*unstructured.Unstructured{b.changed(stored, outdated), b.object(b.newPlace(ownPrefix))}}
}

func withContentOf(o *unstructured.Unstructured, p place) *unstructured.Unstructured {
	copied := p.bare()
	for name, value := range o.DeepCopy().Object {
		if isContent(name) {
			copied.Object[name] = value
		}
	}
	return copied
}

// changed draws content that the stored object does not have yet, if the kind has any such.
func (b *builder) changed(stored *unstructured.Unstructured, p place) *unstructured.Unstructured {
	const tries = 10
	desired := b.object(p)
	for i := 0; i < tries && lacking(stored, desired) == ""; i++ {
		desired = b.object(p)
	}
	return desired
}
