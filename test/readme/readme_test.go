// Package readme runs the code and the commands that the README shows.
package readme

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/racer/racer"

func root(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// blocks returns the README's code blocks in one language.
func blocks(t *testing.T, language string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, root(t), "README.md"), -1) {
		found = append(found, match[1])
	}
	return found
}

func shell(t *testing.T, dir, line string, wantStatus int, env ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", line)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) || command.ProcessState.ExitCode() != wantStatus {
		t.Fatalf("%s: want status %d, got %v:\n%s", line, wantStatus, err, output)
	}
	return string(output)
}

func wantText(t *testing.T, output string, texts ...string) {
	t.Helper()
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, text := range texts {
		if !strings.Contains(squeeze(output), squeeze(text)) {
			t.Errorf("want\n%s\nin\n%s", text, output)
		}
	}
}

// newUser returns a module outside the checkout that holds the README's test.
// It starts from racer's own requirements, so that nothing has to be fetched.
func newUser(t *testing.T) string {
	t.Helper()
	dir, code := t.TempDir(), blocks(t, "go")
	for name, content := range map[string]string{
		"prune_test.go": strings.Replace(code[1], "// TestPrune goes here.\n", code[0], 1),
		"go.mod":        strings.Replace(read(t, root(t), "go.mod"), module, "example.com/prune", 1),
		"go.sum":        read(t, root(t), "go.sum"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shell(t, dir, "go mod edit -require "+module+"@v0.0.0 -replace \""+module+"=$CHECKOUT\"", 0, "CHECKOUT="+root(t))
	return dir
}

func TestTheReadmeWorks(t *testing.T) {
	user, bin := newUser(t), t.TempDir()
	wantText(t, shell(t, user, "go test", 1), blocks(t, "text")[0])
	shell(t, root(t), "go install ./cmd/racer", 0, "GOBIN="+bin)
	path := "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")

	for line := range strings.Lines(strings.Join(blocks(t, "sh"), "")) {
		switch starts := func(prefix string) bool { return strings.HasPrefix(line, prefix) }; {
		case starts("make test"):
			// That runs beside this test.
		case starts("go run ./cmd/racer run "):
			// As on a machine with only Go.
			wantText(t, shell(t, root(t), line, 0, "KUBEBUILDER_ASSETS="+t.TempDir()), "4 subject DELETE ConfigMap default/web 200 removed uid B", "not run")
		case starts("racer report"):
			shell(t, user, line, 1, path)
			wantText(t, read(t, user, "report.html"), "<html", "deleted a recreated object")
		case starts("racer doctor"):
			wantText(t, shell(t, user, line, 0, path), "envtest")
		case starts("racer fuzz"):
			wantText(t, shell(t, user, line, 0, path), "200 schedules")
		case starts("racer exec"):
			// Two schedules are enough to see it work; the examples' own tests run them all.
			wantText(t, shell(t, filepath.Join(root(t), "examples", "kubectl-prune"), strings.Replace(line, "exec", "exec --runs 4", 1), 1, path), "deleted-replacement")
		default:
			t.Errorf("no test runs %q", line)
		}
	}
}
