package faults

import (
	"context"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// A lost reply looks like a call that failed: the subject cannot know whether the write was stored.
var (
	lostReply = Fault{Move: model.Move{Kind: terms.MoveLostReply}, Hits: anyWrite, Answer: timeout.Answer}

	lostReplyAsServerError = Fault{Move: model.Move{Kind: terms.MoveLostReply, Variant: "500"}, Hits: anyWrite, Answer: serverError.Answer}

	lostReplyAsBrokenConnection = Fault{
		Move: model.Move{Kind: terms.MoveLostReply, Variant: "broken connection"}, Hits: anyWrite, Answer: noReply(gate.ErrBrokenConnection),
	}
	lostReplyAsDeadline = Fault{
		Move: model.Move{Kind: terms.MoveLostReply, Variant: "client deadline"},
		// Another process keeps its own deadlines.
		Hits: func(_ *model.History, opening model.Opening) bool {
			return opening.Step.Writes() && !opening.Step.External
		},
		Answer: noReply(context.DeadlineExceeded),
	}
)
