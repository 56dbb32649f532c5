// Package workloads decides what a cluster's workload controllers, kubelets and
// storage would do next, in a cluster where every pod starts and every volume
// can be had. It is a pure function of the objects, so the same objects always
// give the same steps, on any backend.
//
// It runs in every run of a search, so it takes the shortest way to the state
// that the real controllers end in, and writes a status only once there is
// nothing else to do.
package workloads

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
)

// Cluster is a read-only view of the stored objects.
type Cluster interface {
	// OfKind returns the existing objects of a kind, in a stable order. They must not be changed.
	OfKind(kind schema.GroupKind) []*unstructured.Unstructured
}

var (
	podKind         = schema.GroupKind{Kind: "Pod"}
	nodeKind        = schema.GroupKind{Kind: "Node"}
	serviceKind     = schema.GroupKind{Kind: "Service"}
	claimKind       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	volumeKind      = schema.GroupKind{Kind: "PersistentVolume"}
	deploymentKind  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	replicaSetKind  = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	daemonSetKind   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	revisionKind    = schema.GroupKind{Group: "apps", Kind: "ControllerRevision"}
	jobKind         = schema.GroupKind{Group: "batch", Kind: "Job"}
	budgetKind      = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
)

// controllers are in the order of their work: what is depended on comes first.
var controllers = []struct {
	kind schema.GroupKind
	// live is for an object that is not being deleted, and terminating for one that is. That may be nil.
	live, terminating func(*plan, object)
}{
	{claimKind, (*plan).bindClaim, (*plan).releaseClaim},
	{volumeKind, (*plan).trackVolume, (*plan).releaseVolume},
	{podKind, (*plan).runPod, (*plan).stopPod},
	{replicaSetKind, (*plan).syncReplicaSet, nil},
	{deploymentKind, (*plan).syncDeployment, nil},
	{statefulSetKind, (*plan).syncStatefulSet, nil},
	{daemonSetKind, (*plan).syncDaemonSet, nil},
	{jobKind, (*plan).syncJob, nil},
	{serviceKind, (*plan).assignAddress, (*plan).releaseAddress},
	{budgetKind, (*plan).syncBudget, nil},
}

// Pending returns what the controllers would do now. Perform the first request
// that changes something, and ask again.
func Pending(cluster Cluster) []kube.Request {
	p := &plan{cluster: cluster, indexes: map[schema.GroupKind]*index{}}
	for _, controller := range controllers {
		for _, stored := range cluster.OfKind(controller.kind) {
			switch o := (object{stored}); {
			case !o.terminating():
				controller.live(p, o)
			case controller.terminating != nil:
				controller.terminating(p, o)
			}
		}
	}
	return append(p.changes, p.reports...)
}
