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
	"github.com/racer/racer/internal/terms"
)

// The defaults for a command, which is slower than a function and repeats its discovery.
const (
	DefaultTimeout  = time.Minute
	DefaultAttempts = 3
	DefaultMaxCalls = 10_000
)

// Scenario is a file that has been checked, with what it names read or found.
type Scenario struct {
	// File has its defaults filled in, and the kinds in its selectors spelt as in manifests.
	File File

	Given []manifest.Object
	// Setup and Change are nil if there is none.
	Subject, Setup, Change *process.Command
	// Peers are the commands of the file's peers, in their order.
	Peers   []*process.Command
	Moves   []Action
	Timeout time.Duration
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
	if err := cmp.Or(f.addSelectors(s, manifest.KindsOf(s.Given)), f.addMoves(s), f.addCommands(s)); err != nil {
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

// checkWords checks the values that come from a fixed list.
func (f *File) checkWords() error {
	var problems []error
	if f.Backend != "" {
		problems = append(problems, checkWord(f, place{"backend"}, f.Backend, []string{"fake", "envtest"}))
	}
	for i, kind := range f.OnlyMoves {
		problems = append(problems, checkWord(f, place{"onlyMoves"}.Index(i), kind, terms.AllMoveKinds()))
	}
	for i, kind := range f.Expect {
		problems = append(problems, checkWord(f, place{"expect"}.Index(i), kind, terms.AllKinds()))
	}
	for i, kind := range f.ExpectDeeper {
		problems = append(problems, checkWord(f, place{"expectDeeper"}.Index(i), kind, terms.AllKinds()))
	}
	for i, allowance := range f.Allow {
		problems = append(problems, checkWord(f, place{"allow"}.Index(i).Key("kind"), allowance.Kind, terms.AllKinds()))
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

// maxSubjects is the most that can race each other.
const maxSubjects = 4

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
	case f.Instances != nil && (*f.Instances < 1 || *f.Instances > maxSubjects):
		return f.errorf(place{"instances"}, "want 1 to %d", maxSubjects)
	case len(f.Peers) >= maxSubjects:
		return f.errorf(place{"peers"}, "want %d at most", maxSubjects-1)
	case maxCalls < 1:
		return f.errorf(place{"maxCalls"}, "want 1 or more")
	}
	return nil
}

// Environment returns the file's variables in the form NAME=value.
func (f *File) Environment() (env []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		switch at := (place{"env", name}); {
		case name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(f.Env[name], 0):
			return nil, f.errorf(at, "an environment variable cannot have this name or value")
		case process.Cleared(name) || name == "HOME":
			return nil, f.errorf(at, "commands do not get this variable, since it could lead them to another cluster")
		}
		env = append(env, name+"="+f.Env[name])
	}
	return env, nil
}

func (f *File) addCommands(s *Scenario) error {
	env, err := f.Environment()
	if err != nil {
		return err
	}
	if f.Command == nil {
		return f.errorf(nil, `"command" is missing`)
	}
	if s.Subject, err = process.New(f.Command, f.dir(), env); err != nil {
		return f.errorf(place{"command"}, "%w", err)
	}
	s.Subject.Resident = f.UntilQuiet
	for i, peer := range f.Peers {
		at := place{"peers"}.Index(i)
		if peer.Name == "" {
			return f.errorf(at, `"name" is missing`)
		}
		command, err := process.New(peer.Command, f.dir(), env)
		if err != nil {
			return f.errorf(at.Key("command"), "%w", err)
		}
		command.Resident, s.Peers = peer.UntilQuiet, append(s.Peers, command)
	}
	optional := func(key string, words Words) (*process.Command, error) {
		if len(words) == 0 {
			return nil, nil
		}
		command, err := process.New(words, f.dir(), env)
		if err != nil {
			return nil, f.errorf(place{key}, "%w", err)
		}
		return command, nil
	}
	if s.Setup, err = optional("setup", f.Setup); err != nil {
		return err
	}
	s.Change, err = optional("change", f.Change)
	return err
}
