package faults

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/internal/model"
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
