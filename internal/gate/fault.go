package gate

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// faultReply is what the subject gets for a call that a fault hit. It has no
// Retry-After header, or client-go would sleep and hide the fault.
func faultReply(fault reports.MoveKind) kube.Reply {
	switch fault {
	case reports.MoveServerError:
		return kube.ErrorReply(apierrors.NewInternalError(errors.New("injected by racer")))
	case reports.MoveThrottle:
		return kube.ErrorReply(apierrors.NewTooManyRequests("too many requests (injected by racer)", 0))
	case reports.MoveCrash:
		return kube.Reply{}
	}
	// A timeout and a lost reply look alike: the subject cannot know whether the write was stored.
	return kube.ErrorReply(apierrors.NewTimeoutError("the request did not complete in time (injected by racer)", 0))
}
