// Package gotest starts a test binary again, and finds one call of racer's in it: the way to a scenario's functions from another process.
package gotest

import (
	"flag"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/racer/racer/internal/sim/clock"
	"github.com/racer/racer/reports"
)

// Call is one call of Check, Explore or Replay in a test.
type Call struct {
	test *testing.T
	// spec is the name of the Ginkgo spec within the test, if it is in one.
	spec string
	// frames are those of test files, innermost first.
	frames []runtime.Frame
	id     callID
}

type callID struct {
	Test, Place, Scenario string
	// Number counts those that are alike in all else.
	Number int
}

// Outcome is what a call returned.
type Outcome struct {
	Result *reports.Result
	Error  string
}

// made holds the calls of the tests that are running. One that has not returned has no outcome.
var made struct {
	sync.Mutex
	calls map[callID]*Outcome
}

// Begin returns the call that is being made, or nil if it is in no test that can be found again. name is what the caller's test calls itself, if that is known.
func Begin(name, scenario string) *Call {
	if !testing.Testing() {
		return nil
	}
	c := &Call{frames: testFrames()}
	own := string(debug.Stack())
	if c.test = testIn(own); c.test == nil && name != "" && flag.Lookup("ginkgo.focus") != nil {
		c.test, c.spec = testIn(clock.Traceback(clock.Parent(own))), name
	}
	if c.test == nil || !strings.HasPrefix(c.test.Name(), "Test") || len(c.frames) == 0 {
		return nil
	}
	c.id = callID{Test: c.test.Name() + "/" + c.spec, Scenario: scenario}
	for _, frame := range c.frames {
		c.id.Place += fmt.Sprint(frame.Function, ":", frame.Line, " ")
	}
	made.Lock()
	defer made.Unlock()
	if made.calls == nil {
		made.calls = map[callID]*Outcome{}
	}
	for taken := true; taken; _, taken = made.calls[c.id] {
		c.id.Number++
	}
	made.calls[c.id] = nil
	c.test.Cleanup(func() {
		made.Lock()
		defer made.Unlock()
		delete(made.calls, c.id)
	})
	return c
}

// End keeps what the call returns, for a worker that comes to it on its way to a later one.
func (c *Call) End(result *reports.Result, err error) {
	outcome := &Outcome{Result: result}
	if err != nil {
		outcome.Error = err.Error()
	}
	made.Lock()
	defer made.Unlock()
	made.calls[c.id] = outcome
}

// Failed reports whether its test has.
func (c *Call) Failed() bool { return c.test.Failed() }

func testFrames() (found []runtime.Frame) {
	pcs := make([]uintptr, 128)
	for frames, more := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs)]), true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasSuffix(frame.File, "_test.go") {
			found = append(found, frame)
		}
	}
	return found
}

// testRunner matches the frame that runs a test, with the argument that the runtime vouches for.
var testRunner = regexp.MustCompile(`(?m)^testing\.tRunner\(0x([0-9a-f]+),`)

// testIn returns the test that a goroutine runs, or nil. Explore is given a context and no test, and only the traceback leads to that.
func testIn(traceback string) *testing.T {
	match := testRunner.FindStringSubmatch(traceback)
	if match == nil || strings.Contains(traceback[:strings.IndexByte(traceback, '\n')], "synctest") {
		return nil
	}
	parsed, _ := strconv.ParseUint(match[1], 16, 64)
	// The frame keeps the test alive, and the heap does not move.
	address := uintptr(parsed)
	return *(**testing.T)(unsafe.Pointer(&address))
}
