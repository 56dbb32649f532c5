package manifest_test

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/racer/racer/internal/input/manifest"
)

// inFolder makes the files in a new working directory.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReadFilesFoldersAndStdin(t *testing.T) {
	inFolder(t, map[string]string{
		"app/b.YML": configMap("b"), "app/a.yaml": configMap("a"), "app/empty.yaml": "# off\n",
		"app/deep/c.json": `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c"}}`,
		"app/README.md":   "text", "app/._a.yaml": "\x00\x05", "app/.github/ci.yaml": "on: push",
		"common/d.yaml": configMap("d"), "f.txt": configMap("f"),
	})
	if err := errors.Join(os.Symlink("../common", "app/linked"), os.Symlink(".", "app/loop"), os.Symlink("gone", "app/dangling")); err != nil {
		t.Fatal(err)
	}
	objects, err := manifest.Read([]string{"app", "-", "./app/a.yaml", "f.txt", "common", "-"}, strings.NewReader(configMap("e")))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, object := range objects {
		got = append(got, object.GetName()+" "+filepath.ToSlash(strings.TrimSuffix(object.Origin, ":1 (document 1)")))
	}
	if want := "a app/a.yaml, b app/b.YML, c app/deep/c.json, d app/linked/d.yaml, e standard input, f f.txt"; strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}

func TestReadErrors(t *testing.T) {
	half := strings.Repeat(`{"apiVersion":"v1","kind":"Pod"}`, manifest.MaxObjects/2+1)
	inFolder(t, map[string]string{"docs/README.md": "", "empty.yaml": "---\n", "many/a.json": half, "many/b.json": half})
	for path, want := range map[string]string{
		"docs":       "docs: the folder holds no .yaml, .yml or .json file",
		"empty.yaml": "empty.yaml: there are no objects in it",
		"many":       "more objects than the limit",
		"":           "is empty",
		"-":          "standard input cannot be read",
	} {
		_, err := manifest.Read([]string{path}, nil)
		wantError(t, err, want)
	}
	_, err := manifest.Read([]string{"-"}, rand.Reader)
	wantError(t, err, "standard input: it is larger than the limit")
	if _, err = manifest.Read([]string{"absent.yaml"}, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	if objects, err := manifest.Read(nil, nil); len(objects) > 0 || err != nil {
		t.Errorf("no paths give %v, %v", objects, err)
	}
}

func TestReadPassesOverExceptedFiles(t *testing.T) {
	inFolder(t, map[string]string{"a.yaml": configMap("a"), "expected.yaml": "version: 1"})
	if objects, err := manifest.Read([]string{"."}, nil, "./expected.yaml"); err != nil || len(objects) != 1 {
		t.Errorf("got %v, %v", objects, err)
	}
}

func TestReadCRDsOfAKubebuilderProject(t *testing.T) {
	const head = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\n"
	inFolder(t, map[string]string{
		"crd/bases/widgets.yaml":      sample("widgets.yaml"),
		"crd/kustomization.yaml":      "resources:\n- bases/widgets.yaml\npatches:\n#- path: patches/webhook.yaml\n",
		"crd/kustomizeconfig.yaml":    "nameReference:\n- kind: Service\n  version: v1\n",
		"crd/a/kustomization.yml":     "kind: Kustomization\nresources: [../bases]\n",
		"crd/a/short-name.yaml":       head + "spec: {group: example.com, names: {shortNames: [w]}}\n",
		"crd/patches/webhook.yaml":    head + "spec: {conversion: {strategy: Webhook}}\n",
		"crd/patches/left-over.yaml":  strings.NewReplacer("widgets", "gone", "/v1", "/v1beta1").Replace(head),
		"crd/patches/operations.yaml": "- {op: remove, path: /spec/versions/0}\n",
		"broken/syntax.yaml":          "a: b: c\n",
		"broken/old.yaml":             strings.NewReplacer("widgets", "old", "/v1", "/v1beta1").Replace(head) + "spec: {group: example.com, version: v1, names: {kind: Widget}}\n",
		"broken/kindless.yaml":        "apiVersion: apiextensions.k8s.io/v1\n",
	})
	got, err := manifest.ReadCRDs([]string{"crd"})
	if want := must(manifest.Read([]string{"crd/bases"}, nil)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
	for path, want := range map[string]string{
		"broken/syntax.yaml": "not valid YAML", "broken/old.yaml": "use apiextensions.k8s.io/v1", "broken/kindless.yaml": `"kind" is missing`,
	} {
		_, err := manifest.ReadCRDs([]string{"crd", path})
		wantError(t, err, path, want)
	}
}
