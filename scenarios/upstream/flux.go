package upstream

import (
	"context"

	"github.com/fluxcd/pkg/ssa"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

var fluxOwner = ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"}

func flux() []harness.Scenario {
	marks := drivers.Marks{Labels: ssa.NewResourceManager(nil, nil, fluxOwner).GetOwnerLabels("demo", namespace)}
	return []harness.Scenario{
		named("flux/delete", "ssa.ResourceManager.Delete with Inclusions", pruneWeb(fluxPrune, marks),
			reports.DeletedReplacement, reports.DeletedUnowned),
		named("flux/driven", "the same, through the Pruner driver",
			drivers.ForPruner(drivers.PrunerFunc(fluxPrune), drivers.Config{Marks: marks, GoneCountsAsPruned: true}),
			reports.DeletedReplacement, reports.DeletedUnowned),
	}
}

func fluxPrune(ctx context.Context, env *harness.Env, task drivers.PruneTask) (pruned []client.Object, err error) {
	manager := ssa.NewResourceManager(env.Client, nil, fluxOwner)
	options := ssa.DefaultDeleteOptions()
	options.Inclusions = task.Marks.Labels
	for _, applied := range task.Inventory {
		if task.Desires(applied) {
			continue
		}
		entry, err := manager.Delete(ctx, applied, options)
		if err != nil {
			return pruned, err
		}
		if entry.Action == ssa.DeletedAction {
			pruned = append(pruned, applied)
		}
	}
	return pruned, nil
}
