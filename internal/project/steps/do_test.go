package steps

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/fakes"
	"github.com/racer/racer/internal/terms"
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

func TestAPatchWritesTheStatusThatItNames(t *testing.T) {
	server, err := fakes.New()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	c, err := client.New(server.Config(), client.Options{})
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "one"}}
	patch := &Patch{Object: terms.Ref{Kind: "Node", Name: "one"}, Version: "v1", Merge: []byte(`{"spec":{"unschedulable":true},"status":{"phase":"Running"}}`)}
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(c.Create(t.Context(), node), patch.do(t.Context(), c), c.Get(t.Context(), client.ObjectKeyFromObject(node), node)); err != nil {
		t.Fatal(err)
	}
	if !node.Spec.Unschedulable || node.Status.Phase != corev1.NodeRunning {
		t.Errorf("got %+v and %+v", node.Spec, node.Status)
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
