package gate

import (
	"context"
	"errors"
	"net"
	"os"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// ErrBrokenConnection is what a caller gets when its connection breaks before the reply.
var ErrBrokenConnection error = &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}

// faultReply is what the subject gets for a call that a fault hit. It has no
// Retry-After header, or client-go would sleep and hide the fault.
func faultReply(fault model.Move) (kube.Reply, error) {
	switch {
	case fault.Kind == reports.MoveServerError, fault.Variant == model.AsServerError:
		return kube.ErrorReply(apierrors.NewInternalError(errors.New("injected by racer"))), nil
	case fault.Kind == reports.MoveThrottle:
		return kube.ErrorReply(apierrors.NewTooManyRequests("too many requests (injected by racer)", 0)), nil
	case fault.Kind == reports.MoveCrash:
		return kube.Reply{}, ErrAttemptOver
	case fault.Variant == model.AsBrokenConnection:
		return kube.Reply{}, ErrBrokenConnection
	case fault.Variant == model.AsDeadline:
		return kube.Reply{}, context.DeadlineExceeded
	}
	// A timeout, a lost reply and a late write look alike: the subject cannot know whether the write was stored.
	return kube.ErrorReply(apierrors.NewTimeoutError("the request did not complete in time (injected by racer)", 0)), nil
}
