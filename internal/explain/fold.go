package explain

import (
	"math"
	"slices"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// fold keeps one finding for each cause in a run. An allowed finding takes in no other.
func fold(h *model.History, found []Finding) (kept []Finding) {
	for i, f := range found {
		absorbed := false
		for j := range found {
			other := &found[j]
			if j == i || other.Allowed != "" && f.Allowed == "" {
				continue
			}
			// Of two that each follow from the other, the first stays.
			absorbed = absorbed || follows(h, &f, other) && (j < i || !follows(h, other, &f) || f.Allowed != "" && other.Allowed == "")
		}
		if !absorbed {
			f.Also = slices.DeleteFunc(slices.Clone(found), func(other Finding) bool {
				return other.Ground != check.Outcome && other.Ground != check.Order || other.Ref == f.Ref || other.Allowed != f.Allowed || !follows(h, &other, &f)
			})
			kept = append(kept, withComparison(f, found))
		}
	}
	return kept
}

// withComparison gives a blind write the control that the same object's outcome was held against.
func withComparison(f Finding, all []Finding) Finding {
	i := slices.IndexFunc(all, func(other Finding) bool { return other.Ref == f.Ref && other.Ground == check.Outcome })
	if f.Ground == check.Blindness && i >= 0 {
		f.Control, f.Fields = all[i].Control, all[i].Fields
	}
	return f
}

// follows reports whether f is only a consequence of the other finding, or the same thing again.
func follows(h *model.History, f, other *Finding) bool {
	switch {
	case f.Kind == terms.Forbidden || other.Kind == terms.Forbidden:
		return false
	case f.Ground == check.Stranger:
		return other.Ref == f.Ref && other.Kind != terms.BrokeContract
	case f.Kind == terms.BrokeContract || other.Kind == terms.BrokeContract || f.Ground == check.Blindness:
		return false
	case other.Ground == check.Blindness && other.Ref == f.Ref:
		return true
	case f.Ground == check.Order || other.Ground == check.Order:
		return other.Ground == check.Order && (f.Ground == check.Order || f.Kind == terms.NotWoken || f.Kind == terms.Unfinished)
	case other.Kind == terms.NotWoken:
		// A controller that slept leaves everything as it was.
		return f.isLeftOver()
	case f.Kind == terms.NotWoken:
		return !other.isLeftOver()
	case f.Kind == terms.Duplicated && other.staysOnly(), other.Kind == terms.Duplicated && f.staysOnly():
		// What the controls make too, and then remove, stays because the work has stopped at the duplicate.
		return f.staysOnly()
	case f.isLeftOver() && other.isLeftOver() && (f.wrongWrite || other.wrongWrite):
		// The first write by which the run leaves its controls is to blame. Others only react to that.
		return other.wentWrongAt() < f.wentWrongAt()
	case f.Kind == terms.Unfinished:
		// Work left undone is told by its first object, and an ending only if no object tells it.
		return other.Kind != terms.Unfinished || other.Ground != check.Ending
	case other.isLeftOver():
		return f.isLeftOver() && other.Kind != terms.Unfinished && descends(h, f.Ref, other.Ref)
	}
	// What is made after an object was harmed, and made because of that.
	after := f.Step != nil && other.Step != nil && f.Step.Index > other.Step.Index
	return after && (f.isLeftOver() || f.Kind == terms.Resurrected && other.Kind == terms.Resurrected) || descends(h, f.Ref, other.Ref)
}

func (f *Finding) staysOnly() bool {
	return f.Kind == terms.Leaked && f.Control != nil && f.Control.Knows(f.Ref)
}

// wentWrongAt is the index of the write that left something over. What was never done comes last.
func (f *Finding) wentWrongAt() int {
	if f.Kind == terms.Unfinished && !f.wrongWrite {
		return math.MaxInt
	}
	return f.Step.Index
}

// isLeftOver reports whether the finding is about work not done or not cleared away, rather than harm done.
func (f *Finding) isLeftOver() bool {
	return f.Kind == terms.Unfinished || f.Kind == terms.Leaked || f.Kind == terms.Duplicated
}

// descends reports whether the subject's object under one name is owned, at any remove, by the one under the other.
func descends(h *model.History, child, ancestor kube.Ref) bool {
	const deepest = 8
	o := h.Current(child)
	for range deepest {
		if o == nil || len(o.GetOwnerReferences()) == 0 || h.OriginOf(o).Actor != terms.Subject {
			return false
		}
		owner := h.LifeOf(o.GetOwnerReferences()[0].UID)
		if owner == nil {
			return false
		}
		if owner.Ref == ancestor {
			return owner.Origin.Actor == terms.Subject && child != ancestor
		}
		o = h.Current(owner.Ref)
	}
	return false
}
