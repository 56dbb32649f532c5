// Package admit runs the stored admission webhooks and validating admission
// policies, with the plugins of k8s.io/apiserver. Those expect informers; here
// they are given what is in the store at the time of each request.
package admit

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
)

// Chain is the admission of one server.
type Chain struct {
	// Transport gets every call of a webhook.
	Transport http.RoundTripper
	// Params returns all objects of a kind, for a policy, and whether the kind is namespaced.
	Params func(schema.GroupVersionKind) (objects []unstructured.Unstructured, namespaced bool, err error)
}

// Handles implements admission.Interface.
func (*Chain) Handles(admission.Operation) bool { return true }

// Admit calls the mutating webhooks, and again those that ask for it.
func (c *Chain) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	hooks := mutatingHooksFor(ctx, a)
	if hooks == nil {
		return nil
	}
	err := c.mutate(ctx, a, o, hooks)
	if again := a.GetReinvocationContext(); err == nil && again.ShouldReinvoke() {
		again.SetIsReinvoke()
		return c.mutate(ctx, a, o, hooks)
	}
	return err
}

// Validate enforces the policies, and then calls the validating webhooks.
func (c *Chain) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if err := c.enforcePolicies(ctx, a, o); err != nil {
		return err
	}
	// A real server calls them all at once, so a refusal spares none.
	var refusal error
	for _, hook := range validatingHooksFor(ctx, a) {
		if err := c.validate(ctx, a, o, hook); refusal == nil {
			refusal = err
		}
	}
	return refusal
}
