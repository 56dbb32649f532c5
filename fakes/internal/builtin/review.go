package builtin

import (
	"fmt"
	"io"
	"net/http"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"

	"github.com/racer/racer/fakes/internal/served"
)

// reviewHandler allows every access review, which is true of the fake. It refuses other reviews.
func reviewHandler(e endpoint) http.Handler {
	codecs := e.scope().Serializer
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodPost {
			served.NotAllowed(w, req)
			return
		}
		format, err := negotiation.NegotiateInputSerializer(req, false, codecs)
		if err != nil {
			served.Fail(w, req, err)
			return
		}
		body, err := io.ReadAll(io.LimitReader(req.Body, served.MaxBodyBytes))
		if err != nil {
			served.Fail(w, req, err)
			return
		}
		object, _, err := format.Serializer.Decode(body, &e.kind, nil)
		if err != nil {
			served.Fail(w, req, apierrors.NewBadRequest(err.Error()))
			return
		}
		allowed := authorizationv1.SubjectAccessReviewStatus{Allowed: true, Reason: "the fake allows everything"}
		switch review := object.(type) {
		case *authorizationv1.SubjectAccessReview:
			review.Status = allowed
		case *authorizationv1.SelfSubjectAccessReview:
			review.Status = allowed
		case *authorizationv1.LocalSubjectAccessReview:
			review.Status = allowed
		default:
			served.NotImplemented(w, req, fmt.Sprintf("The fake does not answer a %s.", e.kind.Kind))
			return
		}
		responsewriters.WriteObjectNegotiated(codecs, negotiation.DefaultEndpointRestrictions, e.hub, w, req, http.StatusCreated, object, false)
	})
}
