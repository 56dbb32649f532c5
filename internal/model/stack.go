package model

import (
	"fmt"
	"iter"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/racer/racer/internal/terms"
)

// Stack is where a call came from. It is resolved only when a story needs it.
type Stack []uintptr

// Callers records the current stack.
func Callers() Stack {
	var pcs [stackDepth]uintptr
	return slices.Clone(pcs[:runtime.Callers(3, pcs[:])])
}

const stackDepth = 96

// Spawned reports whether the call came from a goroutine that the subject started, and not from one of racer's.
func (s Stack) Spawned() bool {
	if len(s) < 2 || len(s) == stackDepth {
		return false
	}
	// The last frame is the runtime's own.
	entry := runtime.FuncForPC(s[len(s)-2] - 1)
	return entry != nil && !strings.HasPrefix(entry.Name(), module+"internal/")
}

// Key is the same for two calls that came by the same way through the code.
func (s Stack) Key() uint64 {
	var key uint64
	for _, pc := range s {
		key = (key ^ uint64(pc)) * 1099511628211
	}
	return key
}

const module = "github.com/racer/racer/"

// plumbing is code that carries calls and decides nothing.
var plumbing = []string{
	"k8s.io/client-go/", "k8s.io/apimachinery/", "sigs.k8s.io/controller-runtime/", "golang.org/x/",
	"go.opentelemetry.io/", module + "internal/", module + "harness.", module + "harness/linked",
}

// sources holds the answers of Source by the stack's key. A program has only so many.
var sources sync.Map

// Source returns the innermost frame of the subject's own code, or nil. It must not be changed.
func (s Stack) Source() *terms.Source {
	if len(s) == 0 {
		return nil
	}
	known, ok := sources.Load(s.Key())
	if !ok {
		known = append(s.own(1), nil)[0]
		sources.Store(s.Key(), known)
	}
	return known.(*terms.Source)
}

func (s Stack) own(limit int) []*terms.Source { return ownFrames(s.frames, limit) }

// Frames returns the stack in a form that another program can take.
func (s Stack) Frames() Frames { return slices.Collect(s.frames) }

// foreign holds the stacks of other processes. Such a Stack is a 0, and its number among all.
var foreign struct {
	sync.RWMutex
	all     []Frames
	indices map[string]uintptr
}

// Stack returns the same one for the same frames.
func (f Frames) Stack() Stack {
	foreign.Lock()
	defer foreign.Unlock()
	if foreign.indices == nil {
		foreign.indices = map[string]uintptr{}
	}
	key := fmt.Sprint(f)
	if _, known := foreign.indices[key]; !known {
		foreign.indices[key], foreign.all = uintptr(len(foreign.all)), append(foreign.all, f)
	}
	return Stack{0, foreign.indices[key] + 1}
}

func (s Stack) frames(yield func(Frame) bool) {
	if len(s) == 2 && s[0] == 0 {
		foreign.RLock()
		frames := foreign.all[s[1]-1]
		foreign.RUnlock()
		slices.Values(frames)(yield)
		return
	}
	for frames, more := runtime.CallersFrames(s), len(s) > 0; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !yield(Frame{frame.Function, frame.File, frame.Line}) {
			return
		}
	}
}

// ownFrames returns the innermost frames of the subject's own code, one for each function, and that many at most.
func ownFrames(frames iter.Seq[Frame], limit int) (found []*terms.Source) {
	for frame := range frames {
		// A project's main has another name once racer is linked into it.
		function := strings.Replace(path.Base(frame.Function), "main.main__", "main.main", 1)
		if !isPlumbing(frame) && (len(found) == 0 || !strings.HasPrefix(found[0].Function, function+".func")) {
			found = append(found, &terms.Source{File: RelativeFile(frame.File), Line: frame.Line, Function: function})
		}
		if len(found) == limit {
			break
		}
	}
	return found
}

// standardLibrary is the folder of its sources, or empty in a build with -trimpath.
var standardLibrary = sync.OnceValue(func() string {
	var pcs [1]uintptr
	runtime.Callers(0, pcs[:])
	frame, _ := runtime.CallersFrames(pcs[:]).Next()
	return strings.TrimSuffix(path.Dir(frame.File), "runtime")
})

func isPlumbing(frame Frame) bool {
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

// RelativeFile keeps paths of this machine out of traces, and gives CI a path that it can annotate.
func RelativeFile(file string) string {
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

// FromPanic returns the frames below those that handle a panic.
func (s Stack) FromPanic() Frames {
	i := slices.IndexFunc(s, func(pc uintptr) bool { return runtime.FuncForPC(pc-1).Name() == "runtime.gopanic" })
	return slices.Collect(s[i+1:].frames)
}

// Caller returns the frame of the subject's own code that called the one of Source, or nil.
func (s Stack) Caller() *terms.Source {
	if own := s.own(2); len(own) == 2 {
		return own[1]
	}
	return nil
}

// CallersOfSource returns the nearest few frames of the subject's own code above that of Source.
func (s Stack) CallersOfSource() []*terms.Source {
	own := s.own(4)
	return own[min(1, len(own)):]
}

// Through reports whether the call went through a function whose name holds the text.
func (s Stack) Through(text string) bool {
	for frame := range s.frames {
		if strings.Contains(frame.Function, text) {
			return true
		}
	}
	return false
}
