package faults

import (
	"slices"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

var crash = Fault{
	Move: model.Move{Kind: terms.MoveCrash},
	// A crash before a read of a cache is one before the next call, or one after which nothing was left to do.
	Hits: func(run *model.History, opening model.Opening) bool {
		wrote := func(step *model.Step) bool { return step.BySubject() && len(step.Changes) > 0 }
		return !opening.Step.Local || opening.Fresh && slices.ContainsFunc(run.Steps[:opening.Step.Index], wrote)
	},
	Answer: noReply(gate.ErrAttemptOver),
}
