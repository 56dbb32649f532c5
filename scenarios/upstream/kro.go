package upstream

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/kubernetes-sigs/kro/pkg/controller/instance/applyset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

func kro() []harness.Scenario {
	marks := drivers.Marks{Labels: map[string]string{applyset.ApplysetPartOfLabel: applyset.ID(kroInstance())}}
	return []harness.Scenario{
		deeper(reports.DeletedReplacement,
			named("kro/prune", "applyset.ListOrphans, then DeleteOrphan", pruneWeb(kroPrune, marks), reports.DeletedUnowned)),
		// kro keeps by UID, so it also prunes a desired object that was recreated just before the list.
		named("kro/driven", "the same, through the Pruner driver",
			drivers.ForPruner(drivers.PrunerFunc(kroPrune), drivers.Config{Marks: marks}),
			reports.DeletedUnowned, reports.DeletedReplacement, reports.BrokeContract),
	}
}

func kroInstance() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "kro.run/v1alpha1", Kind: "App"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "demo"},
	}
}

func kroPrune(ctx context.Context, env *harness.Env, task drivers.PruneTask) (pruned []client.Object, err error) {
	// kro keeps the UIDs that its applies have just returned. Reads stand in for those.
	keep := sets.New[types.UID]()
	for _, desired := range task.Desired {
		stored := desired.DeepCopy()
		if err := env.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		keep.Insert(stored.GetUID())
	}
	scope := &applyset.PruneScope{GroupKinds: sets.New[schema.GroupKind](), Namespaces: sets.New(task.Namespaces...)}
	for _, kind := range task.Kinds {
		scope.GroupKinds.Insert(kind.GroupKind())
	}
	set := applyset.New(applyset.Config{Client: env.Dynamic, RESTMapper: env.Client.RESTMapper(), ParentNamespace: namespace}, kroInstance())
	orphans, err := set.ListOrphans(ctx, applyset.PruneOptions{KeepUIDs: keep, Scope: scope})
	if err != nil {
		return nil, err
	}
	// They come in the order in which concurrent lists returned.
	slices.SortFunc(orphans, func(a, b applyset.OrphanCandidate) int {
		return strings.Compare(a.Object.GetName(), b.Object.GetName())
	})
	var again error
	for _, orphan := range orphans {
		switch result, err := set.DeleteOrphan(ctx, orphan); {
		case err != nil:
			return pruned, err
		case result.Conflict:
			again = errors.New("an orphan was recreated")
		case result.Pruned != nil:
			pruned = append(pruned, result.Pruned.Object)
		}
	}
	// kro's controller requeues after a conflict.
	return pruned, again
}
