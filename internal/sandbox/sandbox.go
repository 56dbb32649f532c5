// Package sandbox runs an operator so that it reaches no network, and sees neither the user's environment nor their HOME.
//
// A sandbox's first process is this program again. It prepares the namespaces, and then becomes the operator.
package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
)

// Spec describes a program and what it gets.
type Spec struct {
	// Program is a path, or a name that is looked up in the user's PATH.
	Program string
	// Args follow the program's name. Env is all that it gets, besides a scratch HOME and TMPDIR and a plain PATH.
	Args, Env []string
	// Files are at absolute paths, as they are mounted in its container.
	Files map[string][]byte
	// Dirs are empty, writable folders.
	Dirs []string
	// Certificates are folders that get a tls.crt, tls.key and ca.crt for loopback, unless Files has them.
	Certificates []string
	// Visible are the user's folders that it may read, such as the project of an interpreted operator.
	Visible []string
	// Unisolated does without namespaces. It still has its own environment and HOME. Its files are
	// in a scratch folder, and arguments and variables that name them are changed to match.
	Unisolated bool
}

const (
	// Home is the HOME of an isolated program.
	Home = "/home/racer"
	// Hostname is the name of its machine, unless Env has a HOSTNAME.
	Hostname = "operator"
)

const (
	// firstProcess is the name under which this program prepares a sandbox.
	firstProcess = "racer-sandbox"
	// setupFailed is the exit status if it cannot, as with Docker.
	setupFailed = 125
)

// Command returns the command that runs the program. Errors go in its Err.
//
// Its Stdin and SysProcAttr are taken. ExtraFiles, and what is added to Env, reach the program, and so does Dir
// if that is visible. The program's own TMPDIR is scratch: if it is unisolated, that lies in the TMPDIR
// which the caller adds to Env, and removes.
func Command(spec Spec) *exec.Cmd {
	p, err := planOf(spec)
	if err == nil && !spec.Unisolated {
		err = Check()
	}
	if err != nil {
		return &exec.Cmd{Path: spec.Program, Env: []string{}, Err: err}
	}
	return p.command()
}

func (p *plan) command() *exec.Cmd {
	// Files may be too large for an argument or a variable.
	encoded, err := json.Marshal(p)
	cmd := &exec.Cmd{Args: []string{firstProcess}, Env: []string{}, Dir: "/", Stdin: bytes.NewReader(encoded), Err: err}
	if p.Isolated {
		isolate(cmd)
	} else if err == nil {
		cmd.Path, cmd.Err = os.Executable()
	}
	return cmd
}

// Check returns why operators cannot be isolated here, or nil.
func Check() error { return checked() }

var checked = sync.OnceValue(func() error {
	if !initialized {
		return errNoInit
	}
	cmd := (&plan{Isolated: true, Mounts: mountsOf(systemPaths(), nil, nil)}).command()
	if cmd.Err != nil {
		return cmd.Err
	}
	output, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	if said := strings.TrimSpace(string(output)); said != "" {
		return fmt.Errorf("this system does not allow user namespaces (%s)%s", said, remedy())
	}
	return fmt.Errorf("this system does not allow user namespaces (%w)%s", err, remedy())
})

// initialized keeps a program that would not know it from being started as a first process.
var initialized bool

var errNoInit = errors.New("this program has not called sandbox.Init")

// Init must be called first thing in main and in TestMain. It does not return in a process that was started for a sandbox.
func Init() {
	initialized = true
	var err error
	switch os.Args[0] {
	case firstProcess:
		err = enter()
	case socketProcess:
		err = serveSockets()
	default:
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[0], err)
		os.Exit(setupFailed)
	}
	os.Exit(0)
}

func enter() error {
	var p plan
	if err := json.NewDecoder(os.Stdin).Decode(&p); err != nil {
		return fmt.Errorf("reading what to run: %w", err)
	}
	if p.Isolated {
		return p.runIsolated()
	}
	return p.runUnisolated()
}
