package steps

import (
	"context"
	"errors"
	"strings"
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

func TestOnlyTheFirstCreateMustNotBeRefused(t *testing.T) {
	denied := apierrors.NewBadRequest("denied")
	if err := afterCreate(denied, 0); !errors.Is(err, denied) || !strings.Contains(err.Error(), "given in racer.yaml") {
		t.Errorf("the first: got %v", err)
	}
	if err := afterCreate(denied, 3); err != nil {
		t.Errorf("a later one: got %v", err)
	}
	if afterCreate(errors.New("broken"), 3) == nil {
		t.Error("an error that is no refusal is dropped")
	}
}
