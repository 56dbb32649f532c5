package faults

import (
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Admission can refuse a write that it takes a moment later: a quota is full, or another's webhook is restarting.
var (
	deniedByAdmission = Fault{
		Move: model.Move{Kind: terms.MoveServerError, Variant: "403 from admission"}, Hits: admitted,
		Answer: func(call *model.Call) (kube.Reply, error) {
			resource, _, _ := strings.Cut(call.Needs.Resource, "/")
			denial := errors.New(`admission webhook "racer.example" denied the request: not now (injected by racer)`)
			return kube.ErrorReply(apierrors.NewForbidden(schema.GroupResource{Group: call.Needs.Group, Resource: resource}, call.Needs.Name, denial)), nil
		},
	}
	failedWebhook = Fault{
		Move: model.Move{Kind: terms.MoveServerError, Variant: "500 from admission"}, Hits: admitted,
		Answer: status(apierrors.NewInternalError(errors.New(`failed calling webhook "racer.example": failed to call webhook: connection refused (injected by racer)`))),
	}
)

// admitted leaves out subresources, which hardly any admission looks at, and deletes, whose denial is meant to last.
func admitted(_ *model.History, opening model.Opening) bool {
	return opening.Step.Writes() && !opening.Step.Deletes() && opening.Step.Subresource == ""
}
