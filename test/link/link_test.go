// Package link tests that racer is linked into projects of each layout, with the real go command.
package link

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/internal/project/link"
)

// The program says how it was built, and ends before main.
const mainFile = `package main

import (
	"fmt"
	"reflect"
	"runtime"
	"syscall"

	"example.com/library"
	"k8s.io/client-go/tools/remotecommand"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

var functions = []any{manager.New, remotecommand.NewSPDYExecutor, library.Exit}

func init() {
	_, file, line, _ := runtime.Caller(0)
	fmt.Printf("%s:%d\n", file, line)
	for _, f := range functions {
		fmt.Println(runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name())
	}
	syscall.Exit(0)
}

func main() {}
`

// Each function that is replaced must keep its type.
const typesFile = `package main

import (
	"context"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/signal"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	rc "k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	. "sigs.k8s.io/controller-runtime/pkg/manager/signals"
)

var (
	_    func(*rest.Config, manager.Options) (manager.Manager, error) = manager.New
	_    func() context.Context = SetupSignalHandler
	_    func(context.Context, ...os.Signal) (context.Context, context.CancelFunc) = signal.NotifyContext
	_    func(chan<- os.Signal, ...os.Signal) = signal.Notify
	_    func() (*rest.Config, error) = rest.InClusterConfig
	_    func(string, string) (*rest.Config, error) = clientcmd.BuildConfigFromFlags
	_    func(int) = os.Exit
	_, _ func(...any) = log.Fatal, log.Fatalln
	_    func(string, ...any) = log.Fatalf
	_    func(string, http.Handler) error = http.ListenAndServe
	_    func(*rest.Config, string, *url.URL) (rc.Executor, error) = rc.NewSPDYExecutor
	_, _ func(http.RoundTripper, spdy.Upgrader, string, *url.URL) (rc.Executor, error) = rc.NewSPDYExecutorForTransports, rc.NewSPDYExecutorRejectRedirects
	_    func(http.RoundTripper, spdy.Upgrader, string, *url.URL, ...string) (rc.Executor, error) = rc.NewSPDYExecutorForProtocols
	_    func(*rest.Config, string, string) (rc.Executor, error) = rc.NewWebSocketExecutor
	_    func(*rest.Config, string, string, ...string) (rc.Executor, error) = rc.NewWebSocketExecutorForProtocols
)
`

// One project goes through the layouts, so that it is linked only where its code changes.
func TestLinked(t *testing.T) {
	root := filepath.Join(t.TempDir(), "my repo")
	dir := filepath.Join(root, "operator")
	write(t, root, "library/go.mod", "module example.com/library\ngo 1.24\n")
	write(t, root, "library/exit.go", "package library\nimport \"os\"\nvar Exit = os.Exit\n")
	write(t, dir, "cmd/main.go", mainFile)
	write(t, dir, "cmd/types.go", typesFile)
	// The test module's versions are compiled already.
	write(t, dir, "go.mod", read(t, "../go.mod"))
	write(t, dir, "go.sum", read(t, "../go.sum"))
	const racer = "github.com/racer/racer"
	run(t, dir, "go", "mod", "edit", "-module=example.com/operator", "-droprequire="+racer, "-dropreplace="+racer,
		"-require=example.com/library@v0.0.0", "-replace=example.com/library=../library")
	run(t, dir, "go", "list", "-mod=mod", "-deps", "./cmd")

	want := filepath.ToSlash(dir) + "/cmd/main.go:17\n" +
		racer + "/harness/linked.NewManager\n" + racer + "/harness/linked/podexec.NewSPDYExecutor\n" + racer + "/harness/linked.Exit\n"
	first := build(t, link.Linked, root, dir)
	if diff := cmp.Diff(want, run(t, dir, first)); diff != "" {
		t.Error(diff)
	}

	t.Setenv("GOFLAGS", "-mod=mod -trimpath")
	if again := build(t, link.Linked, root, dir); again != first || !os.SameFile(stat(t, first), stat(t, filepath.Join(buildFolder(first), filepath.Base(first)))) {
		t.Errorf("the second build made %s, and did not reuse %s", again, first)
	}
	t.Setenv("GOFLAGS", "")

	run(t, root, "go", "work", "init", "./operator")
	if inWorkspace := build(t, link.Linked, root, dir); inWorkspace != first {
		t.Errorf("in a workspace the same code made %s, not %s", inWorkspace, first)
	}
	check(t, os.Remove(filepath.Join(root, "go.work")))

	// This module is nowhere but in the vendor folder.
	run(t, dir, "go", "mod", "vendor")
	run(t, dir, "go", "mod", "edit", "-require=example.com/private@v1.0.0")
	write(t, dir, "vendor/modules.txt", "# example.com/private v1.0.0\n## explicit; go 1.24\nexample.com/private\n"+read(t, filepath.Join(dir, "vendor/modules.txt")))
	write(t, dir, "vendor/example.com/private/exit.go", "package private\nimport \"os\"\nvar Exit = os.Exit\n")
	write(t, dir, "cmd/a.go", "package main\nimport \"example.com/private\"\nfunc init() { functions = append(functions, private.Exit) }\n")
	if diff := cmp.Diff(want+"os.Exit\n", run(t, dir, build(t, link.Linked, root, dir))); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(want, run(t, dir, first)); diff != "" {
		t.Errorf("a later build changed the first program: %s", diff)
	}
}

func TestPlain(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "operator")
	write(t, root, "go.work", "go 1.24\nuse ./operator\n")
	write(t, dir, "go.mod", "module example.com/operator\ngo 1.24\n")
	write(t, dir, "api/api.go", "package api\n")
	for _, word := range []string{"one", "two"} {
		write(t, dir, "cmd/main.go", "package main\nfunc main() { print(`"+word+"`) }\n")
		if got := run(t, dir, build(t, link.Plain, root, dir)); got != word {
			t.Errorf("the program printed %q, want %q", got, word)
		}
	}

	var unlinkable *link.UnlinkableError
	if _, err := link.Linked(t.Context(), link.Request{ModuleDir: dir, Main: "./cmd"}); !errors.As(err, &unlinkable) {
		t.Errorf("linking a project without client-go: %v", err)
	}
	write(t, dir, "cmd/main.go", "package main\nfunc main() { missing() }\n")
	var broken *link.CompileError
	if _, err := link.Plain(t.Context(), link.Request{ModuleDir: dir, Main: "cmd/main.go"}); !errors.As(err, &broken) || !strings.Contains(broken.Output, "main.go:2:15: undefined: missing") {
		t.Errorf("building a broken main: %v", err)
	}
}

// build fails the test if anything under root changes.
func build(t *testing.T, how func(context.Context, link.Request) (string, error), root, dir string) string {
	t.Helper()
	before := tree(t, root)
	program, err := how(t.Context(), link.Request{ModuleDir: dir, Main: "./cmd"})
	check(t, err)
	// The cache is the user's own, in which racer's source is compiled already.
	t.Cleanup(func() { check(t, os.RemoveAll(buildFolder(program))) })
	if diff := cmp.Diff(before, tree(t, root)); diff != "" {
		t.Errorf("the build changed the project: %s", diff)
	}
	return program
}

func buildFolder(program string) string {
	folder, _, _ := strings.Cut(program, filepath.FromSlash("/programs/"))
	return folder
}

func tree(t *testing.T, root string) map[string][sha256.Size]byte {
	t.Helper()
	files := map[string][sha256.Size]byte{}
	check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = sha256.Sum256([]byte(read(t, path)))
		}
		return err
	}))
	return files
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

func stat(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	return info
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
