package check

import (
	"k8s.io/client-go/kubernetes/scheme"

	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Damage is how an object differs from its controls.
type Damage int

// The kinds of damage.
const (
	// Destroyed is an object that a delete took and every control spares.
	Destroyed Damage = iota
	// Missing is one that every control has and the run has not, for another reason.
	Missing
	// Surplus is one that no control has. A refused write is no excuse for it.
	Surplus
	// Altered is one with other content.
	Altered
)

// Comparison is one object of a run beside the controls in which the rival's moves on it went through.
type Comparison struct {
	Damage Damage
	// Deletion is the step that destroyed it.
	Deletion *model.Step
	// Overwritten are the fields that are lost, Overwrite the call that did that, and Undone the one that had written them.
	Overwritten       []fieldpath.Difference
	Overwrite, Undone *model.Step

	run      *model.Masked
	ref      kube.Ref
	controls []*pairing
	// reference is the control that stories point to.
	reference *pairing
}

func compareWith(run *model.Masked, ref kube.Ref, all []*pairing) *Comparison {
	c := &Comparison{run: run, ref: ref, controls: slices.DeleteFunc(slices.Clone(all), func(p *pairing) bool { return !p.accepts(ref) })}
	c.refer(c.controls)
	return c
}

// refer picks the first control in which the subject sees the moves, if possible one in which they all happened.
func (c *Comparison) refer(among []*pairing) {
	i := slices.IndexFunc(among, func(p *pairing) bool { return p.SeesAll && p.allHappened() })
	if i < 0 {
		i = slices.IndexFunc(among, func(p *pairing) bool { return p.SeesAll })
	}
	if len(among) > 0 {
		c.reference = among[max(0, i)]
	}
}

// Reference returns the control that stories point to, and how the object ends there.
func (c *Comparison) Reference() (*Control, *kube.Object) {
	return c.reference.Control, c.reference.end(c.ref)
}

// Moved reports whether the rival changed the object.
func (c *Comparison) Moved() bool { return len(c.reference.moved[c.ref]) > 0 }

// HasSiblings reports whether a control ends with an object whose name was generated like this one's, or has had some but never this one.
func (c *Comparison) HasSiblings() bool {
	family, _ := model.Family(c.ref)
	return slices.ContainsFunc(c.controls, func(p *pairing) bool {
		return len(Members(p.History, c.ref)) > 0 || len(families(p.History)[family]) > 0 && !p.Knows(c.ref)
	})
}

func (c *Comparison) breach(damage Damage, fields ...fieldpath.Difference) *Breach {
	c.Damage = damage
	return &Breach{Ground: Outcome, Ref: c.ref, Comparison: c, Fields: fields}
}

func (c *Comparison) judge() (*Breach, Rule) {
	happened := func(p *pairing) bool {
		return !slices.ContainsFunc(p.moved[c.ref], func(s *model.Step) bool { return !p.Moves[s.Move-1].Effective })
	}
	// With no order in which the move can happen, nothing says what should have come of it.
	if !slices.ContainsFunc(c.controls, happened) || slices.ContainsFunc(c.controls, func(p *pairing) bool { return p.endsAlike(c.ref) }) {
		return nil, ByControl
	}
	final := c.reference.endOfRun(c.ref)
	switch c.Deletion = c.deletion(); {
	case !c.causedBySubject():
		return nil, ByAuthorship
	case c.Deletion != nil:
		return c.breach(Destroyed), ""
	case final == nil && c.lacksOnlyACopy():
		return nil, ByNormalForm
	case final == nil:
		return c.breach(Missing), ""
	}
	origin := c.run.OriginOf(final)
	peers := slices.DeleteFunc(slices.Clone(c.controls), func(p *pairing) bool {
		o := p.end(c.ref)
		return o == nil || p.OriginOf(o) != origin
	})
	if len(peers) == 0 && c.awaitsTheCollector(final) {
		return nil, ByAuthorship
	} else if len(peers) == 0 {
		return c.breach(Surplus), ""
	}
	c.refer(peers)
	breach, rule := c.fields(final, peers)
	if breach != nil && c.Overwrite == nil && UnseeingWrite(c.run.History, c.ref, true) == nil && c.stoppedByDeletion(final, breach.Fields, peers) {
		return nil, ByAuthorship
	}
	return breach, rule
}

// lacksOnlyACopy reports whether the control has made the missing object twice, and the run has the other.
// Of what runs or holds data, two are more than one; and so may be two of a custom kind.
func (c *Comparison) lacksOnlyACopy() bool {
	p, copied := c.reference, c.reference.end(c.ref)
	if copied == nil || p.OriginOf(copied).Actor != terms.Subject || holdsState(c.ref) || !scheme.Scheme.IsGroupRegistered(c.ref.Group) {
		return false
	}
	_, generated := model.Family(c.ref)
	return generated && slices.ContainsFunc(Members(p.History, c.ref), func(other kube.Ref) bool {
		return other != p.name(c.ref) && alike(p.Masked, other, p.Current(other), p.Masked, p.name(c.ref), copied)
	}) && slices.ContainsFunc(Members(c.run.History, c.ref), func(own kube.Ref) bool {
		return alike(c.run, own, c.run.Current(own), p.Masked, p.name(c.ref), copied)
	})
}

// withRun returns the run, paired with itself, and its controls.
func (c *Comparison) withRun() []*pairing {
	return append([]*pairing{{Control: &Control{Masked: c.run}}}, c.controls...)
}

// deletion finds the delete of an object that every control spares, and that was not made again as it was.
func (c *Comparison) deletion() *model.Step {
	final := c.run.Current(c.ref)
	steps := c.run.Raced()
	if own, usual := deletionsOf(c.run.History, c.ref), len(deletionsOf(c.reference.History, c.ref)); len(c.run.Moves) == 0 && len(own) > usual {
		// The first are made in the control too.
		steps = own[usual:]
	}
	for _, step := range steps {
		change := step.ChangeOf(c.ref)
		if change == nil || !change.Destroys() || !step.Deletes() || c.precedesTheRace(step) || step.Actor != terms.Subject && step.Actor != terms.Collector {
			continue
		}
		origin := c.run.OriginOf(change.Before)
		spared := !slices.ContainsFunc(c.controls, func(p *pairing) bool {
			o := p.end(c.ref)
			return o == nil || p.OriginOf(o) != origin || kube.Terminating(o)
		})
		remade := final != nil && !kube.Terminating(final) && c.run.OriginOf(final) == origin && !c.reference.losesIdentity(c.ref)
		if spared && !remade {
			return step
		}
	}
	return nil
}

// precedesTheRace reports whether the step came before a schedule that begins with a write of the rival's, and so is made undisturbed too.
func (c *Comparison) precedesTheRace(step *model.Step) bool {
	plan := c.run.Schedule
	return len(plan) > 0 && plan[0].Move.IsRival() && plan[0].Move.Variant != model.Late &&
		!slices.ContainsFunc(c.run.Steps[:step.Index], func(s *model.Step) bool { return s.Move > 0 })
}
