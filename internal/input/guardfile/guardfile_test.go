package guardfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/racer/racer/internal/input/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load(t *testing.T, text string) (*Expected, error) {
	path := filepath.Join(t.TempDir(), "e.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestAStoredFileOpensAndIsWrittenAsItWas(t *testing.T) {
	const sample = "testdata/v1/expected.yaml"
	want := &Expected{
		Version: 1, Namespace: "team", BreakGlass: map[string]any{"metadata": map[string]any{"labels": map[string]any{"doomed": "yes", "keep": nil}}},
		Users:  []User{{Name: "on", Groups: []string{"ops"}, OwnRoles: true}},
		Tables: map[string]Table{"Secret/team/vault": {"*": {"crd": "denied", "owner": "hangs"}, "on": {"delete": "deleted"}}},
	}
	if diff := cmp.Diff(want, must(Load(sample)), cmpopts.IgnoreUnexported(Expected{})); diff != "" {
		t.Error(diff)
	}
	var written strings.Builder
	if err := want.Write(&written); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(must(os.ReadFile(sample))), written.String()); diff != "" {
		t.Error(diff)
	}
}

func TestAFileThatCouldNotFailOrCannotBeMetIsRefused(t *testing.T) {
	const head = "version: 1\ntables:\n  Secret/a:\n"
	for text, want := range map[string]string{
		"version: 1\n":                        `it has no "tables"`,
		"version: 2\n":                        "use a newer racer",
		"apiVersion: v1\n":                    "this is a Kubernetes manifest",
		"version: 1\ntable: {}\n":             `e.yaml:2: table: unknown key; did you mean "tables"?`,
		head:                                  "e.yaml:3: tables.Secret/a: this is empty, and must be a map",
		head + "    {}":                       "it has no row",
		head + "    dev: {}":                  "at least one outcome",
		head + "    dev: {delte: denied}":     `e.yaml:4: tables.Secret/a.dev.delte: unknown path; did you mean "delete"?`,
		head + "    dev: {delete: deny}":      `unknown outcome "deny"`,
		head + "    dev: {delete: }":          "this is empty, and must be a string",
		"version: 1\nusers: [{groups: [a]}]":  `users[0]: each user needs a "name"`,
		head + "    a: {}\n    a: {crd: a}\n": `duplicate key "a"`,
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

func chart(oldNew ...string) (*World, error) {
	text := strings.NewReplacer(oldNew...).Replace(string(must(os.ReadFile("testdata/rendered.yaml"))))
	return NewWorld(must(manifest.Parse("rendered.yaml", []byte(text))), "team")
}

func names(w *World, objects []manifest.Object) string {
	var all []string
	for _, o := range objects {
		all = append(all, w.Name(o))
	}
	return strings.Join(all, " ")
}

func TestAChartKeepsWhatWorksWithoutItsWorkloads(t *testing.T) {
	w := must(chart())
	const kept = "CustomResourceDefinition/boxen.example.com ValidatingAdmissionPolicy/keep Box/team/a Box/other/a Secret/team/a ClusterRole/reader"
	if got := names(w, w.Objects); got != kept {
		t.Errorf("kept %s", got)
	}
	if _, converts := w.Objects[0].Object["spec"].(map[string]any)["conversion"]; converts {
		t.Error("the CRD still calls its webhook")
	}
	for _, leftOut := range []string{"ValidatingWebhookConfiguration hook", "APIService v1.metrics.example.com", "Pod smoke, Job migrate-", "ServiceMonitor web"} {
		if !strings.Contains(strings.Join(w.Notes, "\n"), leftOut) {
			t.Errorf("no note names %s: %q", leftOut, w.Notes)
		}
	}
}

func TestAMisspeltPolicyIsRefusedAndNotLeftOut(t *testing.T) {
	for _, swap := range [][]string{{"kind: ValidatingAdmissionPolicy", "kind: ValidatingAdmisionPolicy"}, {"admissionregistration.k8s.io", "admission.k8s.io"}} {
		if _, err := chart(swap...); err == nil || !strings.Contains(err.Error(), "unknown kind") {
			t.Errorf("with %s: got %v", swap[1], err)
		}
	}
}

func TestTheGuardedObjectsAreThoseWhoseDeleteAPolicyMatches(t *testing.T) {
	const rule = "operations: [DELETE], apiGroups: [example.com], resources: [boxen]"
	for other, want := range map[string]string{
		rule: "Box/team/a Box/other/a",
		`operations: ["*"], apiGroups: ["*"], resources: ["*/*"]`:                 "Box/team/a Box/other/a Secret/team/a ClusterRole/reader",
		`operations: [DELETE], apiGroups: [""], resources: ["*"]`:                 "Secret/team/a",
		"operations: [UPDATE], apiGroups: [example.com], resources: [boxen]":      "",
		"operations: [DELETE], apiGroups: [example.com], resources: [boxen/lids]": "",
	} {
		w := must(chart(rule, other))
		if got := names(w, must(w.Guarded())); got != want {
			t.Errorf("%s: got %q", other, got)
		}
	}
}

func TestFind(t *testing.T) {
	w := must(chart())
	for name, want := range map[string]string{
		"secrets/a": "Secret/team/a", "bx/other/a": "Box/other/a", "clusterroles.rbac.authorization.k8s.io/reader": "ClusterRole/reader",
		"Box/a": "it names both Box/team/a and Box/other/a", "Secret/b": "of that kind there are Secret/team/a", "cm/a": "the manifests hold no ConfigMap",
		"Secret": "want KIND/NAME", "Secrt/a": `did you mean "Secret"?`, "crd/boxen.example.com": "the path crd",
	} {
		if o, err := w.Find(name); err == nil && w.Name(o) != want || err != nil && (!strings.Contains(want, " ") || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, %v", name, o, err)
		}
	}
}

func TestANameHasItsGroupOnlyBesideANamesake(t *testing.T) {
	for kind, want := range map[string]string{"Box": "Box/team/a", "Secret": "Secret.example.com/team/a"} {
		w := must(chart("Box", kind))
		if got := w.Name(must(w.Find(want))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
