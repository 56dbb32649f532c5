package harness_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func TestATraceWhoseGapTheFixRemovedPassesAfterAWholeSearch(t *testing.T) {
	t.Chdir(t.TempDir())
	wantWords(t, checked(t, pruning(byUID)), "Saved")
	saved, _ := filepath.Glob("testdata/racer/prune/*.trace.json")
	mended := pruning(nil)
	mended.Subject = func(ctx context.Context, env *harness.Env) error {
		return env.Client.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace("default"))
	}
	wantWords(t, strings.Join(harness.Check(t, mended).Notes, "\n"), saved[0], "the file can go")
	wantWords(t, checked(t, mended, harness.WithRuns(1)), "tests nothing now", "cut short")

	// The shrunk world lacks what this one needs.
	needy := mended
	needy.Given = given(configMap("web"), &corev1.ServiceAccount{ObjectMeta: metaOf("needed")})
	needy.SubjectOnly = []harness.Selector{{Kind: "ServiceAccount"}}
	needy.Subject = func(ctx context.Context, env *harness.Env) error {
		if err := env.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "needed"}, &corev1.ServiceAccount{}); err != nil {
			return err
		}
		return mended.Subject(ctx, env)
	}
	wantWords(t, strings.Join(harness.Check(t, needy).Notes, "\n"), "the file can go")
}

func TestAnOutdatedTraceFailsWhileASearchShowsItsCause(t *testing.T) {
	trace := explore(t, pruning(byUID)).Trace(0)
	trace.Case.Schedule[0].Gap.Occurrence = 7
	result, err := harness.Replay(t.Context(), pruning(byUID), trace)
	if err != nil {
		t.Fatal(err)
	}
	wantKinds(t, result, reports.DeletedUnowned)
	if text := result.String(); strings.Contains(text, "can go") || !strings.Contains(text, "by another schedule") {
		t.Error(text)
	}
}
