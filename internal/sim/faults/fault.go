package faults

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// Fault is one way in which a call fails.
type Fault struct {
	// Move is how a schedule names it. Its kind says what becomes of the call, and its variant tells it from the others of that kind.
	Move model.Move
	// Hits reports whether it can happen to the call after that gap.
	Hits func(*model.History, model.Opening) bool
	// Answer is what the caller gets.
	Answer func(*model.Call) (kube.Reply, error)
}

var all = []Fault{
	lostReply, lostReplyAsServerError, lostReplyAsBrokenConnection, lostReplyAsDeadline,
	serverError, refusedConnection, deniedByAdmission, failedWebhook, expiredToken,
	throttle, retryAfter, timeout,
	crash,
	lateWrite(0), lateWrite(1),
}

// Named returns the fault that a move names, or nil.
func Named(move model.Move) *Fault {
	if i := slices.IndexFunc(all, func(f Fault) bool { return f.Move.Kind == move.Kind && f.Move.Variant == move.Variant }); i >= 0 {
		return &all[i]
	}
	return nil
}

func failures(scenario *model.Scenario, run *model.History, opening model.Opening) (found []model.Move) {
	step := opening.Step
	// An informer mends its own list and watch.
	if !scenario.Faults || step == nil || !step.BySubject() || run.Woken && step.External && !step.Writes() && step.Object.Name == "" {
		return nil
	}
	possible := all
	if kube.IsOutside(step.Object) {
		// The kinds of error of the API server mean nothing there.
		possible = []Fault{lostReply, serverError, crash}
	}
	for _, fault := range possible {
		if fault.Hits(run, opening) {
			found = append(found, fault.Move)
		}
	}
	return found
}

func anyWrite(_ *model.History, opening model.Opening) bool { return opening.Step.Writes() }

// anyRequest leaves out the reads that a cache answers.
func anyRequest(_ *model.History, opening model.Opening) bool { return !opening.Step.Local }

// status answers with an error of the server's.
func status(err *apierrors.StatusError) func(*model.Call) (kube.Reply, error) {
	return func(*model.Call) (kube.Reply, error) { return kube.ErrorReply(err), nil }
}

// noReply answers with an error of the transport's.
func noReply(err error) func(*model.Call) (kube.Reply, error) {
	return func(*model.Call) (kube.Reply, error) { return kube.Reply{}, err }
}
