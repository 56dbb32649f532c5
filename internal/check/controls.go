package check

import (
	"maps"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// compare holds the run against its controls, object by object, since an apply of many objects is not atomic.
func (v *Verdict) compare(run *model.Masked, controls *Controls) {
	var (
		drawn     []*pairing
		unmatched []kube.Ref
		// failing is set while the run has ended worse than every control.
		failing = run.Ending != model.Finished
		moved   = movesByTarget(run.History)
		remade  = randomValuesRemade(run)
	)
	for control := range controls.Serial {
		if run.Woken && !control.SeesAll {
			continue // The move would have woken it.
		}
		p := pair(run, control, moved)
		if len(drawn) == 0 {
			unmatched = v.written(run, control)
		}
		drawn = append(drawn, p)
		unmatched = slices.DeleteFunc(unmatched, func(ref kube.Ref) bool { return p.accepts(ref) && p.endsAlike(ref) })
		failing = failing && !endsAsBadly(run, control)
		if len(remade) > 0 {
			usual := randomValuesRemade(control.Masked)
			maps.DeleteFunc(remade, func(field randomField, values remadeValues) bool { return values.count <= usual[field].count })
		}
		if len(unmatched)+len(remade) == 0 && !failing && surplusMember(run, drawn) == nil && lostMember(run, drawn) == nil {
			break
		}
	}
	if len(drawn) == 0 {
		return
	}
	if run.Ending == model.Hung && !failing {
		// Neither came to its end, so there are no outcomes to compare.
		v.Stuck = true
		return
	}
	judge := judge{run: run, moved: moved, serial: drawn, controls: controls}
	for _, ref := range unmatched {
		v.add(judge.object(ref))
	}
	if extra := surplusMember(run, drawn); extra != nil && !slices.Contains(unmatched, *extra) {
		v.add(judge.extraMember(*extra))
	}
	if lost := lostMember(run, drawn); lost != nil && len(unmatched) == 0 && !failing {
		v.add(judge.missingMember(*lost))
	}
	if failing {
		v.add(judge.ending())
	}
	v.Breaches = append(v.Breaches, randomnessBreaches(remade, drawn[0].Control)...)
}

func (v *Verdict) add(breach *Breach, acquittal Rule) {
	if breach != nil {
		v.Breaches = append(v.Breaches, *breach)
	} else {
		v.Acquittals = append(v.Acquittals, acquittal)
	}
}

// written returns the names to compare. What neither run wrote is alike in both.
func (v *Verdict) written(run *model.Masked, control *Control) []kube.Ref {
	refs := append(run.Changed(), control.Changed()...)
	slices.SortFunc(refs, kube.CompareRefs)
	if slices.ContainsFunc(refs, model.FromClock) {
		v.Acquittals = append(v.Acquittals, ByNormalForm)
	}
	return slices.DeleteFunc(slices.Compact(refs), func(ref kube.Ref) bool { return run.Ignores(ref) || control.Ignores(ref) })
}

// endsAsBadly reports whether the control excuses a run that did not finish. To fail is no excuse to hang.
func endsAsBadly(run *model.Masked, control *Control) bool {
	return control.Ending != model.Finished && (run.Ending != model.Hung || control.Ending >= model.Looped)
}

// movesByTarget returns the steps of the rival's moves that changed each name.
func movesByTarget(h *model.History) map[kube.Ref][]*model.Step {
	moved := map[kube.Ref][]*model.Step{}
	for _, step := range h.Steps {
		for _, change := range step.Changes {
			if step.Move > 0 {
				moved[change.Ref] = append(moved[change.Ref], step)
			}
		}
	}
	return moved
}

// judge decides about what no serial control has exactly.
type judge struct {
	run      *model.Masked
	moved    map[kube.Ref][]*model.Step
	serial   []*pairing
	controls *Controls
	// again holds the started-over controls, once they are drawn.
	again []*pairing
	drawn bool
}

func (j *judge) startedOver() []*pairing {
	if !j.drawn {
		j.drawn = true
		for control := range j.controls.StartedOver {
			j.again = append(j.again, pair(j.run, control, j.moved))
		}
	}
	return j.again
}

// rivalWentFirst is false where a move's target exists only once the subject has made it. The serial
// controls then hold no subject that meets the move before its work is done, and their agreement says nothing.
func (j *judge) rivalWentFirst() bool { return j.serial[0].allHappened() }

// object holds that where the serial controls agree on how the object ends, the run must end so.
// Where they do not, a subject may have seen the move partway and rightly stopped.
func (j *judge) object(ref kube.Ref) (*Breach, Rule) {
	breach, acquittal := compareWith(j.run, ref, j.serial).judge()
	agree := !slices.ContainsFunc(j.serial[1:], func(p *pairing) bool { return !p.agreesWith(j.serial[0], ref) })
	if breach == nil || agree && j.rivalWentFirst() || len(j.startedOver()) == 0 {
		return breach, acquittal
	}
	if still, _ := compareWith(j.run, ref, slices.Concat(j.serial, j.again)).judge(); still == nil {
		return nil, ByControl
	}
	return breach, ""
}

// extraMember counts: each member of a family may match some control, and there still be more than any has.
func (j *judge) extraMember(ref kube.Ref) (*Breach, Rule) {
	if !j.rivalWentFirst() && surplusMember(j.run, slices.Concat(j.serial, j.startedOver())) == nil {
		return nil, ByControl
	}
	c := compareWith(j.run, ref, j.serial)
	if len(c.controls) == 0 {
		return nil, ByControl
	}
	if c.isForInventedOwner() {
		return nil, ByAuthorship
	}
	return c.breach(Surplus), ""
}

// missingMember is the other side of that count: each name may be gone in some control, and there still be fewer than any has.
func (j *judge) missingMember(ref kube.Ref) (*Breach, Rule) {
	if lostMember(j.run, slices.Concat(j.serial, j.startedOver())) == nil {
		return nil, ByControl
	}
	return compareWith(j.run, ref, slices.DeleteFunc(slices.Clone(j.serial), func(p *pairing) bool { return p.end(ref) == nil })).judge()
}

func (j *judge) ending() (*Breach, Rule) {
	if !j.rivalWentFirst() && slices.ContainsFunc(j.startedOver(), func(p *pairing) bool { return endsAsBadly(j.run, p.Control) }) {
		return nil, ByControl
	}
	return &Breach{Ground: Ending, Detail: j.run.Detail, Control: j.serial[0].Control}, ""
}
