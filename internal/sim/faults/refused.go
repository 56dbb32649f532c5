package faults

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// These have no Retry-After header, or client-go would sleep and hide the fault.
var (
	serverError = Fault{
		Move: model.Move{Kind: terms.MoveServerError}, Hits: anyRequest,
		Answer: status(apierrors.NewInternalError(errors.New("injected by racer"))),
	}
	throttle = Fault{
		Move: model.Move{Kind: terms.MoveThrottle}, Hits: anyRequest,
		Answer: status(apierrors.NewTooManyRequests("too many requests (injected by racer)", 0)),
	}
	timeout = Fault{
		Move: model.Move{Kind: terms.MoveTimeout}, Hits: anyRequest,
		Answer: status(apierrors.NewTimeoutError("the request did not complete in time (injected by racer)", 0)),
	}
)

// refusedConnection is the one refusal that is no Status. Another process has its connection by the time that racer sees the call.
var refusedConnection = Fault{
	Move: model.Move{Kind: terms.MoveServerError, Variant: "connection refused"},
	Hits: func(_ *model.History, opening model.Opening) bool {
		return !opening.Step.Local && !opening.Step.External
	},
	Answer: noReply(gate.ErrRefusedConnection),
}
