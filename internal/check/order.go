package check

import (
	"iter"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Reordered reports whether the run differs from the undisturbed one only in the order of one controller's reconciles.
// Instances and peers may go in any order.
func Reordered(run *model.History, scenario *model.Scenario) bool {
	return run.Woken && run.Schedule.Reorders() && len(scenario.Subjects) <= 1
}

// blameOrder makes one breach of all that ends otherwise in another order. Which of the two ends is the right one, nothing tells.
func (v *Verdict) blameOrder() {
	for i, b := range v.Breaches {
		if b.Ground == Outcome {
			v.Breaches[i].Ground = Order
		}
	}
}

// compareWithTimely holds that an object which needs another by name fares as it does when that one is there from the start.
// A control in which the subject also runs before the other has come would excuse its giving up.
func (v *Verdict) compareWithTimely(run, undisturbed *model.Masked) (gaveUp bool) {
	if len(v.Breaches) > 0 || undisturbed == nil || len(run.Schedule) != 1 || !run.Schedule.HasVariant(model.Late) || !run.Woken || !run.Moves[0].Effective {
		return false
	}
	late := run.Schedule[0].Move.Target
	if run.Last(func(s *model.Step) bool { return s.BySubject() && s.Object == late && s.Status == http.StatusNotFound }) == nil ||
		len(fieldpath.Diff(run.Leaves(late, run.Current(late)), undisturbed.Leaves(late, undisturbed.Current(late)))) > 0 {
		return false
	}
	timely := []*pairing{pair(run, &Control{Masked: undisturbed, Name: "undisturbed", SeesAll: true}, nil)}
	for _, ref := range run.Changed() {
		if run.Initial(ref) == nil || run.Ignores(ref) {
			continue
		}
		// Counters and history move on, or are only in one of the runs.
		before := run.Leaves(ref, run.Before(run.Last(func(s *model.Step) bool { return s.Move > 0 }).Index, ref))
		stuck := func(d fieldpath.Difference) bool {
			return d.Before != "" && d.After != "" && before[d.Name].Value == d.After
		}
		if b, _ := compareWith(run, ref, timely).judge(); b != nil && slices.ContainsFunc(b.Fields, stuck) {
			v.Breaches = append(v.Breaches, *b)
		}
	}
	return len(v.Breaches) > 0
}

// excuseLikeObjects is the normal form for a controller that has a choice: it does not matter which of two like objects got what.
func (v *Verdict) excuseLikeObjects(run *model.Masked, others iter.Seq[*Control]) {
	compared := func(b Breach) bool { return b.Ground == Outcome || b.Ground == Ending && run.Ending == model.Failed }
	if others == nil || !slices.ContainsFunc(v.Breaches, compared) {
		return
	}
	blur := newBlur(run)
	for other := range others {
		v.excuse(ByNormalForm, func(b Breach) bool {
			if b.Ground == Ending {
				return compared(b) && endsAsBadly(run, other)
			}
			return compared(b) && maps.Equal(blur.facts(run, kube.KindOf(b.Ref)), blur.facts(other.Masked, kube.KindOf(b.Ref)))
		})
		if !slices.ContainsFunc(v.Breaches, compared) {
			return
		}
	}
}

// EndAlike reports whether two runs leave each object alike.
func EndAlike(a, b *model.Masked) bool {
	p := pair(a, &Control{Masked: b}, nil)
	return a.Ending == b.Ending && !slices.ContainsFunc(append(a.Changed(), b.Changed()...), func(ref kube.Ref) bool { return !a.Ignores(ref) && !p.endsAlike(ref) })
}

// blur hides what tells like objects apart: their names, and the values in which they differ.
type blur struct {
	names  *regexp.Regexp
	values map[string]bool
}

func newBlur(run *model.Masked) blur {
	b, names, met := blur{values: map[string]bool{}}, []string{"<none>"}, map[schema.GroupKind]bool{}
	for _, step := range run.Raced() {
		if kind := kube.KindOf(step.Object); step.BySubject() && !met[kind] {
			met[kind] = true
			like := slices.DeleteFunc(slices.Clone(run.KnownOfKind(kind)), func(ref kube.Ref) bool { return run.Before(run.RaceFrom, ref) == nil })
			for i := 0; i < len(like) && len(like) > 1; i++ {
				this, next := like[i], like[(i+1)%len(like)]
				names = append(names, regexp.QuoteMeta(this.Name))
				for _, d := range fieldpath.Diff(run.Leaves(this, run.Before(run.RaceFrom, this)), run.Leaves(next, run.Before(run.RaceFrom, next))) {
					b.values[d.Before] = d.Before != "true" && d.Before != "false"
				}
			}
		}
	}
	b.names = regexp.MustCompile(`\b(` + strings.Join(names, "|") + `)\b`)
	b.names.Longest()
	return b
}

// facts counts what the objects of a kind hold in the end, whichever of them holds it, and how many the subject has deleted.
func (b blur) facts(h *model.Masked, kind schema.GroupKind) map[string]int {
	counts := map[string]int{}
	for _, ref := range h.KnownOfKind(kind) {
		o := h.Current(ref)
		if o == nil || h.Ignores(ref) {
			continue
		}
		counts[h.OriginOf(o).String()]++
		for name, leaf := range h.Leaves(ref, o) {
			// A choice looks random, and may be masked on one object and not on the next.
			if b.values[leaf.Value] || leaf.Value == model.Varies {
				leaf.Value = "*"
			}
			counts[strings.ReplaceAll(b.names.ReplaceAllString(name+" "+leaf.Value, "*"), `"*"`, "*")]++
		}
	}
	for _, step := range h.Raced() {
		if step.BySubject() && step.Deletes() && kube.KindOf(step.Object) == kind {
			counts[string(terms.Delete)] += len(step.Changes)
		}
	}
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	return counts
}
