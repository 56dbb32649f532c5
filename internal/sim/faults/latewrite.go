package faults

import (
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// lateWrite times out, and lands after that many further writes of the subject or, with 0, once it is quiet.
func lateWrite(after int) Fault {
	return Fault{
		Move:   model.Move{Kind: terms.MoveLateWrite, Count: after},
		Hits:   func(_ *model.History, opening model.Opening) bool { return len(opening.Step.Changes) > 0 },
		Answer: timeout.Answer,
	}
}
