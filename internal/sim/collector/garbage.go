package collector

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// A graph goes from owner to dependent by UID alone, and from dependent to
// owner by kind, name and UID, as the real collector does.
type graph struct {
	cluster    Cluster
	dependents map[types.UID][]*unstructured.Unstructured
}

func newGraph(cluster Cluster, objects []*unstructured.Unstructured) graph {
	g := graph{cluster, map[types.UID][]*unstructured.Unstructured{}}
	for _, object := range objects {
		for _, ref := range object.GetOwnerReferences() {
			// An object may name one owner twice.
			if known := g.dependents[ref.UID]; !isEvent(object) && (len(known) == 0 || known[len(known)-1] != object) {
				g.dependents[ref.UID] = append(known, object)
			}
		}
	}
	return g
}

func hasFinalizer(object *unstructured.Unstructured, finalizer string) bool {
	return slices.Contains(object.GetFinalizers(), finalizer)
}

func orphaning(object *unstructured.Unstructured) bool {
	return terminating(object) && hasFinalizer(object, metav1.FinalizerOrphanDependents)
}

func awaitingDependents(object *unstructured.Unstructured) bool {
	return terminating(object) && hasFinalizer(object, metav1.FinalizerDeleteDependents)
}

func blocks(ref metav1.OwnerReference) bool {
	return ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion
}

// orphanDependents cuts loose the dependents of an owner that was deleted with the Orphan policy.
func (g graph) orphanDependents(owner *unstructured.Unstructured) []Action {
	if !orphaning(owner) {
		return nil
	}
	var actions []Action
	for _, dependent := range g.dependents[owner.GetUID()] {
		others := slices.DeleteFunc(dependent.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() })
		actions = append(actions, setOwners(dependent, others))
	}
	return actions
}

// collect deletes an object that has no living owner, or else drops its references to the dead ones.
func (g graph) collect(object *unstructured.Unstructured) []Action {
	if terminating(object) {
		return nil
	}
	refs := object.GetOwnerReferences()
	var living []metav1.OwnerReference
	awaited := false
	for _, ref := range refs {
		owner, resolvable := g.cluster.Owner(ref.APIVersion, ref.Kind, object.GetNamespace(), ref.Name)
		switch {
		case !resolvable:
			return nil // It may be alive, for all anyone can tell.
		case owner == nil || owner.GetUID() != ref.UID:
		case awaitingDependents(owner):
			awaited = true
		default:
			living = append(living, ref)
		}
	}
	dependents := g.dependents[object.GetUID()]
	switch {
	case len(living) == len(refs):
		return nil
	case len(living) > 0:
		return []Action{setOwners(object, living)}
	case !awaited || len(dependents) == 0:
		return []Action{deleteGarbage(object, ownPolicy(object))}
	case slices.ContainsFunc(dependents, awaitingDependents) && slices.ContainsFunc(refs, blocks):
		// This may be a cycle, in which each would wait for the other for ever.
		for i, ref := range refs {
			if blocks(ref) {
				refs[i].BlockOwnerDeletion = new(false)
			}
		}
		return []Action{setOwners(object, refs)}
	default:
		return []Action{deleteGarbage(object, metav1.DeletePropagationForeground)}
	}
}

// ownPolicy is the one that an object asks for with a finalizer.
func ownPolicy(object *unstructured.Unstructured) metav1.DeletionPropagation {
	switch {
	case hasFinalizer(object, metav1.FinalizerOrphanDependents):
		return metav1.DeletePropagationOrphan
	case hasFinalizer(object, metav1.FinalizerDeleteDependents):
		return metav1.DeletePropagationForeground
	default:
		return metav1.DeletePropagationBackground
	}
}

// releaseOwner removes the collector's finalizer from an owner that has nothing left to wait for.
func (g graph) releaseOwner(owner *unstructured.Unstructured) []Action {
	dependents := g.dependents[owner.GetUID()]
	blocking := func(dependent *unstructured.Unstructured) bool {
		return slices.ContainsFunc(dependent.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return ref.UID == owner.GetUID() && blocks(ref)
		})
	}
	switch {
	case orphaning(owner) && len(dependents) == 0:
		return []Action{removeFinalizer(owner, metav1.FinalizerOrphanDependents)}
	case awaitingDependents(owner) && !slices.ContainsFunc(dependents, blocking):
		return []Action{removeFinalizer(owner, metav1.FinalizerDeleteDependents)}
	default:
		return nil
	}
}
