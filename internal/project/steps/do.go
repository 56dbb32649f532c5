package steps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Do makes one of the steps that the world's input lists.
func Do(ctx context.Context, access model.Access, n int) error {
	var all []Step
	if err := json.Unmarshal(access.Input(), &all); err != nil {
		return fmt.Errorf("reading the steps: %w", err)
	}
	if n >= len(all) {
		return errors.New("there is no such step")
	}
	clients, err := access.Clients(rest.ImpersonationConfig{})
	if err != nil {
		return err
	}
	switch step := all[n]; {
	case step.Patch != nil:
		return step.Patch.do(ctx, clients.Live)
	case step.Evict != nil:
		return evict(ctx, clients.Live, *step.Evict)
	case step.Delete != nil:
		return remove(ctx, clients.Live, step.Delete)
	default:
		objects := make([]*kube.Object, len(step.Create))
		for i, raw := range step.Create {
			objects[i] = &kube.Object{}
			if err := objects[i].UnmarshalJSON(raw); err != nil {
				return err
			}
		}
		return afterCreate(Create(ctx, access, objects), n)
	}
}

// afterCreate leaves the refusal of a later step to the record, as for a patch. Without the first there is nothing to race.
func afterCreate(err error, n int) error {
	switch {
	case !isRefusal(err):
		return err
	case n > 0:
		return nil
	}
	return fmt.Errorf("%w. If it needs an object that is not there, add that to given in racer.yaml", err)
}

func isRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

// Create stores objects as a user would, then their status. Owner references are linked by name.
func Create(ctx context.Context, access model.Access, objects []*kube.Object) error {
	clients, err := access.Clients(rest.ImpersonationConfig{})
	if err != nil {
		return err
	}
	for _, given := range objects {
		if err := create(ctx, clients.Live, given); err != nil {
			return fmt.Errorf("%s: %w", kube.RefOf(given), err)
		}
	}
	return nil
}

func create(ctx context.Context, c client.Client, given *kube.Object) error {
	o := given.DeepCopy()
	if namespaced, err := c.IsObjectNamespaced(o); err == nil && namespaced && o.GetNamespace() == "" {
		o.SetNamespace(metav1.NamespaceDefault)
	}
	owners := o.GetOwnerReferences()
	for i, named := range owners {
		owner := &kube.Object{}
		owner.SetGroupVersionKind(schema.FromAPIVersionAndKind(named.APIVersion, named.Kind))
		if c.Get(ctx, client.ObjectKey{Namespace: o.GetNamespace(), Name: named.Name}, owner) == nil {
			owners[i].UID = owner.GetUID()
		}
	}
	o.SetOwnerReferences(owners)
	if err := c.Create(ctx, o); err != nil {
		return err
	}
	if status, _ := given.Object["status"].(map[string]any); len(status) > 0 {
		o.Object["status"] = status
		// A kind without that subresource has it already.
		return client.IgnoreNotFound(c.Status().Update(ctx, o))
	}
	return nil
}

// do leaves a refusal to the record: the search says that there was nothing to race. The object may be gone too, as after its time to live.
func (p *Patch) do(ctx context.Context, c client.Client) error {
	patch := client.RawPatch(types.MergePatchType, p.Merge)
	err := c.Patch(ctx, named(p.Object, p.Version), patch)
	var parts struct {
		Status json.RawMessage `json:"status"`
	}
	// The server drops a status from any other write. A kind with no such subresource has just taken it, and answers NotFound.
	if err == nil && json.Unmarshal(p.Merge, &parts) == nil && parts.Status != nil {
		err = c.Status().Patch(ctx, named(p.Object, p.Version), client.RawPatch(types.MergePatchType, kube.JSON(parts)))
	}
	if isRefusal(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

func remove(ctx context.Context, c client.Client, refs []terms.Ref) error {
	for _, ref := range refs {
		mapping, err := c.RESTMapper().RESTMapping(schema.GroupKind{Group: ref.Group, Kind: ref.Kind})
		if err == nil {
			err = c.Delete(ctx, named(ref, mapping.GroupVersionKind.Version), client.PropagationPolicy(metav1.DeletePropagationBackground))
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
	}
	return nil
}

func evict(ctx context.Context, c client.Client, owner terms.Ref) error {
	var pods corev1.PodList
	if err := c.List(ctx, &pods, client.InNamespace(owner.Namespace)); err != nil {
		return err
	}
	for i := range pods.Items {
		if by := metav1.GetControllerOf(&pods.Items[i]); by != nil && by.Kind == owner.Kind && by.Name == owner.Name {
			return c.Delete(ctx, &pods.Items[i])
		}
	}
	return nil
}

func named(ref terms.Ref, version string) *kube.Object {
	o := &kube.Object{}
	o.SetGroupVersionKind(schema.GroupVersionKind{Group: ref.Group, Version: version, Kind: ref.Kind})
	o.SetNamespace(ref.Namespace)
	o.SetName(ref.Name)
	return o
}
