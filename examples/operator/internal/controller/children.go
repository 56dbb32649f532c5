package controller

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	webv1 "github.com/racer/racer/examples/operator/api/v1"
)

// controllerField indexes ConfigMaps by their controller's UID. A name would also match the children of an earlier Website.
const controllerField = ".metadata.controller"

func controllerUID(o client.Object) []string {
	if owner := metav1.GetControllerOf(o); owner != nil {
		return []string{string(owner.UID)}
	}
	return nil
}

var errNameTaken = errors.New("the name is taken by an object that this Website does not control")

// ensure creates the child or updates it, unless it is someone else's.
func (r *WebsiteReconciler) ensure(ctx context.Context, site *webv1.Website, child client.Object, mutate func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
		if child.GetUID() != "" && !metav1.IsControlledBy(child, site) {
			return fmt.Errorf("%s: %w", child.GetName(), errNameTaken)
		}
		mutate()
		return controllerutil.SetControllerReference(site, child, r.Scheme)
	})
	return err
}

func content(site *webv1.Website) string {
	if site.Spec.Closed {
		return "We are closed."
	}
	return site.Spec.HTML
}

// pageName follows the content, so that new content rolls the Deployment and a second create finds the first.
func pageName(site *webv1.Website) string {
	sum := sha256.Sum256([]byte(content(site)))
	return fmt.Sprintf("%s-%x", site.Name, sum[:4])
}

func (r *WebsiteReconciler) ensurePage(ctx context.Context, site *webv1.Website) error {
	page := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: pageName(site)}}
	return r.ensure(ctx, site, page, func() { page.Data = map[string]string{"index.html": content(site)} })
}

func (r *WebsiteReconciler) pruneOldPages(ctx context.Context, site *webv1.Website) error {
	var pages corev1.ConfigMapList
	if err := r.List(ctx, &pages, client.InNamespace(site.Namespace), client.MatchingFields{controllerField: string(site.UID)}); err != nil {
		return err
	}
	for _, page := range pages.Items {
		if page.Name == pageName(site) {
			continue
		}
		asListed := client.Preconditions{UID: &page.UID, ResourceVersion: &page.ResourceVersion}
		if err := r.Delete(ctx, &page, asListed); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (r *WebsiteReconciler) ensureDeployment(ctx context.Context, site *webv1.Website) (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	return deployment, r.ensure(ctx, site, deployment, func() {
		template := podTemplate(site)
		deployment.Spec.Replicas = new(site.Spec.Replicas)
		deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: template.Labels}
		// The server fills in defaults, so plain equality would ask for an update in every pass.
		if !equality.Semantic.DeepDerivative(template, deployment.Spec.Template) {
			deployment.Spec.Template = template
		}
	})
}

func podTemplate(site *webv1.Website) corev1.PodTemplateSpec {
	page := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: pageName(site)}}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"web.example.com/site": site.Name}},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{
				Name: "server", Image: "nginx:stable",
				VolumeMounts: []corev1.VolumeMount{{Name: "page", MountPath: "/usr/share/nginx/html"}},
			}},
			Volumes: []corev1.Volume{{Name: "page", VolumeSource: corev1.VolumeSource{ConfigMap: page}}},
		},
	}
}

func rolledOut(d *appsv1.Deployment) bool {
	want, status := *d.Spec.Replicas, d.Status
	return status.ObservedGeneration == d.Generation &&
		status.Replicas == want && status.UpdatedReplicas == want && status.AvailableReplicas == want
}
