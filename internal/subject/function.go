package subject

import (
	"context"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// function is run until it succeeds, or has used up its attempts.
type function struct {
	code               model.Code
	access             model.Access
	attempts, failures int
	due                bool
	gaveUp             error
}

func (f *function) Due() []model.Gap {
	if !f.due {
		return nil
	}
	return []model.Gap{{}}
}

func (f *function) Begin(model.Gap) func(context.Context) error {
	f.due = false
	return func(ctx context.Context) error { return f.code(ctx, f.access) }
}

func (f *function) End(outcome Outcome) {
	if !outcome.failed() {
		return
	}
	f.failures++
	f.due = f.failures < f.attempts
	if !f.due {
		f.gaveUp = outcome.Err
	}
}

func (f *function) Woken() bool { return false }

func (f *function) Requeued() []kube.Ref { return nil }

func (f *function) Requeue([]kube.Ref) {}

func (f *function) Timed() bool { return false }

func (f *function) Expire(bool) {}

func (f *function) Again() { f.due, f.failures = true, 0 }

func (f *function) Ending() (model.Ending, string) {
	if f.gaveUp != nil {
		return model.Failed, f.gaveUp.Error()
	}
	return model.Finished, ""
}
