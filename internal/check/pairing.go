package check

import (
	"maps"
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// pairing is a control, and which of its objects stands for each of the run's.
type pairing struct {
	*Control
	run   *model.Masked
	moved map[kube.Ref][]*model.Step
	// renamed maps generated names. All others stand for themselves.
	renamed map[kube.Ref]kube.Ref
}

// pair is part of the normal form: the order in which like objects were made means nothing, so they
// are paired by owner and content first, and by name only where the rival has picked one.
func pair(run *model.Masked, control *Control, moved map[kube.Ref][]*model.Step) *pairing {
	p := &pairing{Control: control, run: run, moved: moved, renamed: map[kube.Ref]kube.Ref{}}
	for _, names := range families(run.History, control.History) {
		names = slices.DeleteFunc(names, func(ref kube.Ref) bool { return len(moved[ref]) > 0 })
		ours, theirs := names, slices.Clone(names)
		for _, match := range []func(a, b kube.Ref) bool{
			func(a, b kube.Ref) bool {
				return run.Current(a) != nil && alike(run, a, run.Current(a), control.Masked, b, control.Current(b))
			},
			func(a, b kube.Ref) bool { return sameOwners(run, run.Current(a), control.Masked, control.Current(b)) },
			func(a, b kube.Ref) bool { return (run.Current(a) == nil) == (control.Current(b) == nil) },
			func(_, _ kube.Ref) bool { return true },
		} {
			ours = slices.DeleteFunc(ours, func(ref kube.Ref) bool {
				i := slices.IndexFunc(theirs, func(other kube.Ref) bool { return match(ref, other) })
				if i >= 0 {
					p.renamed[ref] = theirs[i]
					theirs = slices.Delete(theirs, i, i+1)
				}
				return i >= 0
			})
		}
	}
	return p
}

// families returns, for each prefix, the generated names that any of the histories wrote.
func families(histories ...*model.History) map[kube.Ref][]kube.Ref {
	found := map[kube.Ref][]kube.Ref{}
	for _, h := range histories {
		if !h.Names.Any() {
			continue
		}
		for _, ref := range h.Changed() {
			if family, generated := model.Family(ref); generated && !slices.Contains(found[family], ref) {
				found[family] = append(found[family], ref)
			}
		}
	}
	return found
}

func sameOwners(a *model.Masked, inA *kube.Object, b *model.Masked, inB *kube.Object) bool {
	owners := func(h *model.Masked, o *kube.Object) (uids []string) {
		for _, owner := range o.GetOwnerReferences() {
			uids = append(uids, h.StableText(string(owner.UID)))
		}
		return uids
	}
	return inA != nil && inB != nil && slices.Equal(owners(a, inA), owners(b, inB))
}

// Members returns the existing objects whose names were generated like this one's.
func Members(h *model.History, ref kube.Ref) []kube.Ref {
	family, _ := model.Family(ref)
	return slices.DeleteFunc(families(h)[family], func(member kube.Ref) bool { return h.Current(member) == nil })
}

// surplusMember returns the subject's last object of a family that is larger than in every control, or nil.
func surplusMember(run *model.Masked, controls []*pairing) *kube.Ref {
	for _, family := range kube.SortedRefs(families(run.History)) {
		members := Members(run.History, family)
		if len(members) < 2 || slices.ContainsFunc(controls, func(p *pairing) bool { return len(Members(p.History, family)) >= len(members) }) {
			continue
		}
		if last := members[len(members)-1]; !run.Ignores(last) && run.OriginOf(run.Current(last)).Actor == terms.Subject {
			return &last
		}
	}
	return nil
}

// lostMember returns an object that the subject made and that has gone, of a family that is smaller than in every control, or nil.
func lostMember(run *model.Masked, controls []*pairing) *kube.Ref {
	all := families(run.History)
	for _, family := range kube.SortedRefs(all) {
		count := len(Members(run.History, family))
		if slices.ContainsFunc(controls, func(p *pairing) bool { return len(Members(p.History, family)) <= count }) {
			continue
		}
		for _, ref := range all[family] {
			kept := slices.ContainsFunc(controls, func(p *pairing) bool { return len(p.moved[ref]) == 0 && p.end(ref) != nil })
			if first := run.FirstUnder(ref); kept && first != nil && run.Current(ref) == nil && !run.Ignores(ref) && run.OriginOf(first).Actor == terms.Subject {
				return &ref
			}
		}
	}
	return nil
}

// name returns what the control calls the run's object.
func (p *pairing) name(ref kube.Ref) kube.Ref {
	if other, ok := p.renamed[ref]; ok {
		return other
	}
	return ref
}

// end returns the control's object that stands for the name when all is over, or nil.
// Of an object that the server had by itself, only a run that wrote it knows.
func (p *pairing) end(ref kube.Ref) *kube.Object {
	if name := p.name(ref); p.Knows(name) {
		return p.Current(name)
	}
	return p.run.Initial(ref)
}

func (p *pairing) endOfRun(ref kube.Ref) *kube.Object {
	if p.run.Knows(ref) {
		return p.run.Current(ref)
	}
	return p.Initial(ref)
}

func (p *pairing) endLeaves(ref kube.Ref) fieldpath.Leaves { return p.Leaves(p.name(ref), p.end(ref)) }

func (p *pairing) endsAlike(ref kube.Ref) bool {
	return alike(p.run, ref, p.endOfRun(ref), p.Masked, p.name(ref), p.end(ref)) && !p.losesIdentity(ref)
}

func (p *pairing) agreesWith(other *pairing, ref kube.Ref) bool {
	return alike(p.Masked, p.name(ref), p.end(ref), other.Masked, other.name(ref), other.end(ref))
}

func alike(a *model.Masked, refA kube.Ref, inA *kube.Object, b *model.Masked, refB kube.Ref, inB *kube.Object) bool {
	if inA == nil || inB == nil || inA == inB {
		return inA == inB
	}
	if a.OriginOf(inA) != b.OriginOf(inB) {
		return false
	}
	return model.PlainlyAlike(inA, inB) && !a.Mask.HasVarying(refA) ||
		maps.EqualFunc(a.Leaves(refA, inA), b.Leaves(refB, inB), func(x, y fieldpath.Leaf) bool { return x.Value == y.Value })
}

// losesIdentity reports whether a stale read, or a restart with no work left, led the subject to destroy an object that the
// control keeps, and that is more than its fields. One made in its place looks the same, and has another password or an empty disk.
func (p *pairing) losesIdentity(ref kube.Ref) bool {
	if p.end(ref) == nil || !p.run.Mask.HasVarying(ref) && (!holdsState(ref) && !protects(ref) || len(p.run.Moves) > 0) {
		return false
	}
	// The control may replace it too, but not as often.
	deletions, usual := deletionsOf(p.run.History, ref), len(deletionsOf(p.History, ref))
	if len(deletions) == 0 || usual > 0 && !p.Halved && (len(deletions) <= usual || len(p.run.Moves) > 0) {
		return false
	}
	deletion := deletions[len(deletions)-1]
	return deletion.BySubject() && slices.ContainsFunc(p.run.Steps[:deletion.Index], func(s *model.Step) bool {
		return s.SameWork(deletion) && s.View != nil || s.Fault == terms.MoveCrash && p.isDoneBefore(s)
	})
}

// deletionsOf returns the raced steps, other than the rival's, that delete an object under that name.
func deletionsOf(h *model.History, ref kube.Ref) []*model.Step {
	return slices.DeleteFunc(slices.Clone(h.Raced()), func(s *model.Step) bool {
		return !s.Deletes() || s.Move > 0 || s.ChangeOf(ref) == nil || kube.Terminating(s.ChangeOf(ref).Before)
	})
}

// isDoneBefore reports whether the run stood before that step as the control ends. Half-done work may rightly be begun again.
func (p *pairing) isDoneBefore(step *model.Step) bool {
	return !slices.ContainsFunc(p.Changed(), func(ref kube.Ref) bool {
		return !p.Ignores(ref) && !alike(p.run, ref, p.run.Before(step.Index, ref), p.Masked, ref, p.Current(ref))
	})
}

// stateful are the kinds that stand for running processes or for data.
var stateful = []string{
	"Pod", "StatefulSet.apps", "Deployment.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch",
	"PersistentVolumeClaim", "PersistentVolume", "Namespace",
}

// protective are the kinds without which pods are open to harm, even if only for a moment.
var protective = []string{"PodDisruptionBudget.policy", "NetworkPolicy.networking.k8s.io"}

func protects(ref kube.Ref) bool { return slices.Contains(protective, kube.KindOf(ref).String()) }

func holdsState(ref kube.Ref) bool {
	return kube.IsOutside(ref) || slices.Contains(stateful, kube.KindOf(ref).String())
}

func (p *pairing) allHappened() bool {
	return !slices.ContainsFunc(p.Moves, func(move model.Played) bool { return !move.Effective })
}

// accepts reports whether the rival's moves on the object went in the control as they did in the run.
func (p *pairing) accepts(ref kube.Ref) bool {
	return !slices.ContainsFunc(p.moved[ref], func(step *model.Step) bool {
		return !p.Moves[step.Move-1].Accepted || p.cameTooLate(step, ref)
	})
}

// cameTooLate holds that to leave an object terminating is to delete it, so an edit that met
// a live object is not matched by the same edit of one whose fate was sealed.
func (p *pairing) cameTooLate(step *model.Step, ref kube.Ref) bool {
	inRun := step.ChangeOf(ref)
	if inRun.Before == nil || kube.Terminating(inRun.Before) || p.run.Last(func(s *model.Step) bool {
		return s.Move == step.Move && s.ChangeOf(ref) != nil && s.ChangeOf(ref).Destroys()
	}) != nil {
		return false
	}
	return p.Last(func(s *model.Step) bool {
		return s.Move == step.Move && s.ChangeOf(ref) != nil && kube.Terminating(s.ChangeOf(ref).Before)
	}) != nil
}
