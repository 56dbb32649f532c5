package project

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/internal/kube"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// files are by path. One that is empty is taken away.
type files map[string]string

const (
	operatorMain = "package main\nimport _ \"sigs.k8s.io/controller-runtime\""
	sizeAndPause = "{replicas: {type: integer}, paused: {type: boolean}}"
	operatorRBAC = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operator}
roleRef: {kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: default, namespace: system}]
`
)

func deployment(name, container string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name + ", namespace: system}, spec: {template: {spec: {containers: [{name: c, " + container + "}]}}}}"
}

// crd takes the keys of the schema of the spec.
func crd(kind, spec string) string {
	plural := strings.ToLower(kind) + "s"
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + plural + `.example.com},
spec: {group: example.com, scope: Namespaced, names: {kind: ` + kind + `, plural: ` + plural + `}, versions: [{name: v1, served: true, storage: true,
schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, ` + spec + `}}}}}]}}`
}

func object(kind, name, spec string) string {
	return "apiVersion: example.com/v1\nkind: " + kind + "\nmetadata: {name: " + name + "}\nspec:\n  " + spec + "\n"
}

// write returns the folder of a small project with some of its files changed.
func write(t *testing.T, changes files) string {
	t.Helper()
	all := files{
		"go.mod": "module example.com/widgets", "cmd/main.go": operatorMain,
		"deploy/crd.yaml": crd("Widget", "properties: "+sizeAndPause), "deploy/rbac.yaml": operatorRBAC,
		"deploy/operator.yaml":  deployment("operator", "command: [/manager, -a], args: [-b], env: [{name: A, value: a}, {name: B, value: b}]"),
		"config/samples/w.yaml": object("Widget", "w", "replicas: 1"),
	}
	maps.Copy(all, changes)
	dir := t.TempDir()
	for name, content := range all {
		if content == "" {
			continue
		}
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func find(t *testing.T, changes files) *Project {
	t.Helper()
	p, err := Find(write(t, changes))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWhatWasFoundIsSaid(t *testing.T) {
	p := find(t, nil)
	same(t, p.String(), `main      cmd
install   deploy: 1 CRD, 0 webhooks, 2 RBAC rules, the workload system/operator
samples   config/samples/w.yaml: create Widget default/w; set spec.replicas to 2; set spec.replicas back to 1; `+
		"set spec.paused to true; set spec.paused back to false; delete it; create it again\n")
	same(t, string(kube.JSON(p.LifeCycles[0].Steps[:2])), `[{"name":"create Widget default/w","create":[{"apiVersion":"example.com/v1","kind":"Widget",`+
		`"metadata":{"name":"w","namespace":"default"},"spec":{"replicas":1}}]},{"name":"set spec.replicas to 2","patch":`+
		`{"object":{"group":"example.com","kind":"Widget","namespace":"default","name":"w"},"version":"v1","merge":{"spec":{"replicas":2}}}}]`)
}

func TestTheMainPackage(t *testing.T) {
	two := func(more files) files {
		maps.Copy(more, files{"cmd/main.go": "", "cmd/a/main.go": operatorMain, "cmd/b/main.go": operatorMain})
		return more
	}
	for name, c := range map[string]struct {
		files        files
		module, main string
	}{
		"beside tools": {files{"hack/gen/main.go": operatorMain, "cli/main.go": "package main", "vendor/x/main.go": operatorMain}, ".", "./cmd"},
		"through a package": {files{
			"cmd/main.go": "", "main.go": "package main\nimport _ \"example.com/widgets/app\"", "app/app.go": "package app\nimport _ \"k8s.io/client-go/util/workqueue\"",
		}, ".", "."},
		"in a module below": {files{"go.mod": "", "cmd/main.go": "", "op/go.mod": "module op", "op/cmd/main.go": operatorMain}, "op", "./cmd"},
		"by the Dockerfile": {two(files{"Dockerfile": "# go build ./cmd/a\nRUN go build \\\r\n -o manager cmd/b/main.go"}), ".", "./cmd/b"},
		"by the Makefile":   {two(files{"Makefile": "all:\n\t$(GO) build -o bin/cli ./cmd/a\n\t$(GO) build -o bin/manager ./cmd/b"}), ".", "./cmd/b"},
		"by the command":    {two(files{"deploy/operator.yaml": deployment("operator", "command: [/bin/b]")}), ".", "./cmd/b"},
		"by the image":      {two(files{"deploy/operator.yaml": deployment("operator", "image: 'ko://example.com/widgets/cmd/b'")}), ".", "./cmd/b"},
		"by racer.yaml":     {two(files{"racer.yaml": "version: 1\nmain: ./cmd/b/main.go"}), ".", "./cmd/b"},
	} {
		t.Run(name, func(t *testing.T) {
			p := find(t, c.files)
			same(t, []string{p.relative(p.ModuleDir), p.Main}, []string{c.module, c.main})
		})
	}
}

func TestTheManifests(t *testing.T) {
	kustomized := files{
		"deploy/crd.yaml": "", "config/default/kustomization.yaml": "resources: [a.yaml]", "config/default/a.yaml": deployment("other", ""),
		"config/crd/widgets.yaml": crd("Widget", "properties: "+sizeAndPause),
	}
	p := find(t, kustomized)
	same(t, p.installedBy, []string{"config/default", "config/crd"})
	same(t, p.Install.Operator.Name, "other")

	kustomized["config/cluster/kustomization.yaml"] = "resources: [../default, rbac.yaml, crd.yaml]"
	kustomized["config/cluster/rbac.yaml"], kustomized["config/cluster/crd.yaml"] = operatorRBAC, kustomized["config/crd/widgets.yaml"]
	same(t, find(t, kustomized).installedBy, []string{"config/cluster"})

	kustomized["config/default/kustomization.yaml"], kustomized["config/default/rbac.yaml"] = "resources: [a.yaml, rbac.yaml]", operatorRBAC
	kustomized["config/cluster/kustomization.yaml"] = "resources: [../default, crd.yaml]"
	same(t, find(t, kustomized).installedBy, []string{"config/default", "config/crd"})

	p = find(t, files{"config/samples/w.yaml": "", "deploy/cr.yaml": object("Widget", "w", "replicas: 1"), "deploy/values.yaml": "a: b"})
	same(t, p.LifeCycles[0].Name, "deploy/cr.yaml")
}

func TestArgumentsAndEnvironment(t *testing.T) {
	p := find(t, files{"racer.yaml": "version: 1\nargs: [-c]\nenv: {A: mine}\nignore: [{kind: widgets}]"})
	same(t, [][]string{p.Args, p.Env}, [][]string{{"-a", "-b", "-c"}, {"B=b", "A=mine"}})
	same(t, p.Rules.File.Ignore[0].Kind, "Widget.example.com")

	p = find(t, files{"deploy/operator.yaml": deployment("operator", `command: [sh, -ec, "cd / && exec /manager -a"]`)})
	same(t, p.Args, []string{"-a"})

	p = find(t, files{"cmd/main.go": "", "racer.yaml": "version: 1\ncommand: [python3, op.py]"})
	same(t, [][]string{p.Command, p.Args}, [][]string{{"python3", "op.py"}, nil})
}

func TestAScenarioFileIsPassedOver(t *testing.T) {
	p := find(t, files{"racer.yaml": "version: 1\ncommand: [bin/operator]\nuntilQuiet: true"})
	same(t, p.Main, "./cmd")
	same(t, strings.Contains(p.String(), "racer.yaml is a scenario file"), true)
}

func TestMistakesAreNamed(t *testing.T) {
	settings := func(text string) files { return files{"racer.yaml": "version: 1\n" + text} }
	for want, changes := range map[string]files{
		"it has no Go main package":                           {"cmd/main.go": ""},
		"is in no Go module":                                  {"go.mod": ""},
		"operator: a, b\nSettle it with these lines":          {"cmd/main.go": "", "a/main.go": operatorMain, "b/main.go": operatorMain},
		"version: 1\n  deployment: b":                         {"deploy/operator.yaml": deployment("a", ""), "deploy/b.yaml": deployment("b", "")},
		"install: [path/to/manifests]":                        {"deploy/crd.yaml": "", "deploy/rbac.yaml": "", "deploy/operator.yaml": ""},
		"gone.yaml":                                           {"config/default/kustomization.yaml": "resources: [gone.yaml]"},
		"rbac.yaml:2 (document 1): not valid YAML":            {"deploy/rbac.yaml": "apiVersion: v1\nkind: a: b"},
		"found no sample of Widget":                           {"config/samples/w.yaml": ""},
		"w.yaml:6 (document 1): Widget w: spec.paused":        {"config/samples/w.yaml": object("Widget", "w", "replicas: 1\n  paused: maybe")},
		`w.yaml:5 (document 1): Widget w: unknown field "spe`: {"config/samples/w.yaml": "", "examples/w.yaml": object("Widget", "w", "replcas: 1")},
		"w.yaml:5 (document 1): not valid YAML":               {"config/samples/w.yaml": object("Widget", "w", "a: b: c")},
		"did you mean Widget in example.com?":                 {"config/samples/w.yaml": object("Widgt", "w", "")},
		"metadata.name is not valid":                          {"config/samples/w.yaml": object("Widget", "My Widget", "")},
		"did you mean Widget in example.com/v1?":              {"config/samples/w.yaml": strings.Replace(object("Widget", "w", ""), "v1", "v2", 1)},
		"too few":                                             {"deploy/crd.yaml": crd("Widget", "properties: "+sizeAndPause+", x-kubernetes-validations: [{rule: self.replicas > 1, message: too few}]")},
		"could not fill it":                                   {"deploy/crd.yaml": crd("Widget", "required: [a], properties: {a: {type: string, pattern: ^xyz$}}"), "config/samples/w.yaml": object("Widget", "w", "")},
		"racer.yaml:2: smples: unknown key":                   settings("smples: [a]"),
		"racer.yaml:2: main: ":                                settings("main: deploy"),
		"racer.yaml:2: install[0]: there is no":               settings("install: [gone]"),
		"racer.yaml:2: samples[0]: there is no":               settings("samples: [gone]"),
		"racer.yaml:2: deployment: the manifests have no":     settings("deployment: gone"),
		"racer.yaml:2: helm: deploy is no chart":              settings("helm: {set: [a=b]}"),
		"racer.yaml:2: exec[0].match":                         settings("exec: [{match: '('}]"),
		"racer.yaml:2: http[0].match":                         settings("http: [{match: '('}]"),
		"racer.yaml:2: http[0].status":                        settings("http: [{status: 42}]"),
		`racer.yaml:2: pause: "5" is not`:                     settings("pause: '5'"),
		"racer.yaml:2: standIn: it needs":                     settings("standIn: {command: [db]}"),
		"racer.yaml:2: standIn.ports[1]: want":                settings("standIn: {command: [db], ports: [80, 80]}"),
		"racer.yaml:2: protect[0]: unknown kind":              settings("protect: [{kind: Wdget}]"),
		"racer.yaml:2: steps[0]: a step has one of":           settings("steps: [{name: a, patch: {}}]"),
		"racer.yaml:2: steps[0].patch: spec.replicas":         settings("steps: [{name: a, target: {kind: Widget, name: w}, patch: {spec: {replicas: a}}}]"),
	} {
		if _, err := Find(write(t, changes)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
