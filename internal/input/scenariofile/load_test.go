package scenariofile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"
)

const sample = "testdata/v1/everything.yaml"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scenarioOf reads text as if it were a file beside the sample.
func scenarioOf(text string) (*Scenario, error) {
	f, err := parse("testdata/v1/s.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return f.Scenario(nil)
}

func TestTheSamplesSetEveryKey(t *testing.T) {
	controllers := reflect.ValueOf(*must(Load(filepath.Join(filepath.Dir(sample), "controllers.yaml"))))
	for field, value := range reflect.ValueOf(*must(Load(sample))).Fields() {
		if value.IsZero() && controllers.FieldByName(field.Name).IsZero() {
			t.Errorf("no sample sets %s", field.Name)
		}
	}
}

func TestDefaults(t *testing.T) {
	s := must(scenarioOf("version: 1\ncommand: exit 0\ngiven:\nsetup:\n"))
	if s.File.Name != "s" || s.Timeout != DefaultTimeout || s.Setup != nil || s.Subject.Resident {
		t.Errorf("got %+v", s)
	}
	if name := defaultName("examples/helm/scenario.yaml"); name != "helm" {
		t.Errorf("named %q, want the folder's name", name)
	}
}

func TestEveryFormOfAFileMeansTheSame(t *testing.T) {
	text := string(must(os.ReadFile(sample)))
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	want := must(Load(sample))
	for name, content := range map[string]string{
		"crlf.yaml":    "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"utf16.yaml":   string(wide),
		"markers.yaml": "# note\n---\n---\n" + text + "---\n",
		"plain.json":   string(must(yaml.YAMLToJSON([]byte(text)))),
		"merged.yaml":  strings.Replace(text, "attempts: 5", "<<: {attempts: 5}", 1),
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Load(path); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(File{})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

const head = "version: 1\ncommand: exit 0\n"

type mistake struct{ Text, Want string }

// mistakes returns the files that must be refused. The tests of the JSON Schema read the same list.
func mistakes() []mistake {
	var listed []mistake
	if err := yaml.Unmarshal(must(os.ReadFile("testdata/mistakes.yaml")), &listed); err != nil || len(listed) == 0 {
		panic(fmt.Sprint("no mistakes were read: ", err))
	}
	return append(listed, mistake{head + "given: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "nests deeper than the limit"})
}

func TestMistakesAreNamed(t *testing.T) {
	for _, m := range mistakes() {
		if _, err := scenarioOf(m.Text); err == nil || !strings.Contains(err.Error(), m.Want) {
			t.Errorf("%q\n got %v\nwant %s", m.Text, err, m.Want)
		}
	}
}

func TestKindsAreSpeltAsKubectlTakesThem(t *testing.T) {
	s := must(scenarioOf(head + `crds: [crd.yaml]
protect: [{kind: pvc}, {kind: configmaps}, {kind: deploy.apps}, {kind: widgets}]
allow: [{kind: leaked, objects: {kind: SVC}, reason: none}]
moves: [{name: a, target: {apiVersion: v1, kind: cm, name: a}, patch: {}}]
`))
	want := []Selector{{Kind: "PersistentVolumeClaim"}, {Kind: "ConfigMap"}, {Kind: "Deployment.apps"}, {Kind: "Widget.example.com"}}
	if !cmp.Equal(s.File.Protect, want) || s.File.Allow[0].Objects.Kind != "Service" {
		t.Errorf("got %+v and %+v", s.File.Protect, s.File.Allow)
	}
}

func TestAKindThatTheSetUpMayInstallIsPassedOn(t *testing.T) {
	s := must(scenarioOf(head + "setup: exit 0\nprotect: [{kind: gizmos}, {kind: pvc}]\n"))
	if want := []Selector{{Kind: "gizmos"}, {Kind: "PersistentVolumeClaim"}}; !cmp.Equal(s.File.Protect, want) {
		t.Errorf("got %+v", s.File.Protect)
	}
}

func TestAFolderGivesItsScenarioFilesEvenThoseWithMistakes(t *testing.T) {
	t.Chdir(t.TempDir())
	scenarios := map[string]string{
		"a.yaml": head, "deep/b.json": `{"version": 1, "command": "ls"}`, "misspelt.yaml": "version: 1\ncomand: ls\n",
		"no-version.yml": "command: ls\n", "syntax.yaml": head + "\tgiven: [",
	}
	others := map[string]string{
		"pod.yaml": "apiVersion: v1\nkind: Pod\n", "chart/Chart.yaml": "version: 1.0.0\n", "chart/values.yaml": head, ".hidden/c.yaml": head,
		"out/report.json": `{"version": 1, "scenarios": []}`, "template.yaml": "{{ if .on }}\na: b", "other/kustomization.yaml": "resources: []\n",
	}
	for _, files := range []map[string]string{scenarios, others} {
		for path, text := range files {
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
	}
	if got, err := InFolder("."); err != nil || !slices.Equal(got, slices.Sorted(maps.Keys(scenarios))) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := InFolder("other"); err == nil || !strings.Contains(err.Error(), "holds no scenario file") {
		t.Errorf("got %v", err)
	}
}

func TestSelectorsOfFlags(t *testing.T) {
	for text, want := range map[string]Selector{
		"a.io/app=demo": {Labels: "a.io/app=demo"}, "!keep": {Labels: "!keep"}, "Secret": {Kind: "Secret"},
		"Secret/db-*": {Kind: "Secret", Name: "db-*"}, "*/team/web": {Namespace: "team", Name: "web"},
	} {
		if got, err := ParseSelector(text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "Secret/", "a/b/c/d"} {
		if _, err := ParseSelector(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

// FuzzParse checks that any text gives a scenario, or an error that names a file. It runs no command.
func FuzzParse(f *testing.F) {
	f.Add(string(must(os.ReadFile(sample))))
	for _, m := range mistakes() {
		f.Add(m.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parse("testdata/v1/s.yaml", []byte(text))
		if err == nil {
			// A made-up path could be anywhere on the machine.
			manifests := slices.Concat(file.Given, file.CRDs)
			for _, move := range file.Moves {
				if move.Manifest != nil {
					manifests = append(manifests, *move.Manifest)
				}
			}
			if slices.ContainsFunc(manifests, func(m Manifest) bool { return m.Path != "" && !filepath.IsLocal(m.Path) }) {
				return
			}
			var s *Scenario
			if s, err = file.Scenario(nil); err == nil && (s.File.Name == "" || s.Subject == nil || s.Timeout <= 0) {
				t.Errorf("an incomplete scenario was accepted: %+v", s)
			}
		}
		if err != nil && !strings.HasPrefix(err.Error(), "testdata/v1/") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
