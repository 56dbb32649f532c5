package verdict

import (
	"maps"
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// races compares the run with its controls, object by object.
func races(run *history.Masked, controls *Controls, rules *Rules) []Finding {
	var (
		drawn     []*Control
		unmatched []kube.Ref
		failing   = run.Ending == history.Failed || run.Ending == history.Looped
		moved     = movesByTarget(run.History)
	)
	for control := range controls.Serial {
		if drawn = append(drawn, control); len(drawn) == 1 {
			// What neither run wrote is alike in both.
			unmatched = append(run.Changed(), control.Changed()...)
			slices.SortFunc(unmatched, kube.CompareRefs)
			unmatched = slices.Compact(unmatched)
		}
		unmatched = slices.DeleteFunc(unmatched, func(ref kube.Ref) bool {
			return accepts(control, moved[ref]) && endsAlike(run, control.Masked, ref) || run.Ignores(ref) || control.Ignores(ref)
		})
		failing = failing && control.Ending == history.Finished
		if len(unmatched) == 0 && !failing {
			return nil
		}
	}
	if len(drawn) == 0 {
		return nil
	}
	judge := func(ref kube.Ref, controls []*Control) []Finding {
		c := comparison{run: run, ref: ref, rules: rules, moved: len(moved[ref]) > 0}
		c.controls = slices.DeleteFunc(slices.Clone(controls), func(control *Control) bool { return !accepts(control, moved[ref]) })
		// With no order in which the move can happen, nothing says what should have come of it.
		if !slices.ContainsFunc(c.controls, func(control *Control) bool {
			return !slices.ContainsFunc(moved[ref], func(n int) bool { return !control.Moves[n-1].Effective })
		}) {
			return nil
		}
		return c.judge()
	}
	var found []Finding
	for _, ref := range unmatched {
		found = append(found, judge(ref, drawn)...)
	}
	// Where the rival cannot go first, no serial order shows a subject that sees
	// the move partway and rightly stops. One that starts over at that point does.
	cannotGoFirst := slices.ContainsFunc(drawn[0].Moves, func(move history.Move) bool { return !move.Effective })
	if cannotGoFirst && (failing || slices.ContainsFunc(found, leftOver)) {
		if again := controls.StartedOver(); again != nil {
			failing = failing && again.Ending == history.Finished
			found = slices.DeleteFunc(found, func(f Finding) bool {
				return leftOver(f) && (endsAlike(run, again.Masked, f.Ref) || len(judge(f.Ref, append(slices.Clip(drawn), again))) == 0)
			})
		}
	}
	for i := range found {
		if found[i].Kind == reports.Unfinished && run.Last(func(s *history.Step) bool { return s.Fault != "" }) != nil {
			found[i].Basis = ByRecovery
		}
	}
	if failing && len(found) == 0 {
		finding := Finding{Kind: reports.Unfinished, Basis: ByEnding, Control: drawn[0], Detail: run.Detail}
		if finding.Step = lastRefused(run.History); finding.Step != nil {
			finding.Ref = finding.Step.Object
		}
		found = append(found, finding)
	}
	return found
}

// leftOver reports whether the finding is about work not done, rather than harm done.
func leftOver(f Finding) bool {
	return f.Kind == reports.Unfinished || f.Kind == reports.Leaked || f.Kind == reports.Duplicated
}

func lastRefused(h *history.History) *history.Step {
	if step := h.Last(func(s *history.Step) bool { return s.Actor == reports.Subject && !s.OK() }); step != nil {
		return step
	}
	return h.Last(func(s *history.Step) bool { return s.Actor == reports.Subject })
}

// movesByTarget returns the numbers of the rival's moves that changed each name.
func movesByTarget(h *history.History) map[kube.Ref][]int {
	moved := map[kube.Ref][]int{}
	for _, step := range h.Steps {
		for _, change := range step.Changes {
			if step.Move > 0 && !slices.Contains(moved[change.Ref], step.Move) {
				moved[change.Ref] = append(moved[change.Ref], step.Move)
			}
		}
	}
	return moved
}

// accepts reports whether the rival got the same replies in the control: its moves went through.
func accepts(control *Control, numbers []int) bool {
	return !slices.ContainsFunc(numbers, func(n int) bool { return !control.Moves[n-1].Accepted })
}

// end returns the object that holds the name when the run is over, or nil.
// Of an object that the server had by itself, only a run that wrote it knows.
func end(run, other *history.Masked, ref kube.Ref) *kube.Object {
	if run.Knows(ref) {
		return run.Current(ref)
	}
	return other.Initial(ref)
}

func endsAlike(a, b *history.Masked, ref kube.Ref) bool {
	inA, inB := end(a, b, ref), end(b, a, ref)
	if inA == nil || inB == nil || inA == inB {
		return inA == inB
	}
	return a.OriginOf(inA) == b.OriginOf(inB) && sameLeaves(a.Leaves(ref, inA), b.Leaves(ref, inB))
}

func sameLeaves(a, b fieldpath.Leaves) bool {
	return maps.EqualFunc(a, b, func(x, y fieldpath.Leaf) bool { return x.Value == y.Value })
}

// comparison judges one object that ends as in no control.
type comparison struct {
	run   *history.Masked
	ref   kube.Ref
	rules *Rules
	// moved is set when the rival changed the object.
	moved bool
	// controls are all those in which the rival's moves on the object went through.
	controls []*Control
}

func (c *comparison) endIn(control *Control) *kube.Object { return end(control.Masked, c.run, c.ref) }

// reference is the control that stories point to: the first in which the subject sees the moves.
func (c *comparison) reference() *Control {
	if i := slices.IndexFunc(c.controls, func(control *Control) bool { return control.SeesAll }); i >= 0 {
		return c.controls[i]
	}
	return c.controls[0]
}

func (c *comparison) finding(kind reports.Kind, step *history.Step, fields ...fieldpath.Difference) []Finding {
	return []Finding{{Kind: kind, Ref: c.ref, Step: step, Control: c.reference(), Fields: fields}}
}

func (c *comparison) judge() []Finding {
	if found := c.deletion(); found != nil {
		return found
	}
	final := end(c.run, c.controls[0].Masked, c.ref)
	if final == nil {
		return c.missing()
	}
	origin := c.run.OriginOf(final)
	if origin.Actor == reports.Rival && c.lastChange().Actor == reports.Rival {
		return nil
	}
	peers := slices.DeleteFunc(slices.Clone(c.controls), func(control *Control) bool {
		o := c.endIn(control)
		return o == nil || control.OriginOf(o) != origin
	})
	if len(peers) == 0 {
		return c.surplus(final)
	}
	return c.fields(final, peers)
}

func (c *comparison) lastChange() *history.Step {
	return c.run.Last(func(s *history.Step) bool { return s.ChangeOf(c.ref) != nil })
}

func (c *comparison) lastWrite() *history.Step {
	return c.run.Last(func(s *history.Step) bool { return s.Actor == reports.Subject && s.ChangeOf(c.ref) != nil })
}

// lastTry returns the call at which the subject left the work on this object undone.
func (c *comparison) lastTry() *history.Step {
	for _, filter := range []func(*history.Step) bool{
		func(s *history.Step) bool { return s.Writes() && s.Touches(c.ref) },
		func(s *history.Step) bool { return s.Writes() && !s.OK() },
		func(s *history.Step) bool { return s.Touches(c.ref) },
	} {
		if step := c.run.Last(func(s *history.Step) bool { return s.Actor == reports.Subject && filter(s) }); step != nil {
			return step
		}
	}
	return lastRefused(c.run.History)
}

// deletion finds a delete of an object that every control spares.
func (c *comparison) deletion() []Finding {
	for _, step := range c.run.Steps {
		change := step.ChangeOf(c.ref)
		if change == nil || !change.Destroys() || !step.Deletes() {
			continue
		}
		origin := c.run.OriginOf(change.Before)
		spared := !slices.ContainsFunc(c.controls, func(control *Control) bool {
			o := c.endIn(control)
			return o == nil || control.OriginOf(o) != origin || kube.Terminating(o)
		})
		final := c.run.Current(c.ref)
		remade := final != nil && !kube.Terminating(final) && c.run.OriginOf(final) == origin
		if !spared || remade || c.replacedInFamily() || c.tookGarbage(step) {
			continue
		}
		if step.Actor == reports.Subject {
			return c.finding(deletionKind(c.run.History, step, change), step)
		}
		// The collector is right to delete what the subject has just tied to a dead owner.
		if write := c.lastWrite(); step.Actor == reports.Collector && write != nil && write.ChangeOf(c.ref).Before != nil {
			return c.finding(reports.DeletedUnowned, write)
		}
	}
	return nil
}

// missing judges an object that every control has and the run has not.
func (c *comparison) missing() []Finding {
	step := c.lastChange()
	if c.replacedInFamily() || c.stoppedReplacing() || step != nil && c.tookGarbage(step) {
		return nil
	}
	if step != nil && step.Actor == reports.Subject && !step.Deletes() && c.moved {
		// It let the object go by removing a finalizer that was not its own.
		return c.finding(reports.LostWrite, step)
	}
	return c.finding(reports.Unfinished, c.lastTry())
}

// tookGarbage reports whether the subject deleted the object after all its owners had
// gone, as a real cluster's collector would have. An owner that the run never knew may be alive.
func (c *comparison) tookGarbage(step *history.Step) bool {
	if step.Actor != reports.Subject || !step.Deletes() || step.ChangeOf(c.ref).Before == nil {
		return false
	}
	owners := step.ChangeOf(c.ref).Before.GetOwnerReferences()
	for _, owner := range owners {
		life := c.run.LifeOf(owner.UID)
		if life == nil {
			return false
		}
		if holder := c.run.Before(step.Index, life.Ref); holder != nil && holder.GetUID() == owner.UID {
			return false
		}
	}
	return len(owners) > 0
}

// stoppedReplacing reports whether the subject had deleted the object to make it
// anew, and then saw a move after which it leaves the object alone.
func (c *comparison) stoppedReplacing() bool {
	replaces := func(control *Control) bool { return slices.Contains(control.States(c.ref), nil) }
	leavesAlone := func(control *Control) bool { return control.SeesAll && len(control.States(c.ref)) == 0 }
	return !c.moved && slices.ContainsFunc(c.controls, replaces) && slices.ContainsFunc(c.controls, leavesAlone)
}

// family returns the existing objects whose names were generated like this one's.
func family(h *history.History, ref kube.Ref) []kube.Ref {
	name, generated := history.Family(ref)
	return slices.DeleteFunc(h.Changed(), func(other kube.Ref) bool {
		otherName, _ := history.Family(other)
		return !generated || otherName != name || h.Current(other) == nil
	})
}

// familySizes returns how many such objects the run has, and the fewest and most that a control has.
func (c *comparison) familySizes() (inRun, fewest, most int) {
	var sizes []int
	for _, control := range c.controls {
		sizes = append(sizes, len(family(control.History, c.ref)))
	}
	return len(family(c.run.History, c.ref)), slices.Min(sizes), slices.Max(sizes)
}

// replacedInFamily reports whether another generated name took this one's place.
func (c *comparison) replacedInFamily() bool {
	inRun, fewest, _ := c.familySizes()
	return !c.moved && inRun > 0 && inRun >= fewest
}

// surplus judges an object that no control has.
func (c *comparison) surplus(final *kube.Object) []Finding {
	origin := c.run.OriginOf(final)
	if origin.Actor == reports.Cluster {
		return nil
	}
	if origin.Actor != reports.Subject {
		return c.finding(reports.Unfinished, c.lastTry())
	}
	life := c.run.LifeOf(final.GetUID())
	creation := c.run.Last(func(s *history.Step) bool {
		change := s.ChangeOf(c.ref)
		return change != nil && change.After == life.First
	})
	removal := c.run.Last(func(s *history.Step) bool {
		change := s.ChangeOf(c.ref)
		return change != nil && change.After == nil && s.Index < creation.Index
	})
	if removal != nil && removal.Actor != reports.Subject && c.endIn(c.reference()) == nil {
		return c.finding(reports.Resurrected, creation)
	}
	inRun, _, most := c.familySizes()
	disturbed := slices.ContainsFunc(c.run.Steps, func(s *history.Step) bool { return s.View != nil || s.Fault != "" })
	switch {
	case inRun > 0 && inRun <= most:
		return nil
	case !c.rules.Faults && !disturbed && c.run.HadFailure():
		return nil
	case !c.rules.Faults && !disturbed, c.endIn(c.reference()) != nil:
		return c.finding(reports.Unfinished, creation)
	case most > 0:
		return c.finding(reports.Duplicated, creation)
	}
	return c.finding(reports.Leaked, creation)
}
