package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/reports"
)

// patience is how long code gets to return once its context has ended.
const patience = 2 * time.Second

// panicked is a panic in code of the scenario's.
type panicked struct{ value, stack string }

func (p *panicked) Error() string { return "panic: " + p.value + "\n" + p.stack }

var errTimedOut = errors.New("timed out")

// isBreakdown tells code that broke from code that returned an error.
func isBreakdown(err error) bool {
	return Panicked(err) || errors.Is(err, errTimedOut)
}

// Shielded calls code of the scenario's and returns a panic as an error.
func Shielded(code func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicked{value: fmt.Sprint(value), stack: ownFrames(debug.Stack())}
		}
	}()
	return code()
}

// Panicked reports whether the error stands for a panic.
func Panicked(err error) bool {
	var p *panicked
	return errors.As(err, &p)
}

// ownFrames keeps the frames between the panic and racer.
func ownFrames(stack []byte) string {
	text := string(stack)
	if _, after, ok := strings.Cut(text, "\npanic("); ok {
		if lines := strings.SplitN(after, "\n", 3); len(lines) == 3 {
			text = lines[2]
		}
	}
	text, _, _ = strings.Cut(text, "github.com/racer/racer/internal/runner.")
	return strings.TrimSpace(text)
}

// call runs the action on a goroutine of its own, which is abandoned if it outstays its context.
func call(ctx context.Context, action Action) (returned bool, err error) {
	done := make(chan error, 1)
	go func() {
		err := error(&panicked{value: "its goroutine was ended, as by t.Fatal or runtime.Goexit"})
		defer func() { done <- err }()
		growStack(0)
		err = Shielded(func() error { return action(ctx) })
	}()
	select {
	case err := <-done:
		return true, err
	case <-ctx.Done():
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case err := <-done:
		return true, err
	case <-timer.C:
		return false, context.Cause(ctx)
	}
}

// growStack grows a new goroutine's stack in one step, while there is little to
// copy. A call runs through client, gate and server on it, and would double it several times.
//
//go:noinline
func growStack(i int) byte {
	var frame [40 << 10]byte
	frame[i]++
	return frame[len(frame)-1-i]
}

// callWithin calls a hook or a move within the scenario's time limit.
func (w *Worker) callWithin(ctx context.Context, action Action) error {
	ctx, cancel := context.WithTimeoutCause(ctx, w.spec.Timeout, errTimedOut)
	defer cancel()
	_, err := call(ctx, action)
	if errors.Is(context.Cause(ctx), errTimedOut) {
		return fmt.Errorf("%w after %s", errTimedOut, w.spec.Timeout)
	}
	return err
}

// subjectTurn runs the subject to its end: with retries, or until it settles.
func (x *execution) subjectTurn() {
	x.calls.Store(0)
	x.cache.restart()
	if x.worker.actors.Reconciler != nil {
		x.settle()
		return
	}
	for failures := 1; x.going(); failures++ {
		attempt, _ := x.attempt(x.worker.actors.Subject)
		x.betweenAttempts()
		if !attempt.Failed {
			return
		}
		if failures >= x.allowedFailures() {
			x.end(history.Failed, attempt.Err.Error())
			return
		}
	}
}

// allowedFailures grows with the schedule, since each event may cost correct code an attempt.
func (x *execution) allowedFailures() int {
	return x.worker.spec.Attempts + max(0, len(x.Schedule)-1)
}

func (x *execution) going() bool {
	return x.failure == nil && x.ctx.Err() == nil && x.Ending <= history.Failed
}

func (x *execution) end(ending history.Ending, detail string) {
	if ending > x.Ending {
		x.Ending, x.Detail = ending, detail
	}
}

// attempt runs the subject once and records how that went.
func (x *execution) attempt(subject Action) (attempt history.Attempt, crashed bool) {
	w := x.worker
	ctx, stop := context.WithCancelCause(x.ctx)
	x.stop.Store(&stop)
	timer := time.AfterFunc(w.spec.Timeout, func() { stop(errTimedOut) })
	returned, err := call(w.BeginAttempt(ctx), subject)
	timer.Stop()
	cause := context.Cause(ctx)
	stop(nil)
	output, ended := w.EndAttempt(patience + w.spec.Timeout)
	if !ended {
		x.failure = errors.New("the API server does not answer")
		return history.Attempt{}, false
	}
	switch {
	case errors.Is(cause, errTimedOut), !returned:
		x.end(history.Hung, fmt.Sprintf("the subject did not return within %s; %s", w.spec.Timeout, x.lastCall()))
	case errors.Is(cause, errLooped):
		x.end(history.Looped, fmt.Sprintf("the subject made more than %d calls and seems to loop; %s", w.spec.MaxCalls, x.lastCall()))
	case errors.Is(cause, errCrashed):
		err, crashed = errCrashed, true
		x.cache.restart()
	case Panicked(err):
		x.end(history.Panicked, "the subject panicked: "+strings.TrimPrefix(err.Error(), "panic: "))
	}
	attempt = history.Attempt{Err: err, Output: output, Failed: err != nil && !errors.Is(err, reconcile.TerminalError(nil))}
	w.Finish(attempt)
	clear(x.polls.repeats)
	return attempt, crashed
}

func (x *execution) lastCall() string {
	step := x.Last(func(s *history.Step) bool { return s.Actor == reports.Subject })
	if step == nil {
		return "it made no call"
	}
	text := fmt.Sprintf("its last call was %s %s", step.Verb, step.Object)
	if source := step.Stack.Source(); source != nil {
		text += " at " + source.String()
	}
	return text
}

// betweenAttempts lets the rest of the cluster act. It reports whether a cache had been behind.
func (x *execution) betweenAttempts() (wasBehind bool) {
	if !x.going() {
		return false
	}
	x.collect(0)
	if hook := x.worker.actors.Cluster; hook != nil {
		// The rival may have removed what the hook looks for.
		if err := x.worker.callWithin(x.ctx, hook); err != nil && !apierrors.IsNotFound(err) {
			x.failure = fmt.Errorf("the Cluster hook: %w", err)
		}
		x.collect(0)
	}
	return x.cache.catchUp()
}
