package drivers

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kind is a kind of object that worlds are made of.
type Kind struct {
	GVK           schema.GroupVersionKind
	ClusterScoped bool
	// CRD is nil for a built-in kind, or for a type in the Scheme that needs no schema.
	CRD *apiextensionsv1.CustomResourceDefinition
	// Content generates objects, whose metadata and status are dropped. The server must
	// accept each as an update of any other, and store the values as they are written.
	Content *rapid.Generator[client.Object]
}

var (
	words = rapid.SampledFrom([]string{"red", "green", "blue", "amber"})
	keys  = rapid.SampledFrom([]string{"a", "b", "c"})
	data  = rapid.MapOfN(keys, words, 1, 2)
)

func someOf(values *rapid.Generator[string]) *rapid.Generator[[]string] {
	return rapid.SliceOfNDistinct(values, 1, 2, rapid.ID[string])
}

// ConfigMaps is a built-in, namespaced kind that holds a map.
func ConfigMaps() Kind {
	return Kind{
		GVK:     corev1.SchemeGroupVersion.WithKind("ConfigMap"),
		Content: rapid.Map(data, func(data map[string]string) client.Object { return &corev1.ConfigMap{Data: data} }),
	}
}

// Secrets is a built-in, namespaced kind that holds a map of bytes.
func Secrets() Kind {
	return Kind{
		GVK: corev1.SchemeGroupVersion.WithKind("Secret"),
		Content: rapid.Map(data, func(data map[string]string) client.Object {
			secret := &corev1.Secret{Type: corev1.SecretTypeOpaque, Data: map[string][]byte{}}
			for key, value := range data {
				secret.Data[key] = []byte(value)
			}
			return secret
		}),
	}
}

// Deployments is a built-in, namespaced kind with a keyed list, defaults and a status.
func Deployments() Kind {
	pods := map[string]string{"pods": "web"}
	return Kind{
		GVK: appsv1.SchemeGroupVersion.WithKind("Deployment"),
		Content: rapid.Custom(func(t *rapid.T) client.Object {
			spec := appsv1.DeploymentSpec{
				Replicas: new(rapid.Int32Range(1, 3).Draw(t, "replicas")),
				Selector: &metav1.LabelSelector{MatchLabels: maps.Clone(pods)},
			}
			spec.Template.Labels = maps.Clone(pods)
			for _, name := range someOf(keys).Draw(t, "containers") {
				container := corev1.Container{Name: name, Image: "web:" + words.Draw(t, "tag")}
				spec.Template.Spec.Containers = append(spec.Template.Spec.Containers, container)
			}
			return &appsv1.Deployment{Spec: spec}
		}),
	}
}

// ClusterRoles is a built-in, cluster-scoped kind with an atomic list.
func ClusterRoles() Kind {
	rule := rapid.Custom(func(t *rapid.T) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{
			APIGroups: []string{widgetGroup}, Resources: []string{words.Draw(t, "resource")},
			Verbs: someOf(rapid.SampledFrom([]string{"get", "list", "watch"})).Draw(t, "verbs"),
		}
	})
	return Kind{
		GVK: rbacv1.SchemeGroupVersion.WithKind("ClusterRole"), ClusterScoped: true,
		Content: rapid.Map(rapid.SliceOfN(rule, 1, 2), func(rules []rbacv1.PolicyRule) client.Object { return &rbacv1.ClusterRole{Rules: rules} }),
	}
}

const widgetGroup = "drivers.example.com"

// Widgets is a custom, namespaced kind with a number, a keyed list and a set.
func Widgets() Kind { return customKind("Widget", apiextensionsv1.NamespaceScoped) }

// ClusterWidgets is a custom, cluster-scoped kind with the fields of [Widgets].
func ClusterWidgets() Kind { return customKind("ClusterWidget", apiextensionsv1.ClusterScoped) }

func customKind(name string, scope apiextensionsv1.ResourceScope) Kind {
	plural := strings.ToLower(name) + "s"
	return Kind{
		GVK: schema.GroupVersionKind{Group: widgetGroup, Version: "v1", Kind: name}, ClusterScoped: scope == apiextensionsv1.ClusterScoped,
		CRD: &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: plural + "." + widgetGroup},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: widgetGroup, Scope: scope,
				Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: name, Plural: plural},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
					Name: "v1", Served: true, Storage: true,
					Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: widgetSchema()},
				}},
			},
		},
		Content: rapid.Custom(drawWidget),
	}
}

func widgetSchema() *apiextensionsv1.JSONSchemaProps {
	type props = apiextensionsv1.JSONSchemaProps
	text := props{Type: "string"}
	part := props{Type: "object", Required: []string{"name"}, Properties: map[string]props{"name": text, "color": text}}
	return &props{Type: "object", Properties: map[string]props{"spec": {Type: "object", Properties: map[string]props{
		"size":  {Type: "integer"},
		"parts": {Type: "array", XListType: new("map"), XListMapKeys: []string{"name"}, Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &part}},
		"tags":  {Type: "array", XListType: new("set"), Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &text}},
	}}}}
}

func drawWidget(t *rapid.T) client.Object {
	var parts, tags []any
	colors := data.Draw(t, "parts")
	for _, name := range slices.Sorted(maps.Keys(colors)) {
		parts = append(parts, map[string]any{"name": name, "color": colors[name]})
	}
	for _, tag := range someOf(words).Draw(t, "tags") {
		tags = append(tags, tag)
	}
	spec := map[string]any{"size": rapid.Int64Range(1, 9).Draw(t, "size"), "parts": parts, "tags": tags}
	return &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
}
