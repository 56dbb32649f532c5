package controller

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	webv1 "github.com/racer/racer/examples/operator/api/v1"
	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// readyWithoutRival says what the reconciler is for. Comparing runs cannot: one that did nothing would have no race.
func readyWithoutRival(run *harness.Run) error {
	for _, call := range run.Calls() {
		if call.Actor == reports.Rival {
			return nil
		}
	}
	var sites webv1.WebsiteList
	if err := run.List(&sites); err != nil {
		return err
	}
	for _, site := range sites.Items {
		if !meta.IsStatusConditionTrue(site.Status.Conditions, webv1.ConditionReady) {
			return fmt.Errorf("%s ends with the conditions %v", site.Name, site.Status.Conditions)
		}
	}
	return nil
}

func readyOnlyOnceServed(run *harness.Run) error {
	served := map[string]bool{}
	for _, call := range run.Calls() {
		for _, change := range call.Changes {
			if d := as[appsv1.Deployment](change.After, "Deployment"); d != nil && rolledOut(d) {
				served[pageOf(d.Spec.Template.Spec)] = true
			}
			site := as[webv1.Website](change.After, "Website")
			if site == nil || call.Actor != reports.Subject || call.Subresource != "status" {
				continue
			}
			if meta.IsStatusConditionTrue(site.Status.Conditions, webv1.ConditionReady) && !served[pageName(site)] {
				return fmt.Errorf("%s is called ready before its page has rolled out", site.Name)
			}
		}
	}
	return nil
}

// mountedPagesStay excuses a page that the rival has changed, since it may have given it to another site.
func mountedPagesStay(run *harness.Run) error {
	mounts, excused := map[reports.Ref]string{}, map[reports.Ref]bool{}
	for _, call := range run.Calls() {
		for _, change := range call.Changes {
			excused[change.Object] = excused[change.Object] || call.Actor == reports.Rival
			delete(mounts, change.Object)
			if pod := as[corev1.Pod](change.After, "Pod"); pod != nil && pod.DeletionTimestamp == nil {
				mounts[change.Object] = pageOf(pod.Spec)
			}
		}
		if call.Actor != reports.Subject || call.Verb != reports.Delete || len(call.Changes) == 0 || excused[call.Object] {
			continue
		}
		for _, page := range mounts {
			if page == call.Object.Name {
				return fmt.Errorf("%s is deleted while a pod mounts it", call.Object)
			}
		}
	}
	return nil
}

// as returns the object in its Go type, or nil if it is absent or of another kind.
func as[T any](o *unstructured.Unstructured, kind string) *T {
	if o == nil || o.GetKind() != kind {
		return nil
	}
	typed := new(T)
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed))
	return typed
}

func pageOf(pod corev1.PodSpec) string {
	for _, volume := range pod.Volumes {
		if volume.Name == "page" && volume.ConfigMap != nil {
			return volume.ConfigMap.Name
		}
	}
	return ""
}
