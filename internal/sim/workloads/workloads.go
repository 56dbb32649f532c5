// Package workloads decides what a cluster's workload controllers, kubelets and
// storage would do next, in a cluster where every pod starts and every volume
// can be had. It is a pure function of the objects and the time, so those always
// give the same steps, on any backend.
//
// It runs in every run of a search, so unless pods are slow it takes the shortest way to
// the state that the real controllers end in, and writes a status only once there is
// nothing else to do.
package workloads

import (
	"slices"
	"time"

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
	accountKind     = schema.GroupKind{Kind: "ServiceAccount"}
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
	{kube.NamespaceKind, (*plan).provideAccount, nil},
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

// Options say how the cluster behaves, and what its objects do not tell.
type Options struct {
	Now time.Time
	// Slow puts off each start and stop of a pod, so that the states in between show.
	Slow bool
	// Timed says that time can be skipped, so that it costs nothing to wait for a grace period or a time to live.
	Timed bool
	// Podless has a Deployment that has no ReplicaSet report a finished rollout, and get none.
	Podless bool
	// Began is when the cluster was given. A Job that had outlived its time by then shows that nothing here removes it.
	Began time.Time
	// Nodeless is set if the cluster has never had a Node. It then gets one when a pod needs it.
	Nodeless bool

	// The rest may be nil.

	// Fails picks the Jobs whose pods fail, and Stays those that outlast their time to live.
	Fails, Stays func(job *kube.Object) bool
	// Lasts picks the pods with no controller that go on running, whatever their restart policy.
	Lasts func(pod *kube.Object) bool
	// Unlisted picks the names that may be taken although the Cluster does not show it.
	Unlisted func(kube.Ref) bool
}

// Work is what there is to do.
type Work struct {
	// Pending is what happens at once. Perform the first request that changes something, and ask again.
	Pending []kube.Request
	// Later is what happens once others have had a look, earliest first.
	Later []Delayed
}

// Delayed is a request that has to wait.
type Delayed struct {
	kube.Request
	// At is when it is due, or zero if it need not wait for the clock.
	At time.Time
	// WakeUps, unless zero, lets it happen sooner: for a subject that waits, or that timers have woken this often meanwhile.
	// A controller that is woken then only does the same again, at a cost to every run.
	WakeUps int
}

// Due says when the first of the later requests is due, if there is one.
func (w Work) Due() (time.Time, bool) {
	if len(w.Later) == 0 {
		return time.Time{}, false
	}
	return w.Later[0].At, true
}

// Plan returns what the controllers would do.
func Plan(cluster Cluster, options Options) Work {
	p := &plan{Options: options, cluster: cluster, indexes: map[schema.GroupKind]*index{}}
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
	// Pods start before others stop, so that a rollout can look done while old ones are still there.
	later := slices.Concat(p.starts, p.stops, p.expiries)
	slices.SortStableFunc(later, func(a, b Delayed) int { return a.At.Compare(b.At) })
	return Work{Pending: append(p.changes, p.reports...), Later: later}
}
