package search

import (
	"net/http"
	"slices"
	"strings"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/rival"
	"github.com/racer/racer/internal/terms"
)

// tryBeforeWrite runs the edits of an object just before the subject writes it. If the server refuses
// that write after one edit it does so after any, and a subject that then starts over has seen none.
// It may not start over, though, on an object that is no longer its business.
func (n *session) tryBeforeWrite(w *knownWorld, edits []model.Candidate) error {
	if probe, found := leastEdit(edits); found && len(edits) > 1 {
		t, run, err := n.try(w, model.Schedule{probe})
		if err != nil {
			return err
		}
		if t.passed() && startsOver(run, probe.Gap) {
			n.record(t)
			n.represented--
			left := slices.DeleteFunc(slices.Clone(edits), func(c model.Candidate) bool { return withdraws(w.undisturbed, c) })
			n.leaveOut(left...)
			edits = slices.DeleteFunc(slices.Clone(edits), func(c model.Candidate) bool { return !withdraws(w.undisturbed, c) })
		}
	}
	return n.tryEdits(w, edits)
}

// withdraws reports whether the move takes a mark off one of the user's objects while the work for that is half done.
func withdraws(run *sim.Run, c model.Candidate) bool {
	o := run.Before(c.Step.Index, c.Move.Target)
	return c.Move.Kind == terms.MoveDisown && len(c.Move.Value) == 0 && o != nil && run.OriginOf(o).Actor != terms.Subject &&
		slices.ContainsFunc(run.Steps[run.RaceFrom:c.Step.Index], func(s *model.Step) bool { return s.BySubject() && len(s.Changes) > 0 })
}

// leastEdit returns the one that adds an annotation, which is the least likely to wake anyone.
func leastEdit(edits []model.Candidate) (least model.Departure, found bool) {
	for _, c := range edits {
		for _, move := range rival.Edits(c.Move) {
			if move.Kind == terms.MoveEdit && move.Variant == "" && strings.HasPrefix(move.Path, "metadata.annotations") {
				return model.Departure{Gap: c.Gap, Move: move}, true
			}
		}
	}
	return least, false
}

// startsOver reports whether the call after the gap met a conflict, after which the subject only asked to be run again.
func startsOver(run *sim.Run, gap model.Gap) bool {
	raced := run.Raced()
	i := slices.IndexFunc(raced, func(s *model.Step) bool { return s.BySubject() && s.Gap == gap })
	return i >= 0 && raced[i].Status == http.StatusConflict && run.TriesAgain(raced[i]) && !slices.ContainsFunc(raced[i+1:], func(s *model.Step) bool {
		return s.BySubject() && s.SameWork(raced[i]) && (len(s.Changes) > 0 || s.Touches(raced[i].Object))
	})
}

// tryEdits runs those of one object in one gap. A group stands in for its members, unless one of those could hide another.
func (n *session) tryEdits(w *knownWorld, edits []model.Candidate) error {
	k := &splitting{session: n, world: w}
	for _, k.Candidate = range edits {
		first, err := k.run(k.Move)
		if err == nil {
			err = k.resolve(first)
		}
		if err != nil {
			return err
		}
		n.noteTried()
	}
	return nil
}

// splitting takes a group apart as far as that can tell something.
type splitting struct {
	*session
	model.Candidate
	world *knownWorld
	// shown holds what single edits have shown in this gap.
	shown trial
}

// edited is what came of an edit, or of a group.
type edited struct {
	*trial
	move model.Move
	// hides is set if the subject did less than usual or overwrote some of it, so that its members have to be seen apart.
	hides bool
	// woke and reaction are for a move on a controller that was quiet. reaction is 0 if that changed nothing.
	woke     bool
	reaction class
}

func (k *splitting) run(move model.Move) (edited, error) {
	t, run, err := k.try(k.world, model.Schedule{{Gap: k.Gap, Move: move}})
	e := edited{trial: t, move: move}
	switch {
	case err != nil || t.unplayed != nil:
	case k.Gap == (model.Gap{}):
		e.hides = stopsShort(k.world.undisturbed, run, move.Target)
		e.woke, e.reaction = reactionTo(run, e.hides)
	case len(move.Parts) == 0:
	case run.Woken:
		e.hides = overwritesUnseen(run.History, move.Target)
	default:
		e.hides = t.reference == nil || diverts(k.world.undisturbed, move, run.History, t.reference)
	}
	if err == nil && len(move.Parts) == 0 {
		// One edit is never split, so its run need not be kept for its follow-ups.
		k.record(t)
		k.represented += k.StandsFor
		k.shown.found = append(k.shown.found, t.found...)
		err = k.followUp(k.world, t, run)
	}
	return e, err
}

func (k *splitting) resolve(whole edited) error {
	told := len(whole.found) > 0 && !slices.ContainsFunc(whole.found, func(s suspect) bool { return !k.shown.shows(s) })
	troubled := len(whole.found) > 0 || whole.trouble != "" || whole.detour != nil
	switch {
	case len(whole.move.Parts) == 0:
		k.learn(whole)
		return nil
	case told:
		k.represented += len(whole.move.Parts) * (1 + k.StandsFor)
		return nil
	case !troubled && !whole.hides && whole.reaction == 0:
		k.accept(whole)
		k.learn(whole)
		return nil
	}
	var halves []edited
	for _, move := range rival.Halves(whole.move) {
		half, err := k.run(move)
		if err == nil && (troubled || whole.hides) {
			// At once, so that the other half is spared if it only shows the same.
			err = k.resolve(half)
		}
		if err != nil {
			return err
		}
		halves = append(halves, half)
	}
	if troubled || whole.hides {
		return nil
	}
	// Where a predicate goes by fields, one edit can wake the controller for another that would not have.
	apart := slices.ContainsFunc(halves, func(half edited) bool { return !half.passed() && half.unplayed == nil || half.hides || !half.woke })
	for _, half := range halves {
		if apart {
			if err := k.resolve(half); err != nil {
				return err
			}
		} else if len(half.move.Parts) > 0 {
			k.accept(half)
		}
	}
	if !apart {
		k.learn(whole)
	}
	return nil
}

// accept lets a group stand for its members.
func (k *splitting) accept(group edited) {
	k.record(group.trial)
	k.represented += len(group.move.Parts)*(1+k.StandsFor) - 1
}

func (k *splitting) learn(e edited) {
	if k.Gap == (model.Gap{}) && e.unplayed == nil {
		k.reactions = append(k.reactions, reaction{e.move, e.reaction})
	}
}

// diverts reports whether a group of edits changed what a function does, other than by making it try again or put the object right.
func diverts(undisturbed *sim.Run, group model.Move, runs ...*model.History) bool {
	type deed struct {
		gap    model.Gap
		change bool
	}
	deeds := func(h *model.History) map[deed]bool {
		done := map[deed]bool{}
		for _, step := range h.Raced() {
			if step.BySubject() && step.OK() && (step.Writes() || step.Object != group.Target) {
				done[deed{gap: callOf(step)}] = true
				done[deed{callOf(step), true}] = done[deed{callOf(step), true}] || len(step.Changes) > 0
			}
		}
		return done
	}
	usual := deeds(undisturbed.History)
	return slices.ContainsFunc(runs, func(h *model.History) bool {
		done := deeds(h)
		for d := range usual {
			if !d.change && !done[d] {
				return true
			}
		}
		for d, did := range done {
			repairs := d.gap.Object == group.Target && d.gap.Verb != terms.Delete && d.gap.Verb != terms.Create
			if did && !usual[d] && !repairs {
				return true
			}
		}
		return h.Ending != undisturbed.Ending || overwritesUnseen(h, group.Target)
	})
}

// overwritesUnseen reports whether a write that was built from a read before the move went through after it, and undid some or all of it.
func overwritesUnseen(h *model.History, target kube.Ref) bool {
	first := slices.IndexFunc(h.Steps, func(s *model.Step) bool { return s.Move > 0 })
	if first < 0 {
		return false
	}
	move := h.Last(func(s *model.Step) bool { return s.Move > 0 })
	i := slices.IndexFunc(h.Steps[move.Index+1:], func(s *model.Step) bool { return s.BySubject() && s.Touches(target) && s.View == nil })
	if i < 0 {
		return false
	}
	// An apply says what it wants whatever it has read.
	write := h.Steps[move.Index+1+i]
	change, before := write.ChangeOf(target), h.Before(first, target)
	if change == nil || before == nil || write.Verb == terms.Apply {
		return false
	}
	if change.Destroys() {
		return true
	}
	same := func(text string) string { return text }
	after := fieldpath.Flatten(change.After.Object)
	return slices.ContainsFunc(fieldpath.Diff(model.Content(before, same), model.Content(h.Before(move.Index+1, target), same)), func(d fieldpath.Difference) bool {
		return after[d.Name].Value != d.After
	})
}
