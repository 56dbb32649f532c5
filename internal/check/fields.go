package check

import (
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// fields judges an object that its peers, some of the controls, have too, with other content.
// A field may end as in any of them, or as someone other than the subject left it.
func (c *Comparison) fields(final *kube.Object, peers []*pairing) (*Breach, Rule) {
	differences := fieldpath.Diff(c.reference.endLeaves(c.ref), c.run.Leaves(c.ref, final))
	if UnseeingWrite(c.run.History, c.ref, true) != nil {
		return c.breach(Altered, differences...), ""
	}
	writes := c.lastWrites(final)
	unexplained := slices.DeleteFunc(differences, func(d fieldpath.Difference) bool {
		write := writes[d.Name]
		// A controller has to put right what the rival left wrong, if it does so in every control.
		left := write.byRival != nil && d.After == write.rivals && !c.run.Woken
		return left || write.last != nil && write.last.Actor == terms.Workloads ||
			slices.ContainsFunc(peers, func(p *pairing) bool { return p.endLeaves(c.ref)[d.Name].Value == d.After }) ||
			write.last == nil && c.reference.workloadsWrote(c.ref, d.Name) || c.isPastCondition(final, d, write)
	})
	if len(unexplained) == 0 {
		return nil, ByAuthorship
	}
	// A write is lost if the subject overwrote a change that it had not seen, and the field then differs from rival first.
	for _, d := range unexplained {
		write := writes[d.Name]
		if same := c.sameWriteUnseen(write.last, d); write.overwrite == nil && same != nil {
			write = fieldWrites{byRival: write.last, rivals: d.After, overwrite: same}
		}
		if write.overwrite != nil && c.reference.SeesAll && (d.Before == write.rivals || !c.sawBetween(write.byRival, write.overwrite)) {
			c.Overwritten = append(c.Overwritten, d)
			if c.Overwrite == nil {
				c.Overwrite, c.Undone = write.overwrite, write.byRival
			}
		}
	}
	return c.breach(Altered, unexplained...), ""
}

// isPastCondition reports whether the field is of a condition that says no more than that something is over,
// which only this run gave the subject time to see: its pods were slow, or it saw the rival remove the condition while that still held.
func (c *Comparison) isPastCondition(final *kube.Object, d fieldpath.Difference, write fieldWrites) bool {
	setAgain := write.overwrite != nil && c.sawBetween(write.byRival, write.overwrite)
	if !c.run.Schedule.Has(terms.MoveSlowPods) && !setAgain || d.Before != "" || !d.Path.Below("status", "conditions") || len(d.Path) < 3 {
		return false
	}
	status, _ := d.Path[:3].Child("status").Get(final.Object)
	return status == "False"
}

// sameWriteUnseen returns a call that sent the value which another writer had just stored, without
// having seen that, or nil. It changes nothing, and is how two that each add one to a counter lose a count.
func (c *Comparison) sameWriteUnseen(stored *model.Step, d fieldpath.Difference) *model.Step {
	if stored == nil || d.After == "" {
		return nil
	}
	return c.run.Last(func(s *model.Step) bool {
		if s.Index <= stored.Index || !s.BySubject() || !s.Writes() || !s.OK() || s.Object != c.ref || !c.overtook(stored, s) || c.sawBetween(stored, s) {
			return false
		}
		var sent map[string]any
		body, err := kube.AsJSON(s.Body)
		return err == nil && utiljson.Unmarshal(body, &sent) == nil && fieldpath.Flatten(sent)[d.Name].Value == d.After
	})
}

// fieldWrites is who wrote one field.
type fieldWrites struct {
	last *model.Step
	// byRival is the last write of the rival or of another subject, rivals its value, and overwrite the first call that changed that.
	byRival, overwrite *model.Step
	rivals             string
}

func (c *Comparison) lastWrites(final *kube.Object) map[string]fieldWrites {
	writes := map[string]fieldWrites{}
	for _, step := range c.run.Raced() {
		change := step.ChangeOf(c.ref)
		if change == nil {
			continue
		}
		if step.Actor == terms.Rival && (change.After == nil || c.run.OriginOf(change.After) != c.run.OriginOf(final)) {
			clear(writes)
			continue
		}
		for _, d := range c.run.Diff(change) {
			write := writes[d.Name]
			switch {
			case step.Actor == terms.Rival:
				write = fieldWrites{byRival: step, rivals: d.After}
			case step.Actor != terms.Subject:
			case write.byRival != nil && write.overwrite == nil:
				write.overwrite = step
			case write.byRival == nil && write.last != nil && write.last.Actor == terms.Subject && c.overtook(write.last, step):
				write = fieldWrites{byRival: write.last, rivals: d.Before, overwrite: step}
			}
			write.last = step
			writes[d.Name] = write
		}
	}
	return writes
}

// overtook reports whether a write of one line of work fell between another's first call and its write, or came before one that landed late.
func (c *Comparison) overtook(first, second *model.Step) bool {
	return first.Thread != second.Thread && slices.ContainsFunc(c.run.Steps[:first.Index], func(s *model.Step) bool { return s.Thread == second.Thread })
}

// sawBetween reports whether the writer had been shown the object as the earlier step left it, or later.
func (c *Comparison) sawBetween(earlier, write *model.Step) bool {
	return write.Sent > earlier.Index && slices.ContainsFunc(c.run.Steps[earlier.Index+1:write.Sent], func(s *model.Step) bool {
		sameWork := s.BySubject() && s.SameWork(write) || s.Verb == terms.Deliver && s.Subject == write.Subject
		return sameWork && (s.View == nil || s.View.Before > earlier.Index) && kube.Covers(s.Object, c.ref) && c.run.ShownBy(s, c.ref) != nil
	})
}

func (p *pairing) workloadsWrote(ref kube.Ref, field string) bool {
	last := p.Last(func(s *model.Step) bool {
		change := s.ChangeOf(p.name(ref))
		return change != nil && slices.ContainsFunc(p.Diff(change), func(d fieldpath.Difference) bool { return d.Name == field })
	})
	return last != nil && last.Actor == terms.Workloads
}
