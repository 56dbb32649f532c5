package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/racer/racer/harness"
)

const writeBaseline = "RACER_WRITE_BASELINE"

// checkedAs checks the scenario as a test of that name, which then ends.
func checkedAs(t *testing.T, test string, scenario harness.Scenario, options ...harness.Option) (failures string) {
	t.Run(test, func(t *testing.T) {
		renamed := &renamedTest{spy{T: t}, test}
		harness.Check(renamed, scenario, options...)
		failures = renamed.failures
	})
	return failures
}

func wantPass(t *testing.T, failures string) {
	t.Helper()
	if failures != "" {
		t.Error(failures)
	}
}

func fileAt(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestOneSwitchWritesTheBaseline(t *testing.T) {
	t.Chdir(t.TempDir())
	wantWords(t, checkedAs(t, "TestA", pruning(byUID)), "Saved")
	t.Setenv(writeBaseline, "1")
	wantPass(t, checkedAs(t, "TestA", pruning(byUID)))
	t.Setenv(writeBaseline, "")
	wantPass(t, checkedAs(t, "TestA", pruning(byUID)))
	wantWords(t, checkedAs(t, "TestA", pruning(unguarded)), "deleted-replacement")

	t.Setenv(writeBaseline, "1")
	wantPass(t, checkedAs(t, "TestA", pruning(byVersion)))
	if left := fileAt(t, "testdata/racer/baseline.json"); strings.Contains(left, "deleted") {
		t.Errorf("after the fix: %s", left)
	}
	t.Setenv(writeBaseline, "please")
	wantWords(t, checkedAs(t, "TestA", pruning(byUID)), writeBaseline, "want 1 or 0")
}

func TestTestsAndPackagesShareABaseline(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shared.json")
	options := []harness.Option{harness.WithBaseline(path), harness.WithTraceDir("")}
	t.Setenv(writeBaseline, "1")
	t.Chdir(t.TempDir())
	t.Run("at once", func(t *testing.T) {
		for _, test := range []string{"TestA", "TestB", "TestC"} {
			t.Run(test, func(t *testing.T) {
				t.Parallel()
				unnamed := pruning(byUID)
				unnamed.Name = ""
				wantPass(t, checkedAs(t, test, unnamed, options...))
			})
		}
	})
	wantPass(t, checkedAs(t, "TestPrune", pruning(byUID), options...))
	written := fileAt(t, path)
	wantWords(t, written, `"TestA"`, `"TestB"`, `"TestC"`, `"prune"`)

	// None of these is the search that found an entry.
	wantPass(t, checkedAs(t, "TestOther", pruning(byVersion), options...))
	checkedAs(t, "TestPrune", pruning(byVersion), append(options, harness.WithRuns(2))...)
	t.Chdir(t.TempDir())
	wantPass(t, checkedAs(t, "TestPrune", pruning(byVersion), options...))
	if now := fileAt(t, path); now != written {
		t.Errorf("the baseline was\n%s\nand is\n%s", written, now)
	}
}
