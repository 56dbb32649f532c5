package manifest

import (
	"fmt"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// OldestMinor is the oldest Kubernetes 1.x that racer supports. What that no longer serves is retired.
const OldestMinor = 34

// removedIn gives the minor release that stopped serving a version of a kind.
// The Go types carry it; those listed here are not in every client-go.
var removedIn = sync.OnceValue(func() map[schema.GroupVersionKind]int {
	removed := map[schema.GroupVersionKind]int{
		crdKind.GroupKind().WithVersion("v1beta1"):                                  22,
		apiServiceKind.GroupKind().WithVersion("v1beta1"):                           22,
		{Group: "autoscaling", Version: "v2beta1", Kind: "HorizontalPodAutoscaler"}: 25,
		{Group: "autoscaling", Version: "v2beta2", Kind: "HorizontalPodAutoscaler"}: 26,
		{Group: "extensions", Version: "v1beta1", Kind: "PodSecurityPolicy"}:        16,
		{Group: "policy", Version: "v1beta1", Kind: "PodSecurityPolicy"}:            25,
	}
	for gvk, goType := range clientgoscheme.Scheme.AllKnownTypes() {
		dated, ok := reflect.New(goType).Interface().(interface{ APILifecycleRemoved() (major, minor int) })
		if !ok {
			continue
		}
		// A kind that is still on its way to v1 has a date too, which Kubernetes keeps putting off.
		if _, minor := dated.APILifecycleRemoved(); minor <= OldestMinor && successorOf(gvk) != gvk {
			removed[gvk] = minor
		}
	}
	return removed
})

// successorOf returns the newest version of a built-in kind, which may be in another group. It is empty if the kind is gone.
func successorOf(gvk schema.GroupVersionKind) schema.GroupVersionKind {
	var alike []schema.GroupVersionKind
	for other := range builtIn() {
		if other.Kind == gvk.Kind && (other.Group == gvk.Group || gvk.Group == "extensions") {
			alike = append(alike, other)
		}
	}
	if len(alike) == 0 {
		return schema.GroupVersionKind{}
	}
	return newest(alike)
}

func checkRetired(gvk schema.GroupVersionKind) error {
	minor, retired := removedIn()[gvk]
	if !retired {
		return nil
	}
	advice := "no version took its place"
	if successor := successorOf(gvk); !successor.Empty() {
		advice = "use " + successor.GroupVersion().String()
	}
	return fmt.Errorf("%s is retired: Kubernetes 1.%d stopped serving this kind in it; %s", gvk.GroupVersion(), minor, advice)
}
