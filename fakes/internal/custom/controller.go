package custom

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"

	"github.com/racer/racer/fakes/internal/store"
)

// Set is the outcome of the CRDs in a store. It is immutable.
type Set struct {
	// Served are the established definitions.
	Served []*Definition
	// Terminating reports whether a deleted CRD waits for its objects to go.
	Terminating bool
	// Migrating names the CRDs that have a conversion webhook and may have objects stored in several versions.
	Migrating []string

	settled map[*store.Entry]*Definition
}

// Reconcile does at once what a real server's CRD controllers do over time: it
// accepts names, establishes, and empties and releases deleted CRDs.
func Reconcile(ctx context.Context, crds *store.View, previous *Set) (*Set, error) {
	objects := store.From(ctx)
	var pending []*apiextensions.CustomResourceDefinition
	taken := takenNames{}
	for _, entry := range objects.List(crds.Prefix) {
		object, err := crds.Object(entry)
		if err != nil {
			return nil, err
		}
		crd := object.(*apiextensions.CustomResourceDefinition)
		if crd.DeletionTimestamp != nil {
			if gone, err := release(ctx, crds, crd); err != nil {
				return nil, err
			} else if gone {
				continue
			}
		}
		taken.add(crd.Name, crd.Spec.Group, crd.Status.AcceptedNames)
		if previous.settled[entry] == nil {
			pending = append(pending, crd)
		}
	}
	for _, crd := range pending {
		if err := update(ctx, crds, crd.Name, taken.establish); err != nil {
			return nil, err
		}
	}
	return collect(objects, crds, previous)
}

func collect(objects *store.Store, crds *store.View, previous *Set) (*Set, error) {
	set := &Set{settled: map[*store.Entry]*Definition{}}
	for _, entry := range objects.List(crds.Prefix) {
		object, err := crds.Object(entry)
		if err != nil {
			return nil, err
		}
		crd := object.(*apiextensions.CustomResourceDefinition)
		if !apiextensions.IsCRDConditionTrue(crd, apiextensions.Established) {
			continue
		}
		definition := previous.settled[entry]
		if definition == nil {
			if definition, err = compileStored(crds, crd); err != nil {
				return nil, err
			}
		}
		if apiextensions.IsCRDConditionTrue(crd, apiextensions.NamesAccepted) {
			set.settled[entry] = definition
		}
		set.Served = append(set.Served, definition)
		set.Terminating = set.Terminating || crd.DeletionTimestamp != nil
		if conversion := crd.Spec.Conversion; conversion != nil && conversion.Strategy == apiextensions.WebhookConverter && len(crd.Status.StoredVersions) > 1 {
			set.Migrating = append(set.Migrating, crd.Name)
		}
	}
	return set, nil
}

func compileStored(crds *store.View, crd *apiextensions.CustomResourceDefinition) (*Definition, error) {
	external, err := crds.Externalize(crd)
	if err != nil {
		return nil, err
	}
	return Compile(external.(*apiextensionsv1.CustomResourceDefinition))
}

// release empties a deleted CRD and reports whether the CRD itself is then gone.
func release(ctx context.Context, crds *store.View, crd *apiextensions.CustomResourceDefinition) (bool, error) {
	if !apiextensions.CRDHasFinalizer(crd, apiextensions.CustomResourceCleanupFinalizer) {
		return false, nil
	}
	definition, err := compileStored(crds, crd)
	if err != nil {
		return false, err
	}
	if err := definition.DeleteObjects(ctx); err != nil || len(store.From(ctx).List(definition.Prefix)) > 0 {
		return false, err
	}
	if len(crd.Finalizers) > 1 {
		return false, update(ctx, crds, crd.Name, func(crd *apiextensions.CustomResourceDefinition) {
			apiextensions.CRDRemoveFinalizer(crd, apiextensions.CustomResourceCleanupFinalizer)
		})
	}
	err = crds.Delete(ctx, crds.Prefix+"/"+crd.Name, crds.New(), nil, storage.ValidateAllObjectFunc, nil, storage.DeleteOptions{})
	return true, ignoreNotFound(err)
}

func update(ctx context.Context, crds *store.View, name string, change func(*apiextensions.CustomResourceDefinition)) error {
	return ignoreNotFound(crds.GuaranteedUpdate(ctx, crds.Prefix+"/"+name, nil, false, nil,
		storage.SimpleUpdate(func(object runtime.Object) (runtime.Object, error) {
			change(object.(*apiextensions.CustomResourceDefinition))
			return object, nil
		}), nil))
}

func ignoreNotFound(err error) error {
	if storage.IsNotFound(err) {
		return nil
	}
	return err
}

// takenNames maps each name in use to the CRD that has it.
type takenNames map[groupedName]string

type groupedName struct{ group, name string }

func allNames(names apiextensions.CustomResourceDefinitionNames) []string {
	return slices.Concat([]string{names.Plural, names.Singular, names.Kind, names.ListKind}, names.ShortNames)
}

func (t takenNames) add(owner, group string, names apiextensions.CustomResourceDefinitionNames) {
	for _, name := range allNames(names) {
		if name != "" {
			t[groupedName{group, name}] = owner
		}
	}
}

func (t takenNames) establish(crd *apiextensions.CustomResourceDefinition) {
	set := func(condition apiextensions.CustomResourceDefinitionConditionType, status apiextensions.ConditionStatus, reason, message string) {
		apiextensions.SetCRDCondition(crd, apiextensions.CustomResourceDefinitionCondition{Type: condition, Status: status, Reason: reason, Message: message})
	}
	for _, name := range allNames(crd.Spec.Names) {
		if owner, ok := t[groupedName{crd.Spec.Group, name}]; ok && owner != crd.Name {
			set(apiextensions.NamesAccepted, apiextensions.ConditionFalse, "NameConflict", fmt.Sprintf("%q is already in use", name))
			if !apiextensions.IsCRDConditionTrue(crd, apiextensions.Established) {
				set(apiextensions.Established, apiextensions.ConditionFalse, "NotAccepted", "not all names are accepted")
			}
			return
		}
	}
	t.add(crd.Name, crd.Spec.Group, crd.Spec.Names)
	crd.Status.AcceptedNames = crd.Spec.Names
	set(apiextensions.NamesAccepted, apiextensions.ConditionTrue, "NoConflicts", "no conflicts found")
	set(apiextensions.Established, apiextensions.ConditionTrue, "InitialNamesAccepted", "the initial names have been accepted")
}
