package scenariofile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/command"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/manifest"
	"github.com/racer/racer/reports"
)

// The defaults for a command, which is slower than a function and repeats its discovery.
const (
	DefaultTimeout  = time.Minute
	DefaultAttempts = 3
	DefaultMaxCalls = 10_000
)

// helmRecords are the tool's private bookkeeping. The name also picks one that does not exist yet.
var helmRecords = []harness.Selector{{Kind: "Secret", Labels: "owner=helm"}, {Name: "sh.helm.release.v1.*"}}

// Scenario is a scenario that knows where its given objects came from.
type Scenario struct {
	harness.Scenario
	given []manifest.Object
}

// Scenario reads the manifests, finds the programs and checks the rest. It runs
// nothing. stdin is read for the path "-", and may be nil.
func (f *File) Scenario(stdin io.Reader) (*Scenario, error) {
	s := &Scenario{Scenario: harness.Scenario{
		Name: f.Name, Description: f.Description, OnlyMoves: f.OnlyMoves, ProtectStrangers: f.ProtectStrangers,
		Expect: f.Expect, ExpectDeeper: f.ExpectDeeper, Backend: f.Backend,
		Faults: f.Faults, GarbageCollector: f.Collector, CollectorInGaps: f.CollectorInGaps,
	}}
	if f.StaleReads {
		s.StaleReads = harness.On
	}
	if err := cmp.Or(f.checkWords(), f.addLimits(s)); err != nil {
		return nil, err
	}
	if err := f.addGiven(s, stdin); err != nil {
		return nil, err
	}
	if err := cmp.Or(f.addSelectors(s), f.addMoves(s), f.addCommands(s)); err != nil {
		return nil, err
	}
	return s, nil
}

// Explain adds the file and line to an error about a given object.
func (s *Scenario) Explain(err error) error {
	refused, ok := errors.AsType[*backend.GivenError](err)
	if !ok {
		return err
	}
	for _, o := range s.given {
		ref := kube.RefOf(o.Unstructured)
		if refused.Ref.Namespace == "" || ref.Namespace == "" && refused.Ref.Namespace == "default" {
			ref.Namespace = refused.Ref.Namespace
		}
		if ref == refused.Ref {
			return fmt.Errorf("%s: %w", o.Origin, refused)
		}
	}
	return err
}

func (f *File) dir() string {
	if f.source == nil {
		return ""
	}
	return filepath.Dir(f.source.path)
}

var moveKinds = []reports.MoveKind{
	reports.MoveRecreate, reports.MoveRecreateStranger, reports.MoveDelete, reports.MoveTerminate, reports.MoveCreate,
	reports.MoveDisown, reports.MoveEdit, reports.MoveListAdd, reports.MoveListRemove, reports.MoveListShift, reports.MoveCustom,
	reports.MoveStaleRead, reports.MoveServerError, reports.MoveThrottle, reports.MoveTimeout, reports.MoveLostReply,
	reports.MoveCrash, reports.MoveCollect,
}

// checkWords checks the values that come from a fixed list.
func (f *File) checkWords() error {
	var problems []error
	if f.Backend != "" {
		problems = append(problems, checkWord(f, place{"backend"}, f.Backend, []harness.Backend{harness.Fake, harness.Envtest}))
	}
	for i, kind := range f.OnlyMoves {
		problems = append(problems, checkWord(f, place{"onlyMoves"}.index(i), kind, moveKinds))
	}
	for i, kind := range f.Expect {
		problems = append(problems, checkWord(f, place{"expect"}.index(i), kind, reports.AllKinds()))
	}
	for i, kind := range f.ExpectDeeper {
		problems = append(problems, checkWord(f, place{"expectDeeper"}.index(i), kind, reports.AllKinds()))
	}
	for i, allowance := range f.Allow {
		problems = append(problems, checkWord(f, place{"allow"}.index(i).key("kind"), allowance.Kind, reports.AllKinds()))
	}
	return cmp.Or(problems...)
}

func checkWord[Word ~string](f *File, at place, word Word, words []Word) error {
	if slices.Contains(words, word) {
		return nil
	}
	return f.errorf(at, "unknown value %q; %s", word, suggest(word, words))
}

// maxAttempts keeps a command that always fails from running for ever.
const maxAttempts = 100

func (f *File) addLimits(s *Scenario) (err error) {
	s.Timeout, s.Attempts, s.MaxCalls = DefaultTimeout, *cmp.Or(f.Attempts, new(DefaultAttempts)), *cmp.Or(f.MaxCalls, new(DefaultMaxCalls))
	if f.Timeout != "" {
		s.Timeout, err = time.ParseDuration(f.Timeout)
	}
	switch {
	case err != nil || s.Timeout <= 0:
		return f.errorf(place{"timeout"}, "%q is not a length of time such as 30s or 2m", f.Timeout)
	case s.Attempts < 1 || s.Attempts > maxAttempts:
		return f.errorf(place{"attempts"}, "want 1 to %d", maxAttempts)
	case s.MaxCalls < 1:
		return f.errorf(place{"maxCalls"}, "want 1 or more")
	}
	return nil
}

func (f *File) addCommands(s *Scenario) error {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		switch at := (place{"env", name}); {
		case name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(f.Env[name], 0):
			return f.errorf(at, "an environment variable cannot have this name or value")
		case command.Cleared(name) || name == "HOME":
			return f.errorf(at, "commands do not get this variable, since it could lead them to another cluster")
		}
		env = append(env, name+"="+f.Env[name])
	}
	if f.Command == nil {
		return f.errorf(nil, `"command" is missing`)
	}
	subject, err := command.New(f.Command, f.dir(), env)
	if err != nil {
		return f.errorf(place{"command"}, "%w", err)
	}
	if s.Subject = subject.Subject; len(f.Setup) == 0 {
		return nil
	}
	setup, err := command.New(f.Setup, f.dir(), env)
	if err != nil {
		return f.errorf(place{"setup"}, "%w", err)
	}
	s.Setup = setup.Setup
	return nil
}
