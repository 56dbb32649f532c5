package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// GivenError says that a given object cannot be stored.
type GivenError struct {
	Ref kube.Ref
	Err error
}

func (e *GivenError) Error() string { return fmt.Sprintf("given %s: %v", e.Ref, e.Err) }
func (e *GivenError) Unwrap() error { return e.Err }

// Scoped returns the objects, each in the default namespace if it needs one and
// in none if its kind has none. It refuses nameless and duplicate objects.
func (c *Cluster) Scoped(ctx context.Context, given []*kube.Object) ([]*kube.Object, error) {
	if err := c.clear(ctx); err != nil {
		return nil, err
	}
	scoped := slices.Clone(given)
	seen := make(map[kube.Ref]bool, len(given))
	for i, o := range given {
		ref := kube.RefOf(o)
		if kube.IsOutside(ref) {
			continue
		}
		resource, err := c.API.Catalog.ByKind(kube.KindOf(ref))
		if err != nil {
			return nil, &GivenError{ref, err}
		}
		if resource.Namespaced == (ref.Namespace == "") {
			if ref.Namespace = ""; resource.Namespaced {
				ref.Namespace = metav1.NamespaceDefault
			}
			scoped[i] = o.DeepCopy()
			scoped[i].SetNamespace(ref.Namespace)
		}
		switch {
		case ref.Name == "":
			return nil, &GivenError{ref, errors.New("it has no name")}
		case seen[ref]:
			return nil, &GivenError{ref, errors.New("it is given twice")}
		case kube.Terminating(o) && len(o.GetFinalizers()) == 0 && kube.KindOf(ref) != kube.NamespaceKind:
			return nil, &GivenError{ref, errors.New("it has a deletionTimestamp and no finalizer to hold it")}
		}
		seen[ref] = true
	}
	return scoped, nil
}

// Seed stores the scoped objects in the empty cluster, and returns them as
// stored. The UIDs in them stand for the ones that the server assigns.
func (c *Cluster) Seed(ctx context.Context, given []*kube.Object) (map[kube.Ref]*kube.Object, Snapshot, error) {
	if err := c.clear(ctx); err != nil {
		return nil, Snapshot{}, err
	}
	s := seeder{
		cluster: c, given: map[kube.Ref]*kube.Object{}, byUID: map[types.UID]kube.Ref{},
		assigned: map[kube.Ref]types.UID{}, begun: map[kube.Ref]bool{},
	}
	var plain, gatekeepers []kube.Ref
	stored := make(map[kube.Ref]*kube.Object, len(given))
	for _, o := range given {
		ref := kube.RefOf(o)
		if kube.IsOutside(ref) {
			stored[ref] = o
			continue
		}
		if s.given[ref] = o; o.GetUID() != "" {
			s.byUID[o.GetUID()] = ref
		}
		// Policies come last, or they would judge the seeding.
		if ref.Group == "admissionregistration.k8s.io" {
			gatekeepers = append(gatekeepers, ref)
		} else {
			plain = append(plain, ref)
		}
	}
	for _, refs := range [][]kube.Ref{plain, gatekeepers} {
		for _, phase := range []func(context.Context, kube.Ref) error{s.create, s.relink, s.complete, s.terminate} {
			for _, ref := range refs {
				if err := phase(ctx, ref); err != nil {
					return nil, Snapshot{}, blame(ref, err)
				}
			}
		}
	}
	for ref := range s.given {
		o, err := c.Get(ctx, ref)
		if err != nil {
			return nil, Snapshot{}, err
		}
		if o != nil {
			stored[ref] = o
		}
	}
	snapshot, err := c.Snapshot(ctx)
	return stored, snapshot, err
}

// blame names the object that the server refused. Other errors are the backend's.
func blame(ref kube.Ref, err error) error {
	var (
		refusal apierrors.APIStatus
		blamed  *GivenError
	)
	if !errors.As(err, &blamed) && errors.As(err, &refusal) {
		return &GivenError{ref, err}
	}
	return err
}

type seeder struct {
	cluster  *Cluster
	given    map[kube.Ref]*kube.Object
	byUID    map[types.UID]kube.Ref
	assigned map[kube.Ref]types.UID
	begun    map[kube.Ref]bool
	// unlinked objects name a UID that had not been assigned when they were made.
	unlinked []kube.Ref
}

func (s *seeder) create(ctx context.Context, ref kube.Ref) error {
	if s.begun[ref] {
		return nil
	}
	s.begun[ref] = true
	if s.given[ref] == nil {
		return s.createNamespace(ctx, ref)
	}
	_, needs := s.linked(ref)
	if ref.Namespace != "" {
		needs = append(needs, kube.Ref{Kind: kube.NamespaceKind.Kind, Name: ref.Namespace})
	}
	for _, other := range needs {
		if err := s.create(ctx, other); err != nil {
			return blame(other, err)
		}
	}
	o, needs := s.linked(ref)
	if len(needs) > 0 {
		s.unlinked = append(s.unlinked, ref)
	}
	err := s.cluster.API.Create(ctx, o)
	if apierrors.IsAlreadyExists(err) {
		err = s.patch(ctx, o, "", o.Object)
	}
	if err != nil {
		return err
	}
	stored, err := s.cluster.Get(ctx, ref)
	if stored != nil {
		s.assigned[ref] = stored.GetUID()
	}
	return err
}

func (s *seeder) createNamespace(ctx context.Context, ref kube.Ref) error {
	if stored, err := s.cluster.Get(ctx, ref); stored != nil || err != nil {
		return err
	}
	namespace := &kube.Object{}
	namespace.SetGroupVersionKind(kube.NamespaceKind.WithVersion("v1"))
	namespace.SetName(ref.Name)
	return s.cluster.API.Create(ctx, namespace)
}

// linked returns the object with assigned UIDs for given ones, and the objects whose UIDs it still lacks.
func (s *seeder) linked(ref kube.Ref) (o *kube.Object, needs []kube.Ref) {
	assignedTo := func(other kube.Ref, fallback types.UID) types.UID {
		if uid, ok := s.assigned[other]; ok {
			return uid
		}
		needs = append(needs, other)
		return fallback
	}
	o = kube.WithoutServerFields(s.given[ref])
	owners := o.GetOwnerReferences()
	o.SetOwnerReferences(nil)
	if len(s.byUID) > 0 {
		o.Object = fieldpath.MapStrings(o.Object, func(text string) string {
			return model.ReplaceUIDs(text, func(uid types.UID) string {
				if other, ok := s.byUID[uid]; ok {
					return string(assignedTo(other, uid))
				}
				return string(uid)
			})
		}).(map[string]any)
	}
	for i := range owners {
		owner := &owners[i]
		named := s.ownerOf(ref, owner)
		if owner.UID == "" {
			owner.UID = kube.StandInUID(owner.Kind + "/" + owner.Name)
		}
		if named != (kube.Ref{}) {
			owner.UID = assignedTo(named, owner.UID)
		}
	}
	o.SetOwnerReferences(owners)
	slices.SortFunc(needs, kube.CompareRefs)
	return o, needs
}

// ownerOf finds the given owner. A reference whose UID is not that of the
// object with its name is meant to dangle.
func (s *seeder) ownerOf(child kube.Ref, owner *metav1.OwnerReference) kube.Ref {
	for _, namespace := range []string{child.Namespace, ""} {
		ref := kube.Ref{Group: kube.GroupOf(owner.APIVersion), Kind: owner.Kind, Namespace: namespace, Name: owner.Name}
		if o := s.given[ref]; o != nil && (o.GetUID() == "" || owner.UID == "" || o.GetUID() == owner.UID) {
			return ref
		}
	}
	return kube.Ref{}
}

func (s *seeder) relink(ctx context.Context, ref kube.Ref) error {
	if !slices.Contains(s.unlinked, ref) {
		return nil
	}
	o, _ := s.linked(ref)
	return s.patch(ctx, o, "", o.Object)
}

// complete writes what a create drops: the status and the managed fields.
func (s *seeder) complete(ctx context.Context, ref kube.Ref) error {
	given := s.given[ref]
	resource, err := s.cluster.API.Catalog.ByKind(kube.KindOf(ref))
	if err != nil {
		return err
	}
	if status, _ := given.Object["status"].(map[string]any); resource.HasStatus && saysAnything(status) {
		o, _ := s.linked(ref)
		status, _ = o.Object["status"].(map[string]any)
		// The generation starts again at 1.
		if observed, ok := status["observedGeneration"].(int64); ok && given.GetGeneration() > 0 {
			status["observedGeneration"] = max(0, min(1, 1+observed-given.GetGeneration()))
		}
		if kube.KindOf(ref) == kube.NamespaceKind {
			delete(status, "phase")
		}
		if err := s.patch(ctx, o, "status", map[string]any{"status": status}); err != nil {
			return err
		}
	}
	if managed, _, _ := unstructured.NestedFieldNoCopy(given.Object, "metadata", "managedFields"); managed != nil {
		return s.patch(ctx, given, "", map[string]any{"metadata": map[string]any{"managedFields": managed}})
	}
	return nil
}

// saysAnything tells a status from the zero values that an unset Go struct leaves.
func saysAnything(status map[string]any) bool {
	for _, leaf := range fieldpath.Flatten(status) {
		if !slices.Contains([]string{`""`, "0", "false"}, strings.TrimSpace(leaf.Value)) {
			return true
		}
	}
	return false
}

func (s *seeder) terminate(ctx context.Context, ref kube.Ref) error {
	if !kube.Terminating(s.given[ref]) {
		return nil
	}
	// No propagation policy, so that given foreground and orphan finalizers stay.
	return s.cluster.API.Call(ctx, kube.Request{Method: http.MethodDelete, Ref: ref})
}

func (s *seeder) patch(ctx context.Context, o *kube.Object, subresource string, content map[string]any) error {
	return s.cluster.API.Call(ctx, kube.Request{
		Method: http.MethodPatch, Ref: kube.RefOf(o), Version: o.GroupVersionKind().Version, Subresource: subresource, Body: kube.JSON(content),
	})
}
