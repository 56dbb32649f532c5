package upstream

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/apply/cache"
	"sigs.k8s.io/cli-utils/pkg/apply/event"
	"sigs.k8s.io/cli-utils/pkg/apply/filter"
	"sigs.k8s.io/cli-utils/pkg/apply/prune"
	"sigs.k8s.io/cli-utils/pkg/apply/taskrunner"
	"sigs.k8s.io/cli-utils/pkg/common"
	"sigs.k8s.io/cli-utils/pkg/inventory"
	"sigs.k8s.io/cli-utils/pkg/object"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

const inventoryID = "demo"

func cliUtils() []harness.Scenario {
	marks := drivers.Marks{Annotations: map[string]string{inventory.OwningInventoryKey: inventoryID}}
	return []harness.Scenario{
		deeper(reports.DeletedReplacement,
			named("cli-utils/prune", "prune.Pruner, with an inventory that must match", pruneWeb(cliUtilsPrune, marks), reports.DeletedUnowned)),
		deeper(reports.DeletedReplacement, named("cli-utils/driven", "the same, through the Pruner driver",
			drivers.ForPruner(drivers.PrunerFunc(cliUtilsPrune), drivers.Config{Marks: marks, GoneCountsAsPruned: true}), reports.DeletedUnowned)),
	}
}

func cliUtilsPrune(_ context.Context, env *harness.Env, task drivers.PruneTask) (pruned []client.Object, err error) {
	record := &unstructured.Unstructured{}
	record.SetLabels(map[string]string{common.InventoryLabel: inventoryID})
	info := inventory.WrapInventoryInfoObj(record)
	pruner := prune.Pruner{
		// The inventory is kept in memory, so only the objects in it are raced.
		InvClient: inventory.NewFakeClient(object.UnstructuredSetToObjMetadataSet(task.Inventory)),
		Client:    env.Dynamic,
		Mapper:    env.Client.RESTMapper(),
	}
	options := prune.Options{PropagationPolicy: metav1.DeletePropagationBackground}
	orphans, err := pruner.GetPruneObjs(info, task.Desired, options)
	if err != nil {
		return nil, err
	}
	events := make(chan event.Event, len(orphans))
	filters := []filter.ValidationFilter{filter.InventoryPolicyPruneFilter{Inv: info, InvPolicy: inventory.PolicyMustMatch}}
	err = pruner.Prune(orphans, filters, taskrunner.NewTaskContext(events, cache.NewResourceCacheMap()), "prune", options)
	close(events)
	for e := range events {
		switch e.PruneEvent.Status {
		case event.PruneSuccessful:
			pruned = append(pruned, e.PruneEvent.Object)
		case event.PruneFailed:
			err = errors.Join(err, e.PruneEvent.Error)
		}
	}
	return pruned, err
}
