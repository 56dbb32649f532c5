package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/moves"
	"github.com/racer/racer/reports"
)

// A reconciler gets basePasses, and two more for each object that it writes, up to maxPasses.
const (
	basePasses = 30
	maxPasses  = 500
)

// settle runs a reconciler until a pass writes nothing and nothing would wake it.
func (x *execution) settle() {
	var (
		reconciler      reconcile.Reconciler
		failures, idles int
		settledOnce     bool
		written         = map[kube.Ref]bool{}
	)
	for passes := 1; x.going(); passes++ {
		var asked requeue
		from, requests := len(x.Steps), x.requests()
		attempt, crashed := x.attempt(func(ctx context.Context) error {
			if reconciler == nil {
				if reconciler = x.worker.actors.Reconciler(); reconciler == nil {
					panic("the scenario's Reconciler function returned nil")
				}
			}
			return asked.pass(ctx, reconciler, requests)
		})
		if !x.going() {
			return
		}
		if crashed {
			reconciler = nil
		}
		wrote := x.noteWrites(from, written)
		woken := x.betweenAttempts() || x.wakes(from)
		if wrote || woken {
			idles = 0
		}
		if wrote || !attempt.Failed {
			failures = 0
		}
		switch {
		case passes >= min(basePasses+2*len(written), maxPasses) && (wrote || woken):
			x.end(history.Unsettled, fmt.Sprintf("it was still writing after %d passes", passes))
			return
		case attempt.Failed:
			if failures++; failures < x.allowedFailures() || woken {
				continue
			}
			x.end(history.Failed, attempt.Err.Error())
			return
		case wrote, woken, asked.later && x.faultedSince(from):
			continue
		case asked.now:
			if idles++; idles < x.allowedFailures() {
				continue
			}
		}
		if settledOnce {
			return
		}
		settledOnce = true
		if !x.playSettledGap() {
			return
		}
	}
}

// playSettledGap plays the events due after the reconciler has settled, and reports whether they wake it.
func (x *execution) playSettledGap() bool {
	from := len(x.Steps)
	x.playEvents(&history.Call{}, &gate.Direction{})
	x.Openings = append(x.Openings, moves.Opening{Index: len(x.Steps)})
	if len(x.Steps) == from {
		return false
	}
	return x.wakes(from) || x.betweenAttempts() || x.wakes(from)
}

// requeue gathers what the reconciles of one pass asked for.
type requeue struct{ now, later bool }

func (r *requeue) pass(ctx context.Context, reconciler reconcile.Reconciler, requests []reconcile.Request) error {
	// Without a logger here, controller-runtime warns that none was set.
	ctx = logr.NewContext(ctx, logr.Discard())
	var retriable, terminal []error
	for _, request := range requests {
		result, err := reconciler.Reconcile(ctx, request)
		r.now = r.now || result.Requeue //nolint:staticcheck // Deprecated, and still what many reconcilers return.
		r.later = r.later || result.RequeueAfter > 0
		if errors.Is(err, reconcile.TerminalError(nil)) {
			terminal = append(terminal, err)
		} else if err != nil {
			retriable = append(retriable, err)
		}
	}
	if len(retriable) > 0 {
		return errors.Join(retriable...)
	}
	return errors.Join(terminal...)
}

// requests names every object of the reconciler's kind that the run has known.
func (x *execution) requests() []reconcile.Request {
	refs := slices.Clone(x.world.roots)
	for _, ref := range x.Changed() {
		if kube.KindOf(ref) == x.worker.spec.For && x.Start.Objects[ref] == nil {
			refs = append(refs, ref)
		}
	}
	requests := make([]reconcile.Request, len(refs))
	for i, ref := range refs {
		name := x.Names.Real(ref)
		requests[i].NamespacedName = types.NamespacedName{Namespace: name.Namespace, Name: name.Name}
	}
	return requests
}

// noteWrites reports whether the subject changed anything from that step on.
func (x *execution) noteWrites(from int, written map[kube.Ref]bool) (wrote bool) {
	for _, step := range x.Steps[from:] {
		for _, change := range step.Changes {
			if step.Actor == reports.Subject {
				// By family, or a reconciler that makes an object in every pass would earn two more with each.
				family, _ := history.Family(change.Ref)
				written[family], wrote = true, true
			}
		}
	}
	return wrote
}

// wakes reports whether someone else changed an object that the reconciler is assumed to watch.
func (x *execution) wakes(from int) bool {
	return x.changedSince(from, func(step *history.Step, change *history.Change) bool {
		touches := func(s *history.Step) bool { return s.Actor == reports.Subject && s.Touches(change.Ref) }
		return step.Actor != reports.Subject && (kube.KindOf(change.Ref) == x.worker.spec.For || slices.ContainsFunc(x.Steps, touches))
	})
}

// faultedSince reports whether a fault or a lagging cache may be why the reconciler asked to be run later.
func (x *execution) faultedSince(from int) bool {
	return slices.ContainsFunc(x.Steps[from:], func(s *history.Step) bool { return s.Fault != "" || s.View != nil })
}
