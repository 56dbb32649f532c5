package scenariofile

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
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

func TestEveryKeyReachesTheScenario(t *testing.T) {
	f := must(Load(sample))
	for field, value := range reflect.ValueOf(*f).Fields() {
		if value.IsZero() {
			t.Errorf("the sample does not set %s", field.Name)
		}
	}
	got := must(f.Scenario(nil)).Scenario
	want := harness.Scenario{
		Name: "everything", Description: "every key of version 1",
		OnlyMoves:   []reports.MoveKind{reports.MoveRecreate, reports.MoveCrash},
		SubjectOnly: []harness.Selector{{Kind: "Widget", Fields: []string{"spec.size"}}},
		Ignore:      []harness.Selector{{Namespace: "kube-*"}},
		Protect:     []harness.Selector{{Kind: "Deployment.apps", Name: "db-?"}}, ProtectStrangers: true,
		Own:    []harness.Selector{{Labels: "app=demo"}},
		Allow:  []harness.Allowance{{Kind: reports.LostWrite, On: harness.Selector{Kind: "ConfigMap"}, Reason: "the last writer wins"}},
		Expect: []reports.Kind{reports.DeletedReplacement}, ExpectDeeper: []reports.Kind{reports.Leaked},
		StaleReads: harness.On, Faults: true, GarbageCollector: true, CollectorInGaps: true,
		Backend: harness.Fake, Attempts: 5, Timeout: 90 * time.Second, MaxCalls: 200,
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(want), cmpopts.IgnoreFields(want, "Subject", "Setup", "Given", "Moves")); diff != "" {
		t.Error(diff)
	}
	var names []string
	for _, o := range got.Given {
		names = append(names, o.GetName())
	}
	if !slices.Equal(names, []string{"widgets.example.com", "big", "web"}) || got.Subject == nil || got.Setup == nil {
		t.Errorf("given %v, in %+v", names, got)
	}
}

func TestDefaults(t *testing.T) {
	s := must(scenarioOf("version: 1\ncommand: exit 0\ngiven:\nsetup:\n"))
	if s.Name != "s" || s.Timeout != DefaultTimeout || s.Setup != nil || !cmp.Equal(s.Ignore, helmRecords) {
		t.Errorf("got %+v", s.Scenario)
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

func TestAnObjectThatTheServerRefusesIsLocated(t *testing.T) {
	s := must(scenarioOf(head + "crds: [crd.yaml]\ngiven:\n  - {apiVersion: example.com/v1, kind: Widget, metadata: {name: Upper}}\n"))
	_, err := harness.Explore(t.Context(), s.Scenario)
	if want := "s.yaml:5 (given[0]): given Widget"; err == nil || !strings.Contains(s.Explain(err).Error(), want) {
		t.Errorf("got %v, want %s", s.Explain(err), want)
	}
}

func TestMovesDoWhatTheySay(t *testing.T) {
	s := must(must(Load(sample)).Scenario(nil))
	var web, widget, recreated *unstructured.Unstructured
	done := errors.New("done")
	_, err := harness.Explore(t.Context(), harness.Scenario{
		Given: s.Given, Subject: s.Subject, Timeout: time.Minute,
		Setup: func(ctx context.Context, env *harness.Env) error {
			stored := func(given client.Object, namespace string) *unstructured.Unstructured {
				o := given.(*unstructured.Unstructured).DeepCopy()
				return must(o, env.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: o.GetName()}, o))
			}
			for _, move := range s.Moves {
				widget = stored(s.Given[1], "team")
				if err := move.Do(ctx, env); err != nil {
					return err
				}
			}
			web, recreated = stored(s.Given[2], "default"), stored(s.Given[1], "team")
			return done
		},
	})
	if !errors.Is(err, done) {
		t.Fatal(err)
	}
	if !cmp.Equal(web.Object["data"], map[string]any{"merged": "1", "applied": "1"}) {
		t.Errorf("after the merge patch and the apply: %v", web)
	}
	if !cmp.Equal(widget.Object["status"], map[string]any{"phase": "Ready"}) {
		t.Errorf("after the JSON patch: %v", widget)
	}
	if recreated.GetUID() == widget.GetUID() {
		t.Error("the recreated object has the old UID")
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
			if s, err = file.Scenario(nil); err == nil && (s.Name == "" || s.Subject == nil || s.Timeout <= 0) {
				t.Errorf("an incomplete scenario was accepted: %+v", s)
			}
		}
		if err != nil && !strings.HasPrefix(err.Error(), "testdata/v1/") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
