// Package ci tests the scripts of CI, with stand-ins for the programs that take long.
package ci

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A checkout is a folder with copies of some scripts, and a folder bin that comes first on PATH.
type checkout struct {
	t   *testing.T
	dir string
}

func newCheckout(t *testing.T, scripts ...string) checkout {
	c := checkout{t, t.TempDir()}
	for _, script := range append(scripts, "hack/common.sh") {
		content, err := os.ReadFile(filepath.Join("..", "..", script))
		check(t, err)
		c.write(script, string(content))
	}
	return c
}

func (c checkout) write(name, content string) {
	path := filepath.Join(c.dir, name)
	check(c.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)))
}

// standIn writes a program that notes its call as $call, and then runs the code.
func (c checkout) standIn(name, code string) {
	c.write(name, "#!/bin/sh\ncall=\""+filepath.Base(name)+" $*\"\necho \"$call\" >>\"$CHECKOUT/calls\"\n"+code+"\n")
}

func (c checkout) run(script string) (output string, calls []string, err error) {
	// Only a script that is stuck meets this.
	ctx, cancel := context.WithTimeout(c.t.Context(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, filepath.Join(c.dir, script))
	command.Env = append(os.Environ(), "CHECKOUT="+c.dir, "PATH="+filepath.Join(c.dir, "bin")+":"+os.Getenv("PATH"))
	command.WaitDelay = time.Minute
	printed, err := command.CombinedOutput()
	noted, _ := os.ReadFile(filepath.Join(c.dir, "calls"))
	return string(printed), strings.Split(strings.TrimSpace(string(noted)), "\n"), err
}

var steps = []string{
	"build.sh ", "compat.sh test v0.37", "compat.sh types v0.34.3 v0.35 v0.36 v0.38", "make --assume-old=test test-all", "make lint", "make test",
}

// withSteps returns a checkout in which each step of .ci/run is the code.
func withSteps(t *testing.T, code string) checkout {
	c := newCheckout(t, ".ci/run")
	for _, program := range []string{"bin/make", "hack/build.sh", "hack/compat.sh"} {
		c.standIn(program, code)
	}
	c.standIn("bin/chromium", "")
	c.standIn("bin/apt-get", "exit 1")
	return c
}

func TestEachStepRunsAndLintRunsBesideTheTests(t *testing.T) {
	// Neither end of a pipe opens until the other does.
	c := withSteps(t, `case $call in
		"make lint") echo '--- PASS: beside' >"$CHECKOUT/pipe" ;;
		*test-all) cat "$CHECKOUT/pipe" ;;
	esac`)
	check(t, syscall.Mkfifo(filepath.Join(c.dir, "pipe"), 0o600))
	output, calls, err := c.run(".ci/run")
	if slices.Sort(calls); err != nil || !slices.Equal(calls, steps) || !strings.Contains(output, "1 passed, 0 failed") {
		t.Errorf("got %v after the calls %q:\n%s", err, calls, output)
	}
}

func TestAnyStepThatFailsFailsTheRun(t *testing.T) {
	for _, step := range steps {
		output, _, err := withSteps(t, `[ "$call" != "`+step+`" ] || { echo the reason; exit 1; }`).run(".ci/run")
		if err == nil || !strings.Contains(output, "the reason") || strings.Contains(output, "0 failed") {
			t.Errorf("when %q fails, got %v:\n%s", step, err, output)
		}
	}
}

func TestASkipFailsTheRun(t *testing.T) {
	output, _, err := withSteps(t, `echo '--- SKIP: TestLater'`).run(".ci/run")
	if err == nil || !strings.Contains(output, "were skipped") {
		t.Errorf("got %v:\n%s", err, output)
	}
}

func TestTheLinterRunsOnceForAllModules(t *testing.T) {
	c := newCheckout(t, "hack/lint.sh")
	modules := []string{".", "test", "examples/operator", "scenarios/upstream", "hack/typecheck"}
	for _, module := range modules {
		c.write(module+"/go.mod", "module "+filepath.Join("example.com/racer", module)+"\n\ngo 1.26.0\n")
		c.write(module+"/main.go", "package main\n\nfunc main() {}\n")
	}
	// It lists the packages that it would lint.
	c.standIn("bin/golangci-lint", `[ "$1" = run ] || { sed -n 's/^version=\(.*\)/version \1 /p' hack/lint.sh; exit; }
		shift 4; go list "$@"; exit 1`)
	output, calls, err := c.run("hack/lint.sh")
	runs := slices.DeleteFunc(calls, func(call string) bool { return !strings.HasPrefix(call, "golangci-lint run") })
	if err == nil || len(runs) != 1 || !strings.HasSuffix(output, "failed: golangci-lint\n") {
		t.Errorf("got %v after the calls %q:\n%s", err, runs, output)
	}
	for _, module := range modules {
		if !strings.Contains(output, filepath.Join("example.com/racer", module)+"\n") {
			t.Errorf("%s is not linted:\n%s", module, output)
		}
	}
}
