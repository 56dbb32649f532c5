package faults

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// retryAfter is the 429 of a busy server. client-go sleeps for a second and sends the call again, so its caller sees only a slow call.
// That can matter only beside timers and other workers, or to another client, and it is tried once for each line that writes.
var retryAfter = Fault{
	Move: model.Move{Kind: terms.MoveThrottle, Variant: model.RetryAfter},
	Hits: func(run *model.History, opening model.Opening) bool {
		step := opening.Step
		sameLine := func(s *model.Step) bool {
			return s.Index < step.Index && s.BySubject() && s.Writes() && s.Site() == step.Site()
		}
		return step.Writes() && (step.Resident || step.External) && !slices.ContainsFunc(run.Raced(), sameLine)
	},
	Answer: func(*model.Call) (kube.Reply, error) {
		reply := kube.ErrorReply(apierrors.NewTooManyRequests("too many requests (injected by racer)", 1))
		reply.Header.Set("Retry-After", "1")
		return reply, nil
	},
}
