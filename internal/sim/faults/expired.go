package faults

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// expiredToken is what a further page gets once etcd has compacted the version of the first.
var expiredToken = Fault{
	Move: model.Move{Kind: terms.MoveServerError, Variant: "expired continue token"},
	Hits: func(_ *model.History, opening model.Opening) bool {
		return opening.Step.Continues && !opening.Step.Local
	},
	Answer: func(call *model.Call) (kube.Reply, error) {
		expired := apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result (injected by racer)")
		// A real server offers a token for the rest of the list too.
		expired.ErrStatus.Continue = call.Token
		return kube.ErrorReply(expired), nil
	},
}
