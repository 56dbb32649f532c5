package verdict

import (
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// fields judges an object that its peers, some of the controls, have too, with other content.
func (c *comparison) fields(final *kube.Object, peers []*Control) []Finding {
	leaves := c.run.Leaves(c.ref, final)
	reference := peers[max(0, slices.IndexFunc(peers, func(control *Control) bool { return control.SeesAll }))]
	differences := fieldpath.Diff(reference.Leaves(c.ref, c.endIn(reference)), leaves)
	report := func(kind reports.Kind, step *history.Step, fields []fieldpath.Difference) []Finding {
		return []Finding{{Kind: kind, Ref: c.ref, Step: step, Control: reference, Fields: fields}}
	}
	if step := c.unseeingWrite(final, true); step != nil {
		return report(reports.WroteReplacement, step, differences)
	}
	if c.matchesSibling(leaves) {
		return nil
	}
	rivals := c.rivalValues(final)
	unexplained := slices.DeleteFunc(differences, func(d fieldpath.Difference) bool {
		if value, written := rivals[d.Name]; written {
			return d.After == value || c.endsSo(peers, d)
		}
		return c.endsSo(peers, d) || c.stoppedHalfway(d)
	})
	if len(unexplained) == 0 {
		return nil
	}
	lost := slices.DeleteFunc(slices.Clone(unexplained), func(d fieldpath.Difference) bool {
		value, written := rivals[d.Name]
		return !written || value != d.Before || !reference.SeesAll
	})
	if len(lost) > 0 {
		if step := c.overwrite(lost[0].Name); step != nil {
			return report(reports.LostWrite, step, lost)
		}
	}
	if step := c.unseeingWrite(final, false); step != nil {
		return report(reports.WroteReplacement, step, unexplained)
	}
	return report(reports.Unfinished, c.lastTry(), unexplained)
}

// unseeingWrite returns a write that hit a recreated object before the subject
// was shown it. With onlyLast, it must be from the last attempt that wrote the object.
func (c *comparison) unseeingWrite(final *kube.Object, onlyLast bool) *history.Step {
	if c.run.OriginOf(final).Actor != reports.Rival {
		return nil
	}
	last := c.lastWrite()
	return c.run.Last(func(s *history.Step) bool {
		change := s.ChangeOf(c.ref)
		return s.Actor == reports.Subject && change != nil && (!onlyLast || s.Attempt == last.Attempt) &&
			change.Before != nil && change.Before.GetUID() == final.GetUID() && isBlind(c.run.History, s, change)
	})
}

// matchesSibling reports whether a control has the same object under another generated name.
func (c *comparison) matchesSibling(leaves fieldpath.Leaves) bool {
	return !c.moved && slices.ContainsFunc(c.controls, func(control *Control) bool {
		return slices.ContainsFunc(family(control.History, c.ref), func(sibling kube.Ref) bool {
			return sameLeaves(leaves, control.Leaves(sibling, control.Current(sibling)))
		})
	})
}

// rivalValues returns what the rival last wrote to each field of the object. A removal is empty.
func (c *comparison) rivalValues(final *kube.Object) map[string]string {
	values := map[string]string{}
	for _, step := range c.run.Steps {
		change := step.ChangeOf(c.ref)
		if change == nil || step.Actor != reports.Rival {
			continue
		}
		if change.After == nil || c.run.OriginOf(change.After) != c.run.OriginOf(final) {
			clear(values)
			continue
		}
		for _, d := range c.run.Diff(change) {
			values[d.Name] = d.After
		}
	}
	return values
}

// endsSo reports whether the field ends with the run's value in one of the controls.
func (c *comparison) endsSo(controls []*Control, d fieldpath.Difference) bool {
	return slices.ContainsFunc(controls, func(control *Control) bool {
		return control.Leaves(c.ref, c.endIn(control))[d.Name].Value == d.After
	})
}

// stoppedHalfway reports whether the field holds a value on the way to an end
// that not all controls reach: the subject saw the move and rightly stopped.
func (c *comparison) stoppedHalfway(d fieldpath.Difference) bool {
	ends, passed := map[string]bool{}, false
	for _, control := range c.controls {
		final := c.endIn(control)
		ends[control.Leaves(c.ref, final)[d.Name].Value] = true
		for _, state := range control.States(c.ref) {
			passed = passed || state != nil && control.Leaves(c.ref, state)[d.Name].Value == d.After
		}
	}
	return passed && len(ends) > 1
}

// overwrite returns the subject's first change to the field after the rival's last.
func (c *comparison) overwrite(field string) *history.Step {
	var found *history.Step
	for _, step := range c.run.Steps {
		change := step.ChangeOf(c.ref)
		if change == nil || !slices.ContainsFunc(c.run.Diff(change), func(d fieldpath.Difference) bool { return d.Name == field }) {
			continue
		}
		if step.Actor == reports.Rival {
			found = nil
		} else if step.Actor == reports.Subject && found == nil {
			found = step
		}
	}
	return found
}
