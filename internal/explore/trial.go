package explore

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/oracle"
	"github.com/racer/racer/internal/schedule"
	"github.com/racer/racer/reports"
)

// trial is what is kept of one judged schedule.
type trial struct {
	arena    *arena
	schedule model.Schedule
	manner   schedule.Manner
	// unplayed is set when a move was refused or, with vanished, when a gap never came.
	unplayed            error
	vanished            bool
	found               []sighting
	acquittals          []oracle.Acquittal
	notes, unsupported  []string
	conflicts, attempts int
	// wrote is set if the subject tried to write, and stored if it got to its work.
	wrote, stored bool
	// protecting holds the indices of the protections that picked something.
	protecting []int
	// trouble says why the schedule could not be judged.
	trouble string
	// detour is a schedule that should show what a control did: a panic.
	detour model.Schedule
	// reference is the first control. It is dropped when the trial is recorded.
	reference *model.History
	// inquiries holds those that were made into its sightings before their turn.
	inquiries map[sighting]*inquiry
}

// sighting is one finding in one run.
type sighting struct {
	cause    diagnose.Cause
	identity diagnose.Identity
	loses    reports.Loses
}

// shows reports whether the trial has the same cause, at no less a loss.
func (t *trial) shows(seen sighting) bool {
	return slices.ContainsFunc(t.found, func(s sighting) bool { return s.cause == seen.cause && s.loses.Compare(seen.loses) <= 0 })
}

// onlyWaits reports whether all that is wrong with the run is that the subject did not get to its end.
func (t *trial) onlyWaits(run *schedule.Run) bool {
	return run.Ending == model.Hung && !slices.ContainsFunc(t.found, func(s sighting) bool { return s.cause.Kind != reports.Unfinished })
}

// passed reports whether the schedule was judged, and showed nothing at all.
func (t *trial) passed() bool {
	return t.extensible() && len(t.found) == 0 && t.reference != nil && t.detour == nil
}

// extensible reports whether further moves could show something new. What is allowed does not stop that.
func (t *trial) extensible() bool {
	return t.unplayed == nil && t.trouble == "" && !slices.ContainsFunc(t.found, func(s sighting) bool { return s.cause.Allowed == "" })
}

// try runs a schedule and judges it. What it shows may be only that the run and its
// controls waited for different things; it is then run again in a manner that rules that out.
func (s *search) try(source *controlSource, plan model.Schedule) (*trial, *schedule.Run, error) {
	return s.tryBegun(source, plan, s.begin(source.ctx, source.arena.world, schedule.Plan{Schedule: plan, Manner: source.arena.manner}))
}

// tryBegun is try for a schedule whose first run has been asked for.
func (s *search) tryBegun(source *controlSource, plan model.Schedule, pending pendingRun) (*trial, *schedule.Run, error) {
	a := source.arena
	for manner := a.manner; ; {
		if source.suspected != (diagnose.Cause{}) {
			source.foreseeAll(plan, manner, 1)
		} else {
			// Most runs end as their first control does.
			source.foresee(plan, manner, 1, 1)
		}
		run, err := pending()
		if err != nil {
			return nil, nil, err
		}
		a.noteOrder(run)
		t, err := s.assess(source, run)
		if err == nil && run.Forgot && len(t.found) == 0 {
			t.acquittals = append(t.acquittals, oracle.OwnTimer)
			t.notes = append(t.notes, forgotNote)
		}
		if err != nil || t.manner == manner {
			return t, run, err
		}
		// Damage is confirmed whatever that takes. A mere wait may be left untried.
		if t.manner.Thorough && t.onlyWaits(run) && !s.scenario.VirtualTime && s.clock.lacks(endlessWaits*s.scenario.Timeout) {
			return nil, nil, longWaitError{plan, s.scenario.Timeout}
		}
		manner = t.manner
		pending = s.begin(source.ctx, a.world, schedule.Plan{Schedule: plan, Manner: manner})
	}
}

const forgotNote = "In some schedules the reconciler stops short of its work, asks to be run later, and finishes once it is restarted. " +
	"racer takes that for a timer of its own running out. Set VirtualTime to have that checked."

// assess judges a run. The trial's manner is the one in which its findings can be believed.
func (s *search) assess(source *controlSource, run *schedule.Run) (*trial, error) {
	a := source.arena
	t := s.newTrial(a, run)
	// A panic or a hang is no less real for having cut the schedule short, and shows under the shorter one too.
	if t.trouble != "" || t.unplayed != nil || len(run.Schedule) == 0 && run.Ending >= model.Panicked {
		return t, nil //nolint:nilerr // The trial carries the reason.
	}
	source.drawn, source.panicked = nil, nil
	j, err := source.judge(run)
	if err != nil {
		return nil, err
	}
	t.acquittals = j.acquittals
	waited, impatient := run.Waited, run.Impatient
	for _, control := range source.drawn {
		waited, impatient = waited || control.Waited, impatient || control.impatient
	}
	if len(source.drawn) > 0 {
		t.reference = source.drawn[0].History
	}
	for i := range j.findings {
		seen := sighting{cause: j.findings[i].Cause(run.History), identity: j.findings[i].Identity(run.History), loses: j.findings[i].Loses()}
		t.found = append(t.found, seen)
		t.manner.Settled = t.manner.Settled || waited
		t.manner.Thorough = t.manner.Thorough || impatient && s.tally.byCause[seen.cause] == nil && source.suspected != seen.cause
	}
	for i := range j.intrusions {
		t.notes = appendNew(t.notes, diagnose.Intrusion(&j.intrusions[i]))
	}
	if source.panicked != nil && run.Ending != model.Panicked {
		t.divert(a, source.panicked)
	}
	return t, nil
}

func (s *search) newTrial(a *arena, run *schedule.Run) *trial {
	t := &trial{
		arena: a, schedule: run.Schedule, manner: run.Manner, unplayed: run.Unplayed, vanished: run.Vanished,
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
		if step.Paged && step.Verb == reports.List {
			t.notes = appendNew(t.notes, unusedPage(run, step))
		}
	}
	for i, selector := range s.scenario.Protect {
		if !s.tally.protecting[i] && picksIn(selector, run.History) {
			t.protecting = append(t.protecting, i)
		}
	}
	if run.Outlived {
		t.notes = appendNew(t.notes, "The command left processes running when it exited. They were killed, so what they would have done is not tested; end a script with `wait` to include it.")
	}
	// After an error, code may well return without waiting for its other reads.
	if run.Late != nil && run.Late.Writes() {
		t.trouble = lateReason(run)
	}
	return t
}

// unusedPage returns the note for a list that has a further page which the subject never asks for, or is empty.
func unusedPage(run *schedule.Run, list *model.Step) string {
	rest := run.Steps[list.Index+1:]
	asked := slices.ContainsFunc(rest, func(s *model.Step) bool { return s.Continues && s.Alike() == list.Alike() })
	if asked || list.Continues || len(run.Schedule) > 0 || !list.OK() || kube.ListMetaIn(list.Reply).Continue == "" {
		return ""
	}
	return fmt.Sprintf("The subject reads only the first page of %s: it never uses the continue token, and so does not see all objects.", describeCall(&list.Call))
}

// divert turns a control in which the subject panicked into a schedule, where there is one for it.
func (t *trial) divert(a *arena, control *drawnControl) {
	first := slices.IndexFunc(a.undisturbed.Openings, func(o model.Opening) bool { return o.Step != nil && o.Step.BySubject() })
	gap := model.Gap{}
	switch {
	case control.serial.Turns[0].Move > 0 && first >= 0:
		gap = a.undisturbed.Openings[first].Gap
	case !a.undisturbed.Woken:
		t.trouble = diagnose.Trouble(control.History, fmt.Sprintf("%s, in the order %s, %s", t.schedule, control.Name, control.Detail))
		return
	}
	for _, move := range control.serial.Moves {
		t.detour = append(t.detour, model.Departure{Gap: gap, Move: move})
	}
}
