package search

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// trial is what is kept of one judged schedule.
type trial struct {
	world    *knownWorld
	schedule model.Schedule
	mode     sim.Mode
	// unplayed is set when a move was refused or, with vanished, when a gap never came.
	unplayed   error
	vanished   bool
	found      []suspect
	acquittals []check.Rule
	// stuck is set if the subject waits for ever, as it does in a control.
	stuck                       bool
	notes, unsupported, dialled []string
	conflicts, attempts         int
	// wrote is set if the subject tried to write, and stored if it got to its work.
	wrote, stored bool
	// reached holds the stacks from which the subject tried to write, where a report is to tell of them.
	reached []model.Stack
	// protecting holds the indices of the protections that picked something.
	protecting []int
	// trouble says why the schedule could not be judged.
	trouble string
	// detour is a schedule that should show what a control did: a panic.
	detour model.Schedule
	// reference is the first control. It is dropped when the trial is recorded.
	reference *model.History
	// confirmations holds those that were made into its seen before their turn.
	confirmations map[suspect]*confirmation
}

// suspect is one finding in one run.
type suspect struct {
	cause    explain.Cause
	identity explain.Identity
	takes    terms.Takes
	loses    terms.Loses
	onOwn    bool
}

// shows reports whether the trial has the same cause, at no less a loss.
func (t *trial) shows(seen suspect) bool {
	return slices.ContainsFunc(t.found, func(s suspect) bool { return s.cause == seen.cause && s.loses.Compare(seen.loses) <= 0 })
}

// onlyWaits reports whether all that is wrong with the run is that the subject did not get to its end.
func (t *trial) onlyWaits(run *sim.Run) bool {
	return run.Ending == model.Hung && !slices.ContainsFunc(t.found, func(s suspect) bool { return s.cause.Kind != terms.Unfinished })
}

// passed reports whether the schedule was judged, and showed nothing at all.
func (t *trial) passed() bool {
	return t.extensible() && len(t.found) == 0 && t.reference != nil && t.detour == nil
}

// extensible reports whether further moves could show something new. What is allowed does not stop that.
func (t *trial) extensible() bool {
	return t.unplayed == nil && t.trouble == "" && !slices.ContainsFunc(t.found, func(s suspect) bool { return s.cause.Allowed == "" && s.cause.Kind != terms.Forbidden })
}

// try runs a schedule and judges it. A subject that draws is run until it has come to the schedule's gaps often enough.
func (s *search) try(source *controlSource, plan model.Schedule) (t *trial, run *sim.Run, err error) {
	chances := source.world.chances
	if len(plan.RivalMoves()) > 0 {
		// There are many of those, and each has its controls.
		chances = min(chances, 1)
	}
	for tries := 1; ; tries++ {
		next, nextRun, err := s.tryOnce(source, plan)
		if err != nil {
			return nil, nil, err
		}
		if t == nil || !next.vanished {
			t, run = next, nextRun
		}
		if !next.vanished {
			chances--
		}
		if chances <= 0 || len(t.found) > 0 || tries == anyOrderRepeats {
			return t, run, nil
		}
	}
}

// tryOnce may see only that the run and its controls waited for different things, or that
// it took a shortcut. It then runs the schedule again in a mode that rules that out.
func (s *search) tryOnce(source *controlSource, plan model.Schedule) (*trial, *sim.Run, error) {
	for mode := source.world.modeFor(plan); ; {
		run, err := source.run(sim.Plan{Schedule: plan, Mode: mode})
		if err != nil {
			return nil, nil, err
		}
		t, err := s.assess(source, run)
		if err == nil && (run.Vanished && len(plan) == 1 || mode.Podless && mindsPods(run.History)) {
			t.mode = t.mode.InFull()
		}
		if err == nil && run.Forgot && len(t.found) == 0 {
			t.notes = append(t.notes, forgotNote)
		}
		if err == nil && t.mode == mode && s.mayAwaitTimer(source, t, run) {
			t, err = s.afterTimers(source, t)
			return t, run, err
		}
		if err != nil || t.mode == mode {
			return t, run, err
		}
		// Damage is confirmed whatever that takes. A mere wait may be left untried.
		if t.mode.Thorough && t.onlyWaits(run) && !s.scenario.VirtualTime && s.budget.lacks(endlessWaits*s.scenario.Timeout) {
			return nil, nil, longWaitError{plan, s.scenario.Timeout}
		}
		mode = t.mode
	}
}

const forgotNote = "In some schedules the reconciler stops short of its work, asks to be run later, and finishes once it is restarted. " +
	"racer takes that for a timer of its own running out. Set VirtualTime to have that checked."

// assess judges a run. The trial's mode is the one in which its findings can be believed.
func (s *search) assess(source *controlSource, run *sim.Run) (*trial, error) {
	w := source.world
	t := s.newTrial(w, run)
	// A panic or a hang is no less real for having cut the schedule short, and shows under the shorter one too.
	if t.trouble != "" || t.unplayed != nil || len(run.Schedule) == 0 && run.Ending >= model.Panicked && !run.BrokenByStep() {
		return t, nil //nolint:nilerr // The trial carries the reason.
	}
	source.drawn, source.panicked = nil, nil
	j, err := source.judge(run)
	if err != nil {
		return nil, err
	}
	t.acquittals, t.stuck = j.acquittals, j.stuck
	waited, impatient := run.Waited, run.Impatient
	for _, control := range source.drawn {
		waited, impatient = waited || control.Waited, impatient || control.impatient
	}
	if len(source.drawn) > 0 {
		t.reference = source.drawn[0].History
	}
	for i := range j.findings {
		f := &j.findings[i]
		seen := suspect{cause: f.Cause(run.History), identity: f.Identity(run.History), takes: f.Takes(run.Schedule), loses: f.Loses(), onOwn: explain.OnOwnObjects(run.History)}
		t.found = append(t.found, seen)
		t.mode.Settled = t.mode.Settled || waited
		if s.tally.byCause[seen.cause] == nil && source.suspected != seen.cause {
			t.mode = t.mode.InFull()
			t.mode.Thorough = t.mode.Thorough || impatient
		}
	}
	for i := range j.intrusions {
		t.notes = appendNew(t.notes, explain.Intrusion(&j.intrusions[i]))
	}
	if source.panicked != nil && run.Ending != model.Panicked {
		t.divert(w, source.panicked)
	}
	return t, nil
}

func (s *search) newTrial(w *knownWorld, run *sim.Run) *trial {
	t := &trial{
		world: w, schedule: run.Schedule, mode: run.Mode, unplayed: run.Unplayed, vanished: run.Vanished,
		unsupported: run.Unsupported, attempts: len(run.Attempts), stored: storesWrite(run),
	}
	for _, step := range run.Raced() {
		if !step.BySubject() {
			continue
		}
		t.wrote = t.wrote || step.Writes()
		if step.Status == http.StatusConflict {
			t.conflicts++
		}
		if step.Paged && step.Verb == terms.List {
			t.notes = appendNew(t.notes, unusedPage(run, step))
		}
	}
	for _, step := range run.Steps[run.ResumedAt:] {
		if s.options.Writes != nil && step.Actor == terms.Subject && (step.Writes() || step.DryRun) {
			t.reached = append(t.reached, step.Stack)
		}
	}
	t.notes = appendNew(t.notes, explain.Stripping(run.History))
	t.dialled = explain.Dialled(run.History)
	for _, resource := range run.Removed {
		t.notes = appendNew(t.notes, fmt.Sprintf("The subject uses %s in %s, which Kubernetes has removed. They were served, since it is built for 1.%d; a current cluster would refuse them.",
			resource.Resource, resource.GroupVersion(), s.scenario.Operator.BuiltFor))
	}
	for i, selector := range s.scenario.Protect {
		if !s.tally.protecting[i] && picksIn(selector, run.History) {
			t.protecting = append(t.protecting, i)
		}
	}
	if run.Outlived {
		t.notes = appendNew(t.notes, "The command left processes running when it exited. They were killed, so what they would have done is not tested; end a script with `wait` to include it.")
	}
	if run.Frozen {
		t.trouble = fmt.Sprintf("%s, %v. That is a deadlock, or the lock's holder sleeps, which stops virtual time; so this schedule could not be judged", run.Schedule, run.Unplayed)
	}
	// After an error, code may well return without waiting for its other reads.
	if run.Late != nil && run.Late.Writes() {
		t.trouble = lateReason(run)
	}
	return t
}

// unusedPage returns the note for a list that has a further page which the subject never asks for, or is empty.
func unusedPage(run *sim.Run, list *model.Step) string {
	rest := run.Steps[list.Index+1:]
	asked := slices.ContainsFunc(rest, func(s *model.Step) bool { return s.Continues && s.Alike() == list.Alike() })
	if asked || list.Continues || len(run.Schedule) > 0 || !list.OK() || kube.ListMetaIn(list.Reply).Continue == "" {
		return ""
	}
	return fmt.Sprintf("The subject reads only the first page of %s: it never uses the continue token, and so does not see all objects.", describeCall(&list.Call))
}

// divert turns a control in which the subject panicked into a schedule, where there is one for it.
func (t *trial) divert(w *knownWorld, control *drawnControl) {
	first := slices.IndexFunc(w.undisturbed.Openings, func(o model.Opening) bool { return o.Step != nil && o.Step.BySubject() })
	gap := model.Gap{}
	switch {
	case control.serial.Turns[0].Move > 0 && first >= 0:
		gap = w.undisturbed.Openings[first].Gap
	case !w.undisturbed.Woken:
		t.trouble = explain.Trouble(control.History, fmt.Sprintf("%s, in the order %s, %s", t.schedule, control.Name, control.Detail))
		return
	}
	for _, move := range control.serial.Moves {
		t.detour = append(t.detour, model.Departure{Gap: gap, Move: move})
	}
}
