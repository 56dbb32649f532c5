package harness

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/racer/racer/internal/gotest"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/internal/subject/process"
	"github.com/racer/racer/reports"
)

// WithProcesses says whether runs are made in worker processes, where a panic on any goroutine is a finding and cannot end the test binary.
//
// A worker is the test binary, started again for this one test. What the scenario's functions do to
// variables then stays in the worker, where its checks are called too. By default there are workers for
// a subject whose source starts goroutines, or that a trial in one shows to need them.
func WithProcesses(use Switch) Option { return func(s *settings) { s.processes = use } }

// defaultProcesses is the position of that switch unless an option sets it.
var defaultProcesses = Default

// once makes a call of Check, Explore or Replay. In a worker process it serves the call, or returns what that returned in the parent.
func (s *Scenario) once(testName string, options []Option, call func([]Option) (*reports.Result, error)) (*reports.Result, error) {
	settings, err := newSettings(options)
	if err != nil || settings.inCall || settings.adjust != nil {
		return call(options)
	}
	found, digest := gotest.Begin(testName, s.Name), s.digest()
	if runner.IsWorker() {
		awaited, result, err := found.Awaited(digest)
		if awaited {
			s.serve(settings, err, found.Failed)
		}
		return result, err
	}
	if s.Main != nil {
		// It takes its process for its own.
		settings.processes = On
	}
	launcher := s.launcher(found, digest, settings)
	if launcher == nil && settings.processes == On {
		return nil, errors.New("worker processes need a test that makes the same call when it runs again: not one in a loop, or on another goroutine, or in a bubble")
	}
	result, err := call(append(slices.Clip(options), inCall(launcher)))
	if found != nil {
		found.End(result, err)
	}
	return result, err
}

func (s *Scenario) launcher(call *gotest.Call, digest string, settings *settings) *runner.Launcher {
	if call == nil || settings.processes == Off || settings.single() && settings.processes != On || runtime.GOOS == "windows" {
		return nil
	}
	always, virtual := settings.processes == On, s.VirtualTime
	for _, peer := range s.peers() {
		virtual = virtual || peer.Manager != nil
		for _, function := range []uintptr{reflect.ValueOf(peer.Subject).Pointer(), reflect.ValueOf(peer.Reconciler).Pointer(), reflect.ValueOf(peer.Manager).Pointer()} {
			always = always || function != 0 && call.StartsGoroutines(function)
		}
	}
	if !always && !virtual || !call.Repeatable() {
		return nil
	}
	launcher := &runner.Launcher{Always: always, Required: settings.processes == On, ScratchHome: s.Main != nil}
	launcher.Command = func([]string) *exec.Cmd {
		cmd := call.Command(digest)
		cmd.Env = slices.DeleteFunc(slices.Clone(cmd.Env), func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return s.Main != nil && process.Cleared(name)
		})
		return cmd
	}
	return launcher
}

// digest tells whether a worker's test has made the same world.
func (s *Scenario) digest() string {
	var content []byte
	// What cannot be encoded is refused later.
	_ = subject.Shielded(func() (err error) {
		content, err = json.Marshal(World{Given: s.Given, Input: s.Input})
		return err
	})
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

// serve does not return.
func (s *Scenario) serve(settings *settings, refusal error, failed func() bool) {
	failedBefore := failed()
	runner.Serve(func(hello *runner.Hello) (*model.Scenario, error) {
		if refusal != nil {
			return nil, refusal
		}
		s.Instances = len(hello.Subjects) - len(s.Peers)
		return s.compile(settings)
	}, func() bool { return failed() && !failedBefore })
}

// inCall marks the searches and replays of one call.
func inCall(launcher *runner.Launcher) Option {
	return func(s *settings) { s.inCall, s.Launcher = true, launcher }
}
