package collector_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/racer/racer/internal/sim/collector"
)

// state is all that the controllers can change.
func (l listing) state() string {
	var lines []string
	for _, o := range l {
		lines = append(lines, fmt.Sprintf("  %s terminating=%t finalizers=%v owners=%v\n",
			o.GetName(), terminating(o), slices.Sorted(slices.Values(o.GetFinalizers())), describeOwners(o.GetOwnerReferences())))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// outcomes returns the end states of every order in which the pending actions
// can be taken. The real controllers have many workers, and may take any.
func outcomes(t *testing.T, start listing) sets.Set[string] {
	ends, seen := sets.New[string](), sets.New[string]()
	var explore func(listing)
	explore = func(l listing) {
		state := l.state()
		if seen.Has(state) {
			return
		}
		seen.Insert(state)
		actions := collector.Pending(l)
		if len(actions) == 0 {
			ends.Insert(state)
		}
		for _, action := range actions {
			explore(l.after(t, action))
		}
	}
	explore(start)
	return ends
}

// after models the API server, as far as the actions need it.
func (l listing) after(t *testing.T, action collector.Action) listing {
	var b body
	check(t, json.Unmarshal(action.Body, &b))
	o := action.Object.DeepCopy()
	switch {
	case action.Method == http.MethodDelete:
		rest := without(without(o.GetFinalizers(), metav1.FinalizerOrphanDependents), metav1.FinalizerDeleteDependents)
		switch b.PropagationPolicy {
		case metav1.DeletePropagationOrphan:
			rest = append(rest, metav1.FinalizerOrphanDependents)
		case metav1.DeletePropagationForeground:
			rest = append(rest, metav1.FinalizerDeleteDependents)
		}
		deleted(rest...)(o)
	case b.Metadata.OwnerReferences != nil:
		var refs []metav1.OwnerReference
		check(t, json.Unmarshal(b.Metadata.OwnerReferences, &refs))
		o.SetOwnerReferences(refs)
	case action.Method == http.MethodPatch:
		var rest []string
		check(t, json.Unmarshal(b.Metadata.Finalizers, &rest))
		o.SetFinalizers(rest)
	}
	next := slices.DeleteFunc(slices.Clone(l), func(other *object) bool { return other == action.Object })
	if terminating(o) && len(o.GetFinalizers()) == 0 {
		return next
	}
	return append(next, o)
}
