package model

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/kube"
)

// Start is the state from which runs begin.
type Start struct {
	Objects map[kube.Ref]*kube.Object
	// Own holds the objects that count as the subject's earlier work.
	Own   map[kube.Ref]bool
	Input json.RawMessage

	byUID  map[types.UID]kube.Ref
	byKind map[schema.GroupKind][]kube.Ref
	// dependents have owners or are terminating: the collector's business.
	dependents []kube.Ref
	// formerUIDs are UIDs that owner references give to a name which holds another.
	formerUIDs map[kube.Ref][]types.UID
}

// NewStart indexes the given objects.
func NewStart(objects map[kube.Ref]*kube.Object, own []kube.Ref, input json.RawMessage) *Start {
	s := &Start{Input: input, Objects: objects, Own: map[kube.Ref]bool{}, byUID: map[types.UID]kube.Ref{}, formerUIDs: map[kube.Ref][]types.UID{}}
	for _, ref := range own {
		s.Own[ref] = true
	}
	s.byKind = map[schema.GroupKind][]kube.Ref{}
	for _, ref := range kube.SortedRefs(objects) {
		o := objects[ref]
		s.byUID[o.GetUID()] = ref
		s.byKind[kube.KindOf(ref)] = append(s.byKind[kube.KindOf(ref)], ref)
		owners := o.GetOwnerReferences()
		if len(owners) > 0 || kube.Terminating(o) {
			s.dependents = append(s.dependents, ref)
		}
		for _, owner := range owners {
			for _, namespace := range []string{ref.Namespace, ""} {
				name := kube.Ref{Group: kube.GroupOf(owner.APIVersion), Kind: owner.Kind, Namespace: namespace, Name: owner.Name}
				if held := objects[name]; held == nil || held.GetUID() != owner.UID {
					s.formerUIDs[name] = append(s.formerUIDs[name], owner.UID)
				}
			}
		}
	}
	return s
}
