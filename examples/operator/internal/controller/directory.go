package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "github.com/racer/racer/examples/operator/api/v1"
)

// directoryName is the ConfigMap that maps a namespace's sites to their paths, if the namespace keeps one.
// Others write to it too, and no owner reference can clean up one key.
const directoryName = "directory"

// setEntry lists the site under that path or, with none, takes it out.
func (r *WebsiteReconciler) setEntry(ctx context.Context, site client.ObjectKey, path string) error {
	var directory corev1.ConfigMap
	// Live: a cache that has not seen the entry would let the finalizer go too early.
	if err := r.APIReader.Get(ctx, client.ObjectKey{Namespace: site.Namespace, Name: directoryName}, &directory); err != nil {
		return client.IgnoreNotFound(err)
	}
	switch {
	case directory.Data[site.Name] == path:
		return nil
	case path == "":
		delete(directory.Data, site.Name)
	case directory.Data == nil:
		directory.Data = map[string]string{site.Name: path}
	default:
		directory.Data[site.Name] = path
	}
	return r.Update(ctx, &directory)
}

// sitesOfDirectory wakes the namespace's Websites when its directory changes.
func (r *WebsiteReconciler) sitesOfDirectory(ctx context.Context, o client.Object) []ctrl.Request {
	if o.GetName() != directoryName {
		return nil
	}
	var sites webv1.WebsiteList
	if err := r.List(ctx, &sites, client.InNamespace(o.GetNamespace())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "listing the Websites of a directory")
	}
	requests := make([]ctrl.Request, len(sites.Items))
	for i := range sites.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&sites.Items[i])
	}
	return requests
}
