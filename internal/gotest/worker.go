package gotest

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"github.com/racer/racer/reports"
)

// errand is what a worker reads on its standard input.
type errand struct {
	Call callID
	// Digest is that of the scenario's world.
	Digest  string
	Earlier map[callID]Outcome
}

// A test may change these, and a worker must start as this process did.
var (
	startFolder, _ = os.Getwd()
	startEnv       = os.Environ()
)

// Command returns a command that runs only this call's test, and serves the call in place of making it.
func (c *Call) Command(digest string) *exec.Cmd {
	task := errand{Call: c.id, Digest: digest, Earlier: map[callID]Outcome{}}
	made.Lock()
	for id, outcome := range made.calls {
		if outcome != nil && strings.HasPrefix(c.id.Test, id.Test) {
			task.Earlier[id] = *outcome
		}
	}
	made.Unlock()
	var input bytes.Buffer
	self, err := os.Executable()
	cmd := exec.Command(self, c.arguments()...)
	cmd.Err = cmp.Or(err, cmd.Err, gob.NewEncoder(&input).Encode(task))
	cmd.Dir, cmd.Env, cmd.Stdin = startFolder, startEnv, &input
	return cmd
}

func (c *Call) arguments() []string {
	words := []string{"-test.v", "-test.run=" + Pattern(c.test.Name())}
	if c.spec != "" {
		words = append(words, "-ginkgo.focus="+regexp.QuoteMeta(c.spec)+"$")
	}
	flag.Visit(func(f *flag.Flag) {
		if f.Name == "test.short" || !strings.HasPrefix(f.Name, "test.") && !strings.HasPrefix(f.Name, "ginkgo.") {
			words = append(words, "-"+f.Name+"="+f.Value.String())
		}
	})
	return words
}

// Pattern returns what picks the test with that name, and no other.
func Pattern(test string) string {
	levels := strings.Split(test, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}

var ownErrand = sync.OnceValue(func() (task errand) {
	if err := gob.NewDecoder(os.Stdin).Decode(&task); err != nil {
		fmt.Fprintln(os.Stderr, "racer: the worker cannot read what it is to do:", err)
	}
	return task
})

// Awaited is for a worker. It reports whether this is the call that it is to serve, and
// returns an error if that has another world than in the parent. Otherwise it returns what the call did there.
func (c *Call) Awaited(digest string) (bool, *reports.Result, error) {
	task := ownErrand()
	if c != nil && c.id == task.Call {
		if digest != task.Digest {
			return true, nil, errors.New("the test gives other objects, or another input, each time that it runs")
		}
		return true, nil, nil
	}
	outcome := Outcome{Error: "this process is a worker for another call"}
	if c != nil {
		outcome = cmp.Or(task.Earlier[c.id], outcome)
	}
	if outcome.Error != "" {
		return false, nil, errors.New(outcome.Error)
	}
	return false, outcome.Result, nil
}
