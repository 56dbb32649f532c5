// Package process runs a program as a scenario's subject or set-up. The program
// gets a kubeconfig that leads to the gate, and no other.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/racer/racer/internal/sandbox"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/watchdog"
)

// Command is a program that has been found. It is safe for concurrent use.
type Command struct {
	// Resident is set for a controller, which does not exit. It runs until its context ends.
	Resident bool
	// Sandbox, if set, is what each attempt runs in. Without a Program it takes the command's, and its Args follow
	// the command's own. Its pod's namespace is the service account's namespace in its Files, or else default.
	Sandbox *sandbox.Spec
	// WebhookPort, if set, is where a sandboxed command serves its webhooks.
	WebhookPort int
	// Workload, if set, owns the pod that a sandboxed command takes itself to run in.
	Workload *gate.Workload
	// Exec answers what the command runs in a pod. If it is nil, all that a sandboxed command runs succeeds with no output.
	Exec func(command []string) (stdout string, exitCode int)
	// StandIn, if set, answers the dials of an isolated command.
	StandIn *StandIn

	program string
	words   []string
	dir     string
	env     []string
	// home is planned once, and made afresh for each attempt.
	home func() *homePlan
}

// Shell returns the words that run a line of shell.
func Shell(line string) []string { return []string{"sh", "-c", line} }

// New finds the program, so that a missing one is known before any run. It runs
// in dir, or in the current folder if that is empty. env holds more NAME=value pairs.
func New(words []string, dir string, env []string) (*Command, error) {
	if len(words) == 0 || words[0] == "" {
		return nil, errors.New("the command is empty")
	}
	if strings.ContainsRune(strings.Join(words, ""), 0) {
		return nil, errors.New("the command holds a NUL character")
	}
	program, err := findProgram(words[0], dir, env)
	if err != nil {
		return nil, fmt.Errorf("the command %q cannot be run: %w", words[0], err)
	}
	home := sync.OnceValue(func() *homePlan { return planHome(append(os.Environ(), env...), under(dir, ".")) })
	return &Command{program: program, words: words, dir: dir, env: env, home: home}, nil
}

// RunSetup runs the command once. No trace keeps a set-up's output, so its error has the end of it.
func (c *Command) RunSetup(ctx context.Context, config *rest.Config) error {
	output, err := c.Run(ctx, config)
	return withOutput(err, output)
}

func withOutput(err error, output []string) error {
	const shown = 20
	if err != nil && len(output) > 0 {
		return fmt.Errorf("%w; its output ends:\n%s", err, strings.Join(output[max(0, len(output)-shown):], "\n"))
	}
	return err
}

// Run runs the command once against the config's transport, and returns the
// lines that it printed. Any exit status but 0 is an error.
func (c *Command) Run(ctx context.Context, config *rest.Config) ([]string, error) {
	watched := &activity{}
	var standIn *runningStandIn
	if session := gate.SessionOf(ctx); session != nil {
		traits := watched.traits(c.Resident)
		if c.StandIn != nil {
			var err error
			if standIn, err = c.StandIn.of(session); err != nil {
				return nil, fmt.Errorf("starting the stand-in: %w", err)
			}
			idle := traits.Idle
			traits.Idle = func() bool { return idle() && standIn.idle() }
		}
		traits.Pod, traits.Workload = c.pod(), c.Workload
		session.Announce(traits)
	}
	answer, prepare := podExec(c.Exec), c.onThisMachine
	if c.Sandbox != nil {
		prepare = func(ctx context.Context, p *proxy, scratch string) (*attempt, error) {
			return c.inSandbox(ctx, p, scratch, standIn)
		}
		if answer == nil {
			answer = succeed
		}
	}
	proxy, err := newProxy(ctx, config, answer)
	if err != nil {
		return nil, err
	}
	defer proxy.close()
	dog, err := watchdog.Start("racer-command-")
	if err != nil {
		return nil, err
	}
	defer dog.Stop()
	// What waits for the command also ends if that exits by itself.
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	a, err := prepare(running, proxy, dog.Dir)
	if err != nil {
		return nil, err
	}
	if a.close != nil {
		defer a.close()
	}
	output := &capture{}
	var printed io.Writer = output
	if c.Sandbox != nil {
		printed = io.MultiWriter(output, dialFinder(dialledIn(ctx)))
	}
	err = supervise(ctx, dog, a, printed, watched)
	return output.lines(strings.NewReplacer(a.home, "~", proxy.token, "<token>")), err
}

// attempt is a command that is ready to start.
type attempt struct {
	cmd *exec.Cmd
	// home differs from one attempt to the next, and is kept out of the output.
	home string
	// started and close may be nil.
	started, close func()
}

// onThisMachine prepares an attempt with the user's environment, and a copy of their home folder in scratch.
func (c *Command) onThisMachine(_ context.Context, p *proxy, scratch string) (*attempt, error) {
	if err := p.listen(); err != nil {
		return nil, err
	}
	home := filepath.Join(scratch, "home")
	if err := c.home().make(home, p.kubeconfig()); err != nil {
		return nil, fmt.Errorf("making the command's home folder: %w", err)
	}
	cmd := &exec.Cmd{Path: c.program, Args: c.words, Dir: c.dir}
	cmd.Env = environment(slices.Concat(cmd.Environ(), c.env, c.home().variablesFor(home)), home)
	return &attempt{cmd: cmd, home: home}, nil
}

// drainTime is how long a process that has left the group may hold the output open.
const drainTime = 500 * time.Millisecond

// supervise runs the command in a process group of its own, which ends with it or with the context.
func supervise(ctx context.Context, dog *watchdog.Watchdog, a *attempt, output io.Writer, watched *activity) error {
	cmd := a.cmd
	if err := context.Cause(ctx); err != nil {
		return err
	}
	// With a pipe of our own, Wait does not wait for children in the background.
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	cmd.Stdout, cmd.Stderr = writer, writer
	end, err := dog.Launch(cmd)
	writer.Close()
	if err != nil {
		return err
	}
	watched.leader.Store(int64(cmd.Process.Pid))
	stopWatching := context.AfterFunc(ctx, end)
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(output, reader)
		if errors.Is(err, errTooMuchOutput) {
			end()
		}
		copied <- err
	}()
	if a.started != nil {
		a.started()
	}
	err = cmd.Wait()
	if state := cmd.ProcessState; state != nil {
		watched.used.Store(int64(state.UserTime() + state.SystemTime()))
	}
	if stopWatching() && err == nil {
		watched.outlived.Store(watchdog.HasSurvivors(cmd))
	}
	end()
	giveUp := time.AfterFunc(drainTime, func() { reader.Close() })
	defer giveUp.Stop()
	if copyErr := <-copied; errors.Is(copyErr, errTooMuchOutput) {
		return copyErr
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
