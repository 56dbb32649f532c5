package steps

import (
	"context"
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type failingClient struct {
	client.Client
	err error
}

func (c failingClient) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return c.err
}

func TestAPatchThatCannotBeMadeEndsNoLifeCycle(t *testing.T) {
	for answer, fails := range map[error]bool{
		apierrors.NewNotFound(schema.GroupResource{}, "web"): false,
		apierrors.NewBadRequest("denied"):                    false,
		apierrors.NewInternalError(errors.New("broken")):     true,
	} {
		if err := new(Patch).do(t.Context(), failingClient{err: answer}); (err != nil) != fails {
			t.Errorf("after %q: got %v", answer, err)
		}
	}
}
