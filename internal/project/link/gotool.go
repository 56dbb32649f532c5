package link

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// goTool runs the user's go command in a project.
type goTool struct {
	dir string
	// flags stand for GOFLAGS, unless they are nil.
	flags    []string
	workFile string
}

// goError is a failure that the go command reported.
type goError struct{ output string }

func (e *goError) Error() string { return e.output }

var downloadLine = regexp.MustCompile(`(?m)^go: downloading .*\n`)

func (t goTool) run(ctx context.Context, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir = t.dir
	// The program runs here, whatever the project ships for.
	command.Env = append(command.Environ(), "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	if t.flags != nil {
		command.Env = append(command.Env, "GOFLAGS="+joinFlags(t.flags))
	}
	if t.workFile != "" {
		command.Env = append(command.Env, "GOWORK="+t.workFile)
	}
	// Interrupted, it removes its temporary files.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 3 * time.Second
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	var exit *exec.ExitError
	switch {
	case err == nil:
		return stdout, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.As(err, &exit) && exit.Exited():
		return nil, &goError{cmp.Or(strings.TrimSpace(downloadLine.ReplaceAllString(stderr.String(), "")), err.Error())}
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("building the project needs the go command, which is not in PATH")
	}
	return nil, fmt.Errorf("running go %s: %w", args[0], err)
}

// goJSON runs a go command that prints one JSON value.
func goJSON[T any](ctx context.Context, t goTool, args ...string) (value T, err error) {
	output, err := t.run(ctx, args...)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(output, &value); err != nil {
		return value, fmt.Errorf("reading the output of go %s: %w", args[0], err)
	}
	return value, nil
}

// withUserFlags takes the user's GOFLAGS, but for leave to edit go.mod.
func (t goTool) withUserFlags(goflags string) goTool {
	// Symbols and a commit's hash only cost time. A later flag of the user's wins.
	t.flags = append([]string{"-ldflags=-s", "-buildvcs=false"}, splitFlags(goflags)...)
	if t.flag("mod") == "mod" {
		t.flags = append(t.without("mod"), "-mod=readonly")
	}
	return t
}

// forLinking drops the flags that a workspace refuses, those that the overlay takes in, and the one that hides real paths.
func (t goTool) forLinking(overlay string) goTool {
	// A profile would have every package compiled again.
	t.flags = append(t.without("mod", "modfile", "overlay", "trimpath"), "-pgo=off", "-overlay="+overlay)
	return t
}

func (t goTool) without(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(t.flags), func(flag string) bool {
		name, _ := cutFlag(flag)
		return slices.Contains(names, name)
	})
}

func (t goTool) flag(wanted string) string {
	for _, flag := range slices.Backward(t.flags) {
		if name, value := cutFlag(flag); name == wanted {
			return value
		}
	}
	return ""
}

// pathFlag returns the absolute path that a flag names, if it is set.
func (t goTool) pathFlag(name string) string {
	if value := t.flag(name); value != "" {
		return absolute(t.dir, value)
	}
	return ""
}

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func cutFlag(flag string) (name, value string) {
	name, value, _ = strings.Cut(strings.TrimLeft(flag, "-"), "=")
	return name, value
}

// In GOFLAGS a flag may be quoted as a whole, and nothing is escaped.
var flagPattern = regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`)

func splitFlags(goflags string) (flags []string) {
	for _, match := range flagPattern.FindAllStringSubmatch(goflags, -1) {
		flags = append(flags, match[1]+match[2]+match[3])
	}
	return flags
}

func joinFlags(flags []string) string {
	quoted := slices.Clone(flags)
	for i, flag := range flags {
		switch {
		case !strings.ContainsAny(flag, " \t\r\n"):
		case strings.Contains(flag, `"`):
			quoted[i] = "'" + flag + "'"
		default:
			quoted[i] = `"` + flag + `"`
		}
	}
	return strings.Join(quoted, " ")
}
