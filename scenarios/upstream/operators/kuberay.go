package operators

import (
	"context"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func kubeRay(crds string) []harness.Scenario {
	cluster := &rayv1.RayCluster{ObjectMeta: inDefault("demo"), Spec: rayv1.RayClusterSpec{
		HeadGroupSpec: rayv1.HeadGroupSpec{Template: podOf("rayproject/ray:2.46.0")},
		WorkerGroupSpecs: []rayv1.WorkerGroupSpec{{
			GroupName: "small", Replicas: new(int32(1)), MinReplicas: new(int32(0)), MaxReplicas: new(int32(3)),
			Template: podOf("rayproject/ray:2.46.0"),
		}},
	}}
	s := harness.Scenario{
		Scheme: schemeWith(rayv1.AddToScheme), CRDPaths: []string{crds + "/ray.io_rayclusters.yaml"}, Given: []client.Object{cluster},
		Manager: func(mgr manager.Manager) error {
			return ray.NewReconciler(context.Background(), mgr, ray.RayClusterReconcilerOptions{}).SetupWithManager(mgr, 1)
		},
	}
	return []harness.Scenario{
		story("kuberay/create", "a RayCluster gets its Service, head and worker", s, nil, reports.Duplicated, reports.Unfinished),
		story("kuberay/scale-down", "its worker group goes from one pod to none", s,
			patch(cluster, `[{"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": 0}]`), reports.DeletedUnowned, reports.DeletedReplacement, reports.NotWoken),
	}
}
