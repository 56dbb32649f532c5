package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

const (
	samples = "../../internal/input/scenariofile/testdata/v1/"
	sample  = samples + "everything.yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEveryKeyReachesTheScenario(t *testing.T) {
	got := must(fileTarget(sample)).Scenario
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
		RaceToolRecords: true, Backend: harness.Fake, Attempts: 5, Timeout: 90 * time.Second, MaxCalls: 200,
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

func TestAnObjectThatTheServerRefusesIsLocated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	text := "version: 1\ncommand: exit 0\n\ngiven:\n  - {apiVersion: v1, kind: ConfigMap, metadata: {name: Upper}}\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s := must(fileTarget(path))
	_, err := harness.Explore(t.Context(), s.Scenario)
	if want := "s.yaml:5 (given[0]): given ConfigMap"; err == nil || !strings.Contains(s.explain(err).Error(), want) {
		t.Errorf("got %v, want %s", s.explain(err), want)
	}
}

func TestMovesDoWhatTheySay(t *testing.T) {
	s := must(fileTarget(sample))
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
