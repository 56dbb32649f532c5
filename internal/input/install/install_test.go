package install

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/racer/racer/internal/kube"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(t *testing.T, path string) *Install {
	t.Helper()
	install, err := Read([]string{path}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return install
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func rule(namespace, verb, group, resource string) Rule {
	return Rule{namespace, rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}}}
}

func TestAKustomization(t *testing.T) {
	install := read(t, "testdata/kustomized")
	same(t, install.Operator, &Operator{
		Name: "w-one", Namespace: "widgets", ServiceAccount: "w-account", Image: "widgets", Kind: "Deployment", Template: install.Operator.Template,
		Command: []string{"/manager"}, Args: []string{"--level=debug", "--in=widgets", "$(NS)", "$(UNSET)"},
		Env: []string{"APP=one", "C_level=debug", "MEMORY=64", "NS=widgets", "TOKEN=hush", "URL=widgets/hush"},
		Files: map[string][]byte{
			namespaceFile: []byte("widgets"), "/etc/all/level": []byte("debug"), "/level.txt": []byte("debug"),
			"/etc/pod/labels": []byte(`app="one"`), "/etc/pod/in/token": []byte("hush"),
		},
		Dirs: []string{"/tmp"}, Certificates: []string{"/certs"}, WebhookPort: 9443,
		Rules:        []Rule{rule("", "watch", "example.com", "widgets"), rule("widgets", "get", "", "secrets")},
		UnknownRoles: []string{"ClusterRole view"},
	})
	same(t, install.Operator.Template.Labels["app"], "one")
	var names []string
	for _, o := range install.Objects {
		names = append(names, o.GetKind())
	}
	same(t, names, []string{"Namespace", "ServiceAccount", "Secret", "Service", "Service", "ValidatingWebhookConfiguration", "ConfigMap"})
	same(t, install.Skipped, []string{
		"the webhook other.example.com: w-two serves it, and only the operator runs",
		"Deployment widgets/w-two: only the operator runs",
		"Certificate widgets/w-serving: cert-manager.io/v1 is not served",
	})
	same(t, string(kube.JSON(install.Objects[5].Object["webhooks"])), `[{"admissionReviewVersions":["v1beta1"],`+
		`"clientConfig":{"service":{"name":"w-one","namespace":"widgets"}},"failurePolicy":"Ignore","matchPolicy":"Exact",`+
		`"name":"own.example.com","sideEffects":"NoneOnDryRun","timeoutSeconds":30}]`)
	same(t, string(kube.JSON(install.CRDs[0].Spec.Versions)), `[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":`+
		`{"type":"object","properties":{"spec":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},`+
		`"x-kubernetes-preserve-unknown-fields":true}},"subresources":{"status":{}}}]`)
}

func TestARoleWithNoWorkload(t *testing.T) {
	install := read(t, folder(t, map[string]string{"role.yaml": `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole,
  metadata: {name: manager}, rules: [{verbs: [get], apiGroups: [""], resources: [pods]}]}`}))
	same(t, install.Operator, &Operator{Namespace: "default", ServiceAccount: "default", Rules: []Rule{rule("", "get", "", "pods")}})
}

func deployment(name, containers string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name + "}, spec: {template: {spec: {containers: " + containers + "}}}}"
}

func TestSeveralThatCouldBeTheOperator(t *testing.T) {
	dir := folder(t, map[string]string{"a.yaml": deployment("a", "[{name: c}]"), "b.yaml": deployment("b", "[{name: c}, {name: d, args: [it]}]")})
	for _, c := range []struct {
		options Options
		want    ChoiceError
	}{
		{Options{}, ChoiceError{"deployment", "", []string{"a", "b"}}},
		{Options{Deployment: "z"}, ChoiceError{"deployment", "z", []string{"a", "b"}}},
		{Options{Deployment: "b"}, ChoiceError{"container", "", []string{"c", "d"}}},
	} {
		_, err := Read([]string{dir}, c.options)
		got, _ := errors.AsType[*ChoiceError](err)
		same(t, got, &c.want)
	}
	install, err := Read([]string{dir}, Options{Deployment: "b", Container: "d"})
	if err != nil {
		t.Fatal(err)
	}
	same(t, install.Operator.Args, []string{"it"})
}

func TestTheLaterOfTwoObjectsHolds(t *testing.T) {
	install := read(t, folder(t, map[string]string{"a.yaml": deployment("a", "[{name: c}]"), "b.yaml": deployment("a", "[{name: c, args: [later]}]")}))
	same(t, install.Operator.Args, []string{"later"})
	same(t, len(install.Skipped), 1)
}

// Only the check is called, so that a mistake in it cannot fetch anything.
func TestWhatIsRemoteIsRefused(t *testing.T) {
	for _, text := range []string{
		"resources: [https://example.invalid/a.yaml]", "Bases: [github.com/a/b]", "components: ['git@example.invalid:a/b']",
		"patches: [{path: 'http://example.invalid/a'}]", "configMapGenerator: [{files: ['a=https://example.invalid/a']}]",
		`transformers: ["{apiVersion: builtin, path: 'https://example.invalid/a'}"]`,
	} {
		files := &localFiles{FileSystem: filesys.MakeFsOnDisk()}
		_, err := files.ReadFile(filepath.Join(folder(t, map[string]string{"kustomization.yaml": text}), "kustomization.yaml"))
		if err == nil || !strings.Contains(err.Error(), "is remote") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"gone.yaml":                      {"kustomization.yaml": "resources: [gone.yaml]"},
		"kustomization.yaml:2":           {"kustomization.yaml": "\nresources: a: b"},
		"--enable-helm":                  {"kustomization.yaml": "helmCharts: [{name: a}]"},
		"holds no manifests":             {"README": ""},
		"containers[0].args is a string": {"a.yaml": deployment("a", "[{name: c, args: one}]")},
		`mount the volume "v"`:           {"a.yaml": deployment("a", "[{name: c, volumeMounts: [{name: v}]}]")},
	} {
		if _, err := Read([]string{folder(t, files)}, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestPatchesAsOldKustomizeTookThem(t *testing.T) {
	install := read(t, folder(t, map[string]string{
		"kustomization.yaml": "resources: [a.yaml]\npatches: [patch.yaml]",
		"a.yaml":             deployment("a", "[{name: c}]"), "patch.yaml": deployment("a", "[{name: c, args: [patched]}]"),
	}))
	same(t, install.Operator.Args, []string{"patched"})
}
