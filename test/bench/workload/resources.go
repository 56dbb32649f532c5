package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
)

var themes = &apiextensionsv1.CustomResourceDefinition{
	ObjectMeta: metav1.ObjectMeta{Name: "themes.example.com"},
	Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Theme", ListKind: "ThemeList", Plural: "themes", Singular: "theme"},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
			Name: "v1", Served: true, Storage: true,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
				Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"colour": {Type: "string"}},
			}},
		}},
	},
}

func theme(name string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Theme", "colour": "blue"}}
	o.SetNamespace("default")
	o.SetName(name)
	return o
}

// managing gives one manager that many custom resources, each of which gets a ConfigMap.
func managing(resources int) harness.Scenario {
	s := harness.Scenario{CRDs: []*apiextensionsv1.CustomResourceDefinition{themes}, Manager: func(mgr manager.Manager) error {
		c := mgr.GetClient()
		return builder.ControllerManagedBy(mgr).For(theme("")).Owns(&corev1.ConfigMap{}).
			Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
				return reconcile.Result{}, render(ctx, c, request.NamespacedName)
			}))
	}}
	for i := range resources {
		s.Given = append(s.Given, theme(fmt.Sprint("shop-", i)))
	}
	return s
}

func render(ctx context.Context, c client.Client, key client.ObjectKey) error {
	parent, child := theme(key.Name), configMap(key.Name, nil)
	if err := c.Get(ctx, key, parent); err != nil || parent.GetDeletionTimestamp() != nil {
		return client.IgnoreNotFound(err)
	}
	_, err := controllerutil.CreateOrUpdate(ctx, c, child, func() error {
		child.Data = map[string]string{"colour": fmt.Sprint(parent.Object["colour"])}
		return controllerutil.SetControllerReference(parent, child, c.Scheme())
	})
	return err
}
