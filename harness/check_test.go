package harness_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// spy is a test whose failures are looked at rather than reported.
type spy struct {
	*testing.T
	failures string
}

func (s *spy) Errorf(format string, args ...any) { s.failures += fmt.Sprintf(format, args...) + "\n" }

func checked(t *testing.T, scenario harness.Scenario, options ...harness.Option) string {
	t.Helper()
	s := &spy{T: t}
	harness.Check(s, scenario, options...)
	return s.failures
}

func TestCheckSavesAndReplaysTraces(t *testing.T) {
	t.Chdir(t.TempDir())
	wantWords(t, checked(t, pruning(byUID)), "FAIL prune", "fixtures_test.go:", "go test -run '^TestCheckSavesAndReplaysTraces$'", "Saved testdata/racer/prune/")
	saved, _ := filepath.Glob("testdata/racer/prune/*.trace.json")
	if len(saved) != 1 {
		t.Fatalf("saved %v", saved)
	}

	// The search would not find it now, so only the replay can.
	narrowed := pruning(byUID)
	narrowed.OnlyMoves = []reports.MoveKind{reports.MoveDelete}
	wantWords(t, checked(t, narrowed), "still fails", saved[0])

	if failures := checked(t, pruning(byVersion)); failures != "" {
		t.Errorf("the mended subject fails:\n%s", failures)
	}

	rewritten := pruning(nil)
	rewritten.Subject = func(ctx context.Context, env *harness.Env) error { return env.Client.List(ctx, &corev1.SecretList{}) }
	wantWords(t, checked(t, rewritten), "tests nothing now", "no longer exists", "DELETE ConfigMap default/web")

	if err := os.WriteFile(saved[0], []byte(`{"version": 1, "scen`), 0o600); err != nil {
		t.Fatal(err)
	}
	wantWords(t, checked(t, pruning(byVersion)), saved[0])
}

func TestCheckShowsTheFindingWhenItCannotSaveIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wantWords(t, checked(t, pruning(byUID), harness.WithTraceDir(file)), "deleted-unowned", "could not be saved")
}

func TestCheckFailsOnInconclusiveAndOnMistakes(t *testing.T) {
	wantWords(t, checked(t, harness.Scenario{Subject: pruner(unguarded)}), "no move applied")
	wantWords(t, checked(t, harness.Scenario{}), "needs a Subject")
}

func TestScenariosOfOneTestKeepTheirTracesApart(t *testing.T) {
	dir := harness.WithTraceDir(t.TempDir())
	wantWords(t, checked(t, harness.Scenario{Given: given(configMap("web")), Subject: pruner(byUID)}, dir), "Saved")
	if failures := checked(t, harness.Scenario{Given: given(configMap("web")), Subject: applying(true)}, dir); failures != "" {
		t.Error(failures)
	}
}

func TestABaselineAcceptsKnownFindingsOnly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baseline.json")
	if err := reports.NewBaseline(&reports.Report{Scenarios: []*reports.Result{explore(t, pruning(byUID))}}).Save(path); err != nil {
		t.Fatal(err)
	}
	options := []harness.Option{harness.WithBaseline(path), harness.WithTraceDir("")}
	if failures := checked(t, pruning(byUID), options...); failures != "" {
		t.Error(failures)
	}
	wantWords(t, checked(t, pruning(unguarded), options...), "deleted-replacement")
}

func TestCheckInParallelOnEitherBackend(t *testing.T) {
	for i := range 4 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			wantKinds(t, harness.Check(t, pruning(byVersion), onBackend()))
		})
	}
}

func TestCheckWithinRapid(t *testing.T) {
	schedules := 0
	rapid.Check(t, func(t *rapid.T) {
		world, schedule := harness.WithWorld(worlds.Draw(t, "world")), harness.WithSchedule(harness.Schedules().Draw(t, "schedule"))
		schedules += harness.Check(t, harness.Scenario{Subject: pruner(byVersion)}, world, schedule).Schedules
	})
	if schedules == 0 {
		t.Error("no schedule ran")
	}
	wantKinds(t, explore(t, pruning(unguarded), harness.WithSchedule(harness.Schedule{0})), reports.DeletedUnowned)
}

func FuzzSafePruner(f *testing.F) {
	harness.Fuzz(f, harness.Scenario{Given: given(configMap("web")), Worlds: worlds, Subject: pruner(byVersion)})
}

func TestImportsStayLight(t *testing.T) {
	for pkg, unwanted := range map[string][]string{
		".":               {"ginkgo", "gomega", "chromedp", "racer/scenarios"},
		"../fakes":        {"racer/harness", "racer/reports", "racer/internal/kube\n", "racer/internal/controlplane"},
		"../reports":      {"racer/harness", "racer/fakes", "k8s.io", "chromedp"},
		"../internal/...": {"racer/harness"},
	} {
		listed, err := exec.Command("go", "list", "-deps", pkg).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range unwanted {
			if strings.Contains(string(listed), name) {
				t.Errorf("%s imports %s", pkg, name)
			}
		}
	}
}
