package subject

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// reconciler is run as a controller with one worker would run it. Each task is
// a pass: one call of Reconcile. Its watches are not known, so a key is taken
// to watch its own object, what that owns, and whatever its passes have touched.
type reconciler struct {
	declared *model.Subject
	access   model.Access
	history  *model.History
	attempts int

	instance reconcile.Reconciler
	keys     map[kube.Ref]*key
	queue    []*key
	// watchers holds the keys that have touched each object or collection.
	watchers map[kube.Ref][]*key
	// heard is the number of steps whose changes have woken their keys.
	heard   int
	current *key
	result  reconcile.Result
	budget  Budget
}

// key is one object of the reconciler's kind, whether it exists or not.
type key struct {
	ref kube.Ref
	// from is the index of the first step of its last pass.
	from   int
	passes int
	// fruitless counts the passes in a row that asked for another and wrote nothing.
	fruitless int
	// timer is set if it will be run again after a pause, and err if that is since it failed.
	timer bool
	err   error
}

func newReconciler(declared *model.Subject, access model.Access, h *model.History, attempts int) *reconciler {
	r := &reconciler{declared: declared, access: access, history: h, attempts: attempts, keys: map[kube.Ref]*key{}, watchers: map[kube.Ref][]*key{}}
	r.budget.history = h
	r.wakeAll()
	return r
}

func (r *reconciler) wakeAll() {
	for _, ref := range r.history.KnownOfKind(r.declared.For) {
		r.wake(r.keyOf(ref))
	}
}

func (r *reconciler) keyOf(ref kube.Ref) *key {
	if r.keys[ref] == nil {
		r.keys[ref] = &key{ref: ref}
	}
	return r.keys[ref]
}

func (r *reconciler) wake(k *key) {
	if !slices.Contains(r.queue, k) {
		r.queue = append(r.queue, k)
	}
}

// hear wakes the keys that the latest changes would.
func (r *reconciler) hear() {
	for _, step := range r.history.Steps[r.heard:] {
		for _, change := range step.Changes {
			ref := change.Ref
			if kube.KindOf(ref) == r.declared.For {
				r.wake(r.keyOf(ref))
			}
			r.wakeOwner(ref, change.Before)
			r.wakeOwner(ref, change.After)
			for _, watched := range []kube.Ref{ref, {Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace}, {Group: ref.Group, Kind: ref.Kind}} {
				for _, k := range r.watchers[watched] {
					r.wake(k)
				}
			}
		}
	}
	r.heard = len(r.history.Steps)
}

func (r *reconciler) wakeOwner(ref kube.Ref, o *kube.Object) {
	if o == nil {
		return
	}
	for _, owner := range o.GetOwnerReferences() {
		for _, namespace := range []string{ref.Namespace, ""} {
			name := kube.Ref{Group: kube.GroupOf(owner.APIVersion), Kind: owner.Kind, Namespace: namespace, Name: owner.Name}
			if k := r.keys[r.history.Names.Known(name)]; k != nil && owner.Controller != nil && *owner.Controller {
				r.wake(k)
			}
		}
	}
}

func (r *reconciler) Due() []model.Gap {
	r.hear()
	var gaps []model.Gap
	for _, k := range r.queue {
		if k.passes < r.budget.Passes() {
			gaps = append(gaps, model.Gap{Verb: terms.Reconcile, Object: k.ref, Subject: r.declared.Name})
		}
	}
	return gaps
}

func (r *reconciler) Begin(gap model.Gap) func(context.Context) error {
	k := r.keys[gap.Object]
	r.queue = slices.DeleteFunc(r.queue, func(other *key) bool { return other == k })
	r.current, k.from = k, len(r.history.Steps)
	k.passes++
	name := r.history.Names.Real(k.ref)
	return func(ctx context.Context) (err error) {
		if r.instance == nil {
			r.instance = r.declared.Reconciler(r.access)
		}
		if r.instance == nil {
			panic("the scenario's Reconciler function returned nil")
		}
		// Without a logger here, controller-runtime warns that none was set.
		ctx = context.WithValue(logr.NewContext(ctx, logr.Discard()), reconcileIDKey(), uuid.NewUUID())
		r.result, err = r.instance.Reconcile(ctx, reconcile.Request{NamespacedName: types.NamespacedName{Namespace: name.Namespace, Name: name.Name}})
		return err
	}
}

func (r *reconciler) End(outcome Outcome) {
	k, wrote, misled := r.current, false, false
	for _, step := range r.history.Steps[k.from:] {
		if !step.BySubject() || step.Subject != r.declared.Name {
			continue
		}
		for _, ref := range append(step.Footprint().Writes, step.Object) {
			if !slices.Contains(r.watchers[ref], k) {
				r.watchers[ref] = append(r.watchers[ref], k)
			}
		}
		r.budget.Note(step)
		wrote, misled = wrote || len(step.Changes) > 0, misled || step.View != nil
	}
	// A controller ignores the result beside an error.
	again := outcome.failed() || outcome.Err == nil && r.result.Requeue && r.result.RequeueAfter == 0 //nolint:staticcheck // Deprecated, and still what many reconcilers return.
	k.timer, k.err = again || outcome.Err == nil && r.result.RequeueAfter > 0, nil
	if wrote || !again {
		k.fruitless = 0
	}
	if again {
		k.fruitless++
	}
	if outcome.failed() {
		k.err = outcome.Err
	}
	r.hear()
	// What a lagging cache hid is an event yet to come.
	if misled || again && k.fruitless < r.attempts {
		r.wake(k)
	}
	if outcome.Crashed {
		r.instance, r.queue = nil, nil
		r.wakeAll()
	}
}

func (r *reconciler) Note(*model.Step) {}

func (r *reconciler) Woken() bool { return true }

func (r *reconciler) Requeued() (refs []kube.Ref) {
	for ref, k := range r.keys {
		if k.timer && !slices.Contains(r.queue, k) && slices.ContainsFunc(r.history.Steps[k.from:], func(s *model.Step) bool { return len(s.Changes) > 0 || s.Fault != "" }) {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, kube.CompareRefs)
	return refs
}

func (r *reconciler) Requeue(refs []kube.Ref) {
	for _, ref := range refs {
		r.wake(r.keys[ref])
	}
}

func (r *reconciler) Timed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.keys)), func(k *key) bool { return k.timer })
}

func (r *reconciler) Expire(forget bool) {
	if forget {
		r.instance = nil
	}
	for _, ref := range kube.SortedRefs(r.keys) {
		if r.keys[ref].timer {
			r.wake(r.keys[ref])
		}
	}
}

func (r *reconciler) Again() {}

func (r *reconciler) Ending() (model.Ending, string) {
	for _, k := range r.queue {
		if k.passes >= r.budget.Passes() {
			return model.Unsettled, fmt.Sprintf("it was still writing after %d passes", k.passes)
		}
	}
	for _, ref := range kube.SortedRefs(r.keys) {
		if err := r.keys[ref].err; err != nil {
			return model.Failed, err.Error()
		}
	}
	return model.Finished, ""
}

// reconcileIDKey returns the key under which a controller puts a reconcile's ID.
// Its type is not exported, but the function that reads the ID has to ask for it.
var reconcileIDKey = sync.OnceValue(func() any {
	spy := &keySpy{Context: context.Background()}
	controller.ReconcileIDFromContext(spy)
	return spy.key
})

type keySpy struct {
	context.Context
	key any
}

func (s *keySpy) Value(key any) any {
	s.key = key
	return nil
}
