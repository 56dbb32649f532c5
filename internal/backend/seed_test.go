package backend_test

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
)

func open(t *testing.T) *backend.Cluster {
	t.Helper()
	cluster, err := backend.Open(t.Context(), backend.Fake)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster
}

// objects reads one object of the core group from each line of YAML.
func objects(t *testing.T, lines ...string) (all []*kube.Object) {
	t.Helper()
	for _, line := range lines {
		o := &kube.Object{}
		if err := yaml.Unmarshal([]byte("{apiVersion: v1, "+line+"}"), o); err != nil {
			t.Fatal(err)
		}
		all = append(all, o)
	}
	return all
}

// seed returns the stored objects by name.
func seed(t *testing.T, cluster *backend.Cluster, lines ...string) (map[string]*kube.Object, backend.Snapshot) {
	t.Helper()
	scoped, err := cluster.Scoped(t.Context(), objects(t, lines...))
	if err != nil {
		t.Fatal(err)
	}
	stored, snapshot, err := cluster.Seed(t.Context(), scoped)
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]*kube.Object{}
	for ref, o := range stored {
		byName[ref.Name] = o
	}
	return byName, snapshot
}

func TestWhatCannotBeGivenIsRefusedByName(t *testing.T) {
	cluster := open(t)
	for want, lines := range map[string][]string{
		"no name":      {"kind: ConfigMap"},
		"given twice":  {"kind: ConfigMap, metadata: {name: a}", "kind: ConfigMap, metadata: {name: a, namespace: default}"},
		"no finalizer": {"kind: ConfigMap, metadata: {name: a, deletionTimestamp: '2020-01-01T00:00:00Z'}"},
		"Gadget":       {"kind: Gadget, metadata: {name: a}"},
	} {
		_, err := cluster.Scoped(t.Context(), objects(t, lines...))
		if refusal, ok := errors.AsType[*backend.GivenError](err); !ok || !strings.Contains(refusal.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestGivenUIDsStandForThoseThatTheServerAssigns(t *testing.T) {
	const uid = "00000000-0000-4000-8000-00000000000a"
	stored, _ := seed(t, open(t),
		"kind: ConfigMap, metadata: {name: child, labels: {owner: "+uid+"}, ownerReferences: [{apiVersion: v1, kind: Secret, name: owner}]}",
		"kind: ConfigMap, metadata: {name: orphan, ownerReferences: [{apiVersion: v1, kind: Secret, name: owner, uid: gone}]}",
		"kind: Secret, metadata: {name: owner, uid: "+uid+"}")
	assigned := stored["owner"].GetUID()
	if child := stored["child"]; child.GetOwnerReferences()[0].UID != assigned || child.GetLabels()["owner"] != string(assigned) {
		t.Errorf("the child is not linked to %s: %v", assigned, child)
	}
	if got := stored["orphan"].GetOwnerReferences()[0].UID; got != "gone" {
		t.Errorf("a reference that should dangle has the UID %s", got)
	}
}

func TestStatusDeletionAndNamespacesAreSeeded(t *testing.T) {
	stored, _ := seed(t, open(t),
		"kind: Pod, metadata: {name: pod, namespace: new}, spec: {containers: [{name: a, image: a}]}, status: {phase: Running}",
		"kind: ConfigMap, metadata: {name: dying, finalizers: [example.com/hold], deletionTimestamp: '2020-01-01T00:00:00Z'}")
	if phase, _, _ := unstructured.NestedString(stored["pod"].Object, "status", "phase"); phase != "Running" {
		t.Errorf("the pod is %q", phase)
	}
	if !kube.Terminating(stored["dying"]) {
		t.Error("the ConfigMap is not terminating")
	}
}

func TestASnapshotWorksOnAnotherCluster(t *testing.T) {
	stored, snapshot := seed(t, open(t), "kind: ConfigMap, metadata: {name: web}")
	other := open(t)
	if err := other.Restore(t.Context(), snapshot); err != nil {
		t.Fatal(err)
	}
	if got, err := other.Get(t.Context(), kube.RefOf(stored["web"])); err != nil || got == nil || got.GetUID() != stored["web"].GetUID() {
		t.Errorf("got %v, %v", got, err)
	}
}
