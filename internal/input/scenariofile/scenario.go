package scenariofile

import (
	"cmp"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/spelling"
	"github.com/racer/racer/internal/subject/process"
	"github.com/racer/racer/reports"
)

// The defaults for a command, which is slower than a function and repeats its discovery.
const (
	DefaultTimeout  = time.Minute
	DefaultAttempts = 3
	DefaultMaxCalls = 10_000
)

// helmRecords are the tool's private bookkeeping. The name also picks one that does not exist yet.
var helmRecords = []Selector{{Kind: "Secret", Labels: "owner=helm"}, {Name: "sh.helm.release.v1.*"}}

// Scenario is a file that has been checked, with what it names read or found.
type Scenario struct {
	// File has its defaults filled in, and the kinds in its selectors spelt as in manifests.
	File File

	Given []manifest.Object
	// Setup is nil if there is none.
	Subject, Setup *process.Command
	Moves          []Action
	Timeout        time.Duration
}

// Scenario reads the manifests, finds the programs and checks the rest. It runs
// nothing. stdin is read for the path "-", and may be nil.
func (f *File) Scenario(stdin io.Reader) (*Scenario, error) {
	s := &Scenario{File: *f}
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

func (f *File) dir() string {
	if f.source == nil {
		return ""
	}
	return filepath.Dir(f.source.Path)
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
		problems = append(problems, checkWord(f, place{"backend"}, f.Backend, []string{"fake", "envtest"}))
	}
	for i, kind := range f.OnlyMoves {
		problems = append(problems, checkWord(f, place{"onlyMoves"}.Index(i), kind, moveKinds))
	}
	for i, kind := range f.Expect {
		problems = append(problems, checkWord(f, place{"expect"}.Index(i), kind, reports.AllKinds()))
	}
	for i, kind := range f.ExpectDeeper {
		problems = append(problems, checkWord(f, place{"expectDeeper"}.Index(i), kind, reports.AllKinds()))
	}
	for i, allowance := range f.Allow {
		problems = append(problems, checkWord(f, place{"allow"}.Index(i).Key("kind"), allowance.Kind, reports.AllKinds()))
	}
	return cmp.Or(problems...)
}

func checkWord[Word ~string](f *File, at place, word Word, words []Word) error {
	if slices.Contains(words, word) {
		return nil
	}
	return f.errorf(at, "unknown value %q; %s", word, spelling.Suggest(word, words))
}

// maxAttempts keeps a command that always fails from running for ever.
const maxAttempts = 100

func (f *File) addLimits(s *Scenario) (err error) {
	attempts, maxCalls := *cmp.Or(f.Attempts, new(DefaultAttempts)), *cmp.Or(f.MaxCalls, new(DefaultMaxCalls))
	s.Timeout, s.File.Attempts, s.File.MaxCalls = DefaultTimeout, &attempts, &maxCalls
	if f.Timeout != "" {
		s.Timeout, err = time.ParseDuration(f.Timeout)
	}
	switch {
	case err != nil || s.Timeout <= 0:
		return f.errorf(place{"timeout"}, "%q is not a length of time such as 30s or 2m", f.Timeout)
	case attempts < 1 || attempts > maxAttempts:
		return f.errorf(place{"attempts"}, "want 1 to %d", maxAttempts)
	case maxCalls < 1:
		return f.errorf(place{"maxCalls"}, "want 1 or more")
	}
	return nil
}

func (f *File) addCommands(s *Scenario) (err error) {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		switch at := (place{"env", name}); {
		case name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(f.Env[name], 0):
			return f.errorf(at, "an environment variable cannot have this name or value")
		case process.Cleared(name) || name == "HOME":
			return f.errorf(at, "commands do not get this variable, since it could lead them to another cluster")
		}
		env = append(env, name+"="+f.Env[name])
	}
	if f.Command == nil {
		return f.errorf(nil, `"command" is missing`)
	}
	if s.Subject, err = process.New(f.Command, f.dir(), env); err != nil {
		return f.errorf(place{"command"}, "%w", err)
	}
	if len(f.Setup) == 0 {
		return nil
	}
	if s.Setup, err = process.New(f.Setup, f.dir(), env); err != nil {
		return f.errorf(place{"setup"}, "%w", err)
	}
	return nil
}
