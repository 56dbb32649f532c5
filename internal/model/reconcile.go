package model

import (
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Reconcile is one call of a manager's reconciler that has returned.
type Reconcile struct {
	ReconcileKey
	// Attempt numbers the life of the manager. Thread is that of its calls, or 0 if it made none.
	Attempt, Thread int
	Result          reconcile.Result
	Err             error
}

// ReconcileKey is one entry of one controller's queue.
type ReconcileKey struct{ Controller, Request string }

// LongestTimer is how long a run lets virtual time pass for a timer of the subject's.
const LongestTimer = 25 * time.Hour

// Requeues returns the longest RequeueAfter that a manager's keys are left with.
func (h *History) Requeues(attempt int) (longest time.Duration) {
	seen := map[ReconcileKey]bool{}
	for _, r := range slices.Backward(h.Reconciles) {
		if r.Attempt == attempt && !seen[r.ReconcileKey] {
			seen[r.ReconcileKey], longest = true, max(longest, r.Result.RequeueAfter)
		}
	}
	return longest
}

// Retried reports whether a controller runs a reconcile again after this error.
func Retried(err error) bool { return err != nil && !errors.Is(err, reconcile.TerminalError(nil)) }

// ReconcileOf returns the reconcile that made the call, or nil.
func (h *History) ReconcileOf(step *Step) *Reconcile {
	if i := slices.IndexFunc(h.Reconciles, func(r Reconcile) bool { return r.Thread == step.Thread }); i >= 0 && step.Thread > 0 {
		return &h.Reconciles[i]
	}
	return nil
}

// StillFailing returns the error of the first key whose last reconcile in that attempt failed, or nil.
func (h *History) StillFailing(attempt int) error {
	last := map[ReconcileKey]error{}
	for _, r := range h.Reconciles {
		if r.Attempt == attempt {
			last[r.ReconcileKey] = r.Err
		}
	}
	if i := slices.IndexFunc(h.Reconciles, func(r Reconcile) bool { return Retried(last[r.ReconcileKey]) }); i >= 0 {
		return last[h.Reconciles[i].ReconcileKey]
	}
	return nil
}

// TriesAgain reports whether the attempt or the reconcile that made the call has asked to be run again.
func (h *History) TriesAgain(step *Step) bool {
	if r := h.ReconcileOf(step); r != nil {
		return Retried(r.Err) || r.Err == nil && !r.Result.IsZero()
	}
	return !step.Resident && Retried(h.Attempts[step.Attempt-1].Err)
}
