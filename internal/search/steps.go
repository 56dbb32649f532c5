package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// prepareHandMade returns the hand-made worlds that can be raced: each once for each of its steps.
func (s *search) prepareHandMade(ctx context.Context) ([]*knownWorld, error) {
	var wholes []model.World
	for _, given := range append([]model.World{*s.scenario.Plain}, s.scenario.Others...) {
		world, err := s.setUp(ctx, given)
		if err == nil {
			world, err = s.installGivenCRDs(ctx, world)
		}
		if err != nil {
			return nil, err
		}
		wholes = append(wholes, world)
	}
	first, err := s.prepare(ctx, upTo(wholes[0], 1), s.options.Generated, runner.Undisturbed)
	for len(wholes) > 1 && s.leavesOut(wholes[0], err) {
		wholes = wholes[1:]
		first, err = s.prepare(ctx, upTo(wholes[0], 1), s.options.Generated, runner.Undisturbed)
	}
	if err == nil {
		err = s.refuseUnknownKinds()
	}
	if err == nil && s.options.Picks == nil {
		err = s.growFor(ctx, first)
	}
	if err != nil {
		return nil, err
	}
	prepared, refused, err := s.prepareSteps(ctx, wholes, first)
	var fit []*knownWorld
	for i := 0; i < len(wholes) && err == nil; i++ {
		if len(prepared[i]) == 0 {
			continue
		}
		var start, admitted []*knownWorld
		if start, err = s.admitStart(ctx, wholes[i], first.stored.Habits); err == nil {
			admitted, err = s.admitSteps(ctx, wholes[i], prepared[i])
		}
		if fit = slices.Concat(fit, start, admitted); refused[i] != nil {
			s.tally.trouble(prepared[i][0].label(false) + "the step " + refused[i].Error())
		}
	}
	for i := 0; i < len(fit) && err == nil && s.options.Picks == nil; i++ {
		err = s.growFor(ctx, fit[i])
	}
	if err == nil && s.options.Picks == nil && !s.options.Exhaustive {
		err = s.runner.Each(len(fit), func(i int) error { return s.takeShortcuts(ctx, fit[i]) })
	}
	return fit, err
}

// leavesOut reports whether the error is the refusal of a mere example, and notes that.
func (s *search) leavesOut(whole model.World, err error) bool {
	refusal, ok := errors.AsType[*sim.CodeError](err)
	if ok && whole.Example {
		s.tally.Notes = appendNew(s.tally.Notes, explain.Trouble(refusal.History, "Not tested: "+whole.Name+", since "+refusal.Error()))
	}
	return ok && whole.Example
}

// preparedStep is a hand-made world up to one of its steps.
type preparedStep struct {
	whole, n int
	world    *knownWorld
	err      error
	// stops is set once it is known not to go well.
	stops atomic.Bool
}

// prepareSteps returns each world once for each step, up to the first that does not go well, and the refusal of that step if it has one.
// They are prepared side by side, since a binary mostly waits.
func (s *search) prepareSteps(ctx context.Context, wholes []model.World, first *knownWorld) (prepared [][]*knownWorld, refused []error, _ error) {
	var steps []*preparedStep
	for i, whole := range wholes {
		for n := range max(1, len(whole.Steps)) {
			steps = append(steps, &preparedStep{whole: i, n: n + 1})
		}
	}
	outOfReach := func(i int) bool {
		return slices.ContainsFunc(steps[i+1-steps[i].n:i], func(earlier *preparedStep) bool { return earlier.stops.Load() })
	}
	steps[0].world = first
	steps[0].stops.Store(first.undisturbed.Ending != model.Finished)
	if err := s.runner.Each(len(steps), func(i int) error {
		if step := steps[i]; i > 0 && !outOfReach(i) {
			step.world, step.err = s.prepareAfter(ctx, first.stored.Habits, upTo(wholes[step.whole], step.n), s.options.Generated, runner.Undisturbed)
			step.stops.Store(step.err != nil || step.world.undisturbed.Ending != model.Finished)
		}
		return nil
	}); err != nil {
		return nil, nil, err
	}
	prepared, refused = make([][]*knownWorld, len(wholes)), make([]error, len(wholes))
	for i, step := range steps {
		switch _, failed := errors.AsType[*sim.CodeError](step.err); {
		case outOfReach(i), step.n == 1 && s.leavesOut(wholes[step.whole], step.err):
		case failed && step.n > 1 && s.scenario.StepsInInput:
			// Nobody wrote that step, and the other steps can still be raced.
			refused[step.whole] = step.err
		case step.err != nil:
			return nil, nil, step.err
		default:
			prepared[step.whole] = append(prepared[step.whole], step.world)
		}
	}
	return prepared, refused, nil
}

// admitStart returns the world before its first step, if that is to be raced and the subject has work in it.
func (s *search) admitStart(ctx context.Context, whole model.World, habits *sim.Habits) ([]*knownWorld, error) {
	if !s.scenario.RacesStart {
		return nil, nil
	}
	w, err := s.prepareAfter(ctx, habits, upTo(whole, 0), s.options.Generated, runner.Undisturbed)
	if err != nil || deedsOf(w.undisturbed.Raced()).Len() == 0 {
		return nil, err
	}
	if admitted, err := s.admit(ctx, w); !admitted {
		return nil, err
	}
	return []*knownWorld{w}, nil
}

// upTo returns the world with no more than that many of its steps.
func upTo(world model.World, steps int) model.World {
	world.Steps = world.Steps[:min(steps, len(world.Steps))]
	return world
}

func (s *search) admitSteps(ctx context.Context, whole model.World, steps []*knownWorld) (fit []*knownWorld, err error) {
	var idle []*knownWorld
	for n, w := range steps {
		if run := w.undisturbed; s.options.hasNoWrites() && run.Ending == model.Finished && !madeCall(run) {
			// A scaffold is woken, and does nothing.
			s.tally.emptyPasses += len(run.Reconciles)
			s.tally.emptyRuns++
			continue
		}
		if len(whole.Steps) > 1 && w.undisturbed.Ending == model.Finished && n > 0 && (!madeCall(w.undisturbed) || !lastStepChanged(w.undisturbed)) {
			idle = append(idle, w)
			continue
		}
		admitted, err := s.admit(ctx, w)
		if err != nil {
			return nil, err
		}
		if admitted {
			fit = append(fit, w)
		}
	}
	s.tally.Notes = appendNew(s.tally.Notes, idleNotes(idle)...)
	if len(steps) < len(whole.Steps) && steps[len(steps)-1].undisturbed.Ending != model.Finished {
		// That has a finding or a reason of its own, and no search could go further.
		s.tally.Notes = appendNew(s.tally.Notes, fmt.Sprintf("Not tested: %sthe steps after %q, since the subject does not get through that one.", steps[0].label(false), whole.Steps[len(steps)-1]))
	}
	if !s.options.Generated && len(fit) > 0 {
		s.tally.noteHandMade(fit)
	}
	return fit, nil
}

func lastStepChanged(run *sim.Run) bool {
	step := run.UserSteps[len(run.UserSteps)-1]
	return slices.ContainsFunc(run.Steps[step.From:step.To], func(s *model.Step) bool { return s.Actor == terms.User && len(s.Changes) > 0 })
}

// idleNotes are for the steps among others that the subject makes no call about, with one for those that have the same cause.
func idleNotes(idle []*knownWorld) (notes []string) {
	var refusals []string
	names := map[string][]string{}
	for _, w := range idle {
		run := w.undisturbed
		step, refusal := run.UserSteps[len(run.UserSteps)-1], ""
		calls := run.Steps[step.From:step.To]
		if i := slices.IndexFunc(calls, func(call *model.Step) bool { return call.Actor == terms.User && call.Writes() && !call.OK() }); i >= 0 {
			refusal = explain.Text(run.History, kube.Reply{Status: calls[i].Status, Body: calls[i].Reply}.Err().Error())
		} else if !lastStepChanged(run) {
			continue
		}
		if names[refusal] == nil {
			refusals = append(refusals, refusal)
		}
		names[refusal] = append(names[refusal], strconv.Quote(step.Name))
	}
	for _, refusal := range refusals {
		steps := "step " + strings.Join(names[refusal], " or ")
		if refusal == "" {
			notes = append(notes, fmt.Sprintf("There was nothing to race, since %sthe subject makes no call after the %s.", idle[0].label(false), steps))
		} else {
			notes = append(notes, fmt.Sprintf("Not tested: %sthe %s, since it is refused: %s", idle[0].label(false), steps, refusal))
		}
	}
	return notes
}

// admit judges the undisturbed run, and reports whether schedules can be judged in its world.
func (s *search) admit(ctx context.Context, w *knownWorld) (bool, error) {
	s.tally.noteWorld(w)
	t, err := s.assess(s.sourceFor(ctx, w), w.undisturbed)
	if err != nil {
		return false, err
	}
	t.trouble = ""
	if err := s.fold(ctx, t); err != nil {
		return false, err
	}
	reason := cmp.Or(w.unfit(), s.uncalledWebhook(w.undisturbed))
	// A subject that never settles, or that a step breaks, is a finding and needs no excuse.
	explained := (w.undisturbed.Ending == model.Unsettled || w.undisturbed.BrokenByStep()) && len(s.tally.Kinds()) > 0
	if reason != "" && !explained {
		s.tally.trouble(w.label(true) + reason)
	}
	if w.secondStartFailed && s.options.Unrepeatable != nil {
		cause, _, _ := strings.Cut(w.undisturbed.Detail, "\n")
		s.options.Unrepeatable(explain.Trouble(w.undisturbed.History, cause))
	}
	if run := w.undisturbed; run.Ending != model.Finished && len(run.Unserved) > 0 && s.options.Unserved != nil {
		s.options.Unserved(run.Unserved)
	}
	return reason == "", nil
}

// uncalledWebhook returns the reason for a manager that registers one which nothing calls. As a project ships, that may be meant.
func (s *search) uncalledWebhook(run *sim.Run) string {
	for _, path := range run.Registered {
		switch {
		// The builder registers that for any kind that can be converted.
		case path == "/convert", slices.Contains(s.scenario.Operator.Webhooks, path):
		case s.scenario.Operator.AsShipped:
			s.tally.Notes = appendNew(s.tally.Notes, fmt.Sprintf("The operator serves the webhook %s, and no configuration in its manifests calls that.", path))
		default:
			return fmt.Sprintf("the manager registers the webhook %s, and nothing calls it. Name its configuration in the scenario's Install, or do not register it.", path)
		}
	}
	return ""
}

// label begins a reason by saying which world it is about, where there are several.
func (w *knownWorld) label(withStep bool) (text string) {
	if name := w.stored.Name; name != "" {
		text = "with " + name + ", "
	}
	if made := w.undisturbed.UserSteps; withStep && len(made) > 0 && (len(made) > 1 || text != "") {
		text += fmt.Sprintf("after the step %q, ", made[len(made)-1].Name)
	}
	return text
}
