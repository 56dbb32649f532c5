package manifest_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/input/manifest"
)

const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: db}\n"

func object(apiVersion, kind, metadata string) string {
	return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {" + metadata + "}\n"
}

func documents(texts ...string) string { return strings.Join(texts, "\n---\n") }

func TestValidManifests(t *testing.T) {
	crd := sample("widgets.yaml")
	for name, text := range map[string]string{
		"a custom resource before its CRD": documents(widget+"spec: {size: 1}", crd),
		"nulls, free fields, empty status": documents(crd, widget+"spec: {size: 1, note: , extra: {any: thing}}\nstatus: {}"),
		"one name in two namespaces":       documents(object("v1", "Secret", "name: a"), object("v1", "Secret", "name: a, namespace: b")),
		"one name for two kinds":           documents(object("v1", "Secret", "name: a"), configMap("a")),
		"generated nulls":                  object("apps/v1", "Deployment", "name: a") + "spec: {template: {metadata: {creationTimestamp: null}}}\nstatus: {}",
	} {
		objects := parse(t, text)
		if err := manifest.Validate(objects, nil, nil); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if diff := cmp.Diff(contents(parse(t, text)), contents(objects)); diff != "" {
			t.Errorf("%s: Validate changed the objects:\n%s", name, diff)
		}
	}
}

func TestInvalidManifests(t *testing.T) {
	crd, clean := sample("widgets.yaml"), sample("clean.yaml")
	swap := func(old, replacement string) string { return strings.Replace(clean, old, replacement, 1) }
	role := func(namespace string) string {
		return object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: a, namespace: "+namespace)
	}
	const elsewhere = "name: db, namespace: other"
	for _, c := range []struct{ text, want string }{
		{swap("replicas", "replcias"), `app.yaml:15 (document 2): Deployment web: unknown field "spec.replcias"`},
		{swap("image:", "Image:"), `unknown field "spec.template.spec.containers[0].Image"`},
		{swap("replicas: 2", `replicas: "2"`), "spec.replicas is a string, but must be a whole number"},
		{swap("app: demo", "app: no"), "metadata.labels.app is a boolean, but must be a string; put it in quotes"},
		{swap("cpu: 0.5", "cpu: half"), "spec.template.spec.containers[0].resources.limits.cpu: quantities must match"},
		{configMap("a") + "data: [x]", "data is a list, but must be a map"},
		{configMap("a") + "data: {x: {y: z}}", "data.x is a map, but must be a string"},
		{configMap("a/b"), `metadata.name "a/b" is not valid`},
		{swap("shop", "Shop"), `metadata.namespace "Shop" is not valid`},
		{swap("app: demo", `app: "demo "`), `the label value "demo " is not valid`},
		{swap("app: demo", "my app: demo"), `the label "my app" is not valid`},
		{strings.Replace(crd, "Namespaced", "namespaced", 1), `spec.scope "namespaced" is not valid`},
		{configMap("12"), "metadata.name is a number"},
		{object("v1", "Secret", "name: a") + "data: {password: hunter2!}", "data.password: illegal base64"},
		{object("v1", "Secret", "name: a") + "stringData: {pin: 271828}", "stringData.pin is a number"},
		{object("v1", "Secret", "Name: a"), `unknown field "metadata.Name"`},
		{"apiVersion: v1\nkind: Secret", "app.yaml:1 (document 1): Secret: metadata.name is missing"},
		{object("v1", "Secret", "generateName: a-"), "generateName will not do"},
		{object("v1", "Configmap", "name: a"), "Configmap a: unknown kind in v1; did you mean ConfigMap in v1?"},
		{object("v1", "Deployment", "name: a"), "did you mean Deployment in apps/v1?"},
		{object("v1", "DeleteOptions", "name: a"), "unknown kind"},
		{object("kustomize.config.k8s.io/v1beta1", "Kustomization", ""), "kubectl kustomize"},
		{widget, "give its CRD too"},
		{documents(crd, object("example.com/v1alpha1", "Widget", "name: a")), "did you mean Widget in example.com/v1?"},
		{documents(crd, widget+"spec: {size: 1, colour: red}"), `Widget db: unknown field "spec.colour"`},
		{documents(crd, widget+"spec: {size: big}"), "spec.size in body must be of type integer"},
		{documents(crd, widget+"spec: {}"), "spec.size: Required value"},
		{documents(crd, object("example.com/v1", "Widget", "name: a, lables: {}")), `unknown field "metadata.lables"`},
		{documents(strings.Replace(crd, "scope", "scoep", 1), widget), `unknown field "spec.scoep"`},
		{documents(strings.Replace(crd, "{type: integer}", "{}", 1), widget), "the schema in its CRD widgets.example.com is not valid"},
		{documents(configMap("a"), configMap("a")+"  namespace: default"), "app.yaml:7 (document 2): ConfigMap a: duplicate object, first at app.yaml:1 (document 1)"},
		{documents(role("one"), role("two")), "duplicate object"},
		{documents(object("autoscaling/v1", "HorizontalPodAutoscaler", "name: a"), object("autoscaling/v2", "HorizontalPodAutoscaler", "name: a")), "duplicate object"},
		{documents(strings.Replace(crd, "Namespaced", "Cluster", 1), widget, object("example.com/v1", "Widget", elsewhere)), "duplicate object"},
	} {
		err := manifest.Validate(parse(t, c.text), nil, nil)
		wantError(t, err, c.want)
		if err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("one mistake gives several errors:\n%v", err)
		}
		if err != nil && (strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "271828")) {
			t.Errorf("the error shows a Secret: %v", err)
		}
	}
}

func TestManyMistakesAreListedUpToALimit(t *testing.T) {
	err := manifest.Validate(parse(t, strings.Repeat(configMap("a")+"---\n", 26)), nil, nil)
	wantError(t, err, "(document 2)", "(document 21)", "\nand at least 5 more")
}

func TestExtraKinds(t *testing.T) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.Unmarshal([]byte(sample("widgets.yaml")), crd); err != nil {
		t.Fatal(err)
	}
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Note"}, &corev1.ConfigMap{})
	validate := func(text string) error {
		return manifest.Validate(parse(t, text), []*apiextensionsv1.CustomResourceDefinition{crd}, scheme)
	}
	note := object("example.com/v1", "Note", "name: a")
	if err := validate(documents(widget, note+"data: {a: b}", configMap("a"))); err != nil {
		t.Error(err)
	}
	wantError(t, validate(documents(widget+"spce: {}", note+"dtaa: {}")), `"spce"`, `"dtaa"`)
}
