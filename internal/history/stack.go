package history

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/racer/racer/reports"
)

// Stack is where a call came from. It is resolved only when a story needs it.
type Stack []uintptr

// Callers records the current stack.
func Callers() Stack {
	var pcs [48]uintptr
	return slices.Clone(pcs[:runtime.Callers(3, pcs[:])])
}

const module = "github.com/racer/racer/"

// plumbing is code that carries calls and decides nothing.
var plumbing = []string{
	"k8s.io/client-go/", "k8s.io/apimachinery/", "sigs.k8s.io/controller-runtime/", "golang.org/x/",
	"go.opentelemetry.io/", module + "internal/", module + "harness.",
}

// Source returns the innermost frame of the subject's own code, or nil.
func (s Stack) Source() *reports.Source {
	if len(s) == 0 {
		return nil
	}
	for frames, more := runtime.CallersFrames(s), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !isPlumbing(frame) {
			return &reports.Source{File: relativeFile(frame.File), Line: frame.Line, Function: path.Base(frame.Function)}
		}
	}
	return nil
}

// standardLibrary is the folder of its sources, or empty in a build with -trimpath.
var standardLibrary = sync.OnceValue(func() string {
	var pcs [1]uintptr
	runtime.Callers(0, pcs[:])
	frame, _ := runtime.CallersFrames(pcs[:]).Next()
	return strings.TrimSuffix(path.Dir(frame.File), "runtime")
})

func isPlumbing(frame runtime.Frame) bool {
	if strings.HasSuffix(frame.File, "_test.go") {
		return false
	}
	if root := standardLibrary(); root != "" && strings.HasPrefix(frame.File, root) {
		return true
	} else if root == "" && (strings.HasPrefix(frame.File, "net/") || strings.HasPrefix(frame.File, "runtime/")) {
		return true
	}
	return frame.Function == "" || slices.ContainsFunc(plumbing, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) })
}

var relativeFiles sync.Map

// relativeFile keeps paths of this machine out of traces, and gives CI a path that it can annotate.
func relativeFile(file string) string {
	if known, ok := relativeFiles.Load(file); ok {
		return known.(string)
	}
	relative := path.Base(file)
	if _, inCache, ok := strings.Cut(file, "/pkg/mod/"); ok {
		relative = inCache
	} else if !filepath.IsAbs(file) {
		relative = file
	} else if root := rootOf(file, ".git"); root != "" {
		relative = file[len(root)+1:]
	} else if root := rootOf(file, "go.mod"); root != "" {
		relative = file[len(root)+1:]
	}
	relativeFiles.Store(file, relative)
	return relative
}

func rootOf(file, marker string) string {
	for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
		if _, err := os.Stat(path.Join(dir, marker)); err == nil {
			return dir
		}
	}
	return ""
}
