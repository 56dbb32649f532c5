package controller

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	webv1 "github.com/racer/racer/examples/operator/api/v1"
)

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(webv1.AddToScheme(scheme))
	return scheme
}

func newSite() *webv1.Website {
	return &webv1.Website{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"},
		Spec:       webv1.WebsiteSpec{HTML: "Open", Replicas: 2},
	}
}

func oldPage(site *webv1.Website) *corev1.ConfigMap {
	owner := metav1.NewControllerRef(site, webv1.GroupVersion.WithKind("Website"))
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop-old", OwnerReferences: []metav1.OwnerReference{*owner}},
	}
}

func newDirectory() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: directoryName},
		Data:       map[string]string{"blog": "/blog"},
	}
}
