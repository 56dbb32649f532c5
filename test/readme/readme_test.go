// Package readme runs the code and the commands that the README and docs/reference/versions.md show.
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

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// blocks returns a page's code blocks in one language.
func blocks(t *testing.T, page, language string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, root(t), page), -1) {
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

// useCheckout is what the README has a user run in place of `go get`. It needs $CHECKOUT.
const useCheckout = "go mod edit -require " + module + "@v0.0.0 -replace \"" + module + "=$CHECKOUT\""

func writeReadmeTest(t *testing.T, dir string) {
	t.Helper()
	code := blocks(t, "README.md", "go")
	write(t, dir, "prune_test.go", strings.Replace(code[1], "// TestPrune goes here.\n", code[0], 1))
}

func wantReadmeStory(t *testing.T, dir string) {
	t.Helper()
	wantText(t, shell(t, dir, "go test -vet=off", 1), blocks(t, "README.md", "text")[1])
}

// newUser returns a module outside the checkout that holds the README's test.
// It starts from racer's own requirements, so that nothing has to be fetched.
func newUser(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	writeReadmeTest(t, dir)
	write(t, dir, "go.mod", strings.Replace(read(t, root(t), "go.mod"), module, "example.com/prune", 1))
	write(t, dir, "go.sum", read(t, root(t), "go.sum"))
	shell(t, dir, useCheckout, 0, "CHECKOUT="+root(t))
	return dir
}

func TestTheReadmeWorks(t *testing.T) {
	user, bin := newUser(t), t.TempDir()
	wantReadmeStory(t, user)
	shell(t, root(t), "go install ./cmd/racer", 0, "GOBIN="+bin)
	path := "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")

	for line := range strings.Lines(strings.Join(blocks(t, "README.md", "sh"), "")) {
		switch starts := func(prefix string) bool { return strings.HasPrefix(line, prefix) }; {
		case starts("make test"), starts("racer check"):
			// Those run beside this test.
		case starts("go run ./cmd/racer run "):
			// As on a machine with only Go.
			wantText(t, shell(t, root(t), line, 0, "KUBEBUILDER_ASSETS="+t.TempDir()), "3 subject DELETE ConfigMap default/web 200 removed uid A", "not run")
		case starts("racer report"):
			shell(t, user, line, 1, path)
			wantText(t, read(t, user, "report.html"), "<html", "deleted a recreated object")
		case starts("racer doctor"):
			wantText(t, shell(t, user, line, 0, path), "envtest")
		case starts("racer fuzz"):
			wantText(t, shell(t, user, line, 0, path), "200 schedules")
		case starts("racer exec"):
			// A few schedules are enough to see it work; the examples' own tests run them all.
			wantText(t, shell(t, filepath.Join(root(t), "examples", "kubectl-prune"), strings.Replace(line, "exec", "exec --runs 4", 1), 1, path), "deleted-unowned")
		default:
			t.Errorf("no test runs %q", line)
		}
	}
}
