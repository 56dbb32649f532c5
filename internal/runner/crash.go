package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// crashed returns what is known of a run whose process has ended. Unless that was not the subject's doing, it panicked.
func (p *process) crashed(start *model.Start, plan sim.Plan, steps []*model.Step) (*sim.Run, error) {
	_ = p.cmd.Wait() // Its state is read below.
	cause, err := causeOfCrash(p.output(), p.cmd.ProcessState)
	h := &model.History{}
	h.Rebuild(start, steps)
	plan.Describe(h)
	for _, step := range steps {
		for len(h.Attempts) < step.Attempt {
			h.Attempts = append(h.Attempts, model.Attempt{})
		}
		if step.Actor == terms.User {
			h.RaceFrom = step.Index + 1
		}
		for _, change := range step.Changes {
			if _, generated := model.Family(change.Ref); generated && change.Before == nil {
				h.Names.Add(kube.RefOf(change.After), change.Ref)
			}
			if step.Move > 0 {
				h.Moves[step.Move-1].Accepted, h.Moves[step.Move-1].Effective = true, true
			}
		}
	}
	if err != nil {
		return nil, &EndedError{Err: err, History: h}
	}
	h.EndInPanic(cause)
	return &sim.Run{History: h, Mode: plan.Mode}, nil
}

// EndedError says that a worker process cannot go on, for a reason that is no finding.
type EndedError struct {
	Err     error
	History *model.History
}

func (e *EndedError) Error() string { return e.Err.Error() }

// ErrKeptChannel is why a subject cannot have a second run in one process.
var ErrKeptChannel = errors.New("the subject keeps a channel or a timer from one run for the next")

func (e *EndedError) Unwrap() error { return e.Err }

// crashReport matches the runtime's last words: the message, and the traceback of the goroutine that was running.
var crashReport = regexp.MustCompile(`(?s)(?:^|\n)(?:panic|fatal error): ([^\n]*?)(?: \[recovered[^]]*\])?\n.*?\bgoroutine \d+ [^\n]*\n(.*?)(?:\n\n|$)`)

func causeOfCrash(output string, state *os.ProcessState) (*model.Panic, error) {
	parts := crashReport.FindStringSubmatch(output)
	switch {
	case parts == nil && state.Exited():
		return &model.Panic{Value: "it ended its process with " + state.String() + tailOf(output)}, nil
	case parts == nil:
		return nil, fmt.Errorf("a worker process was ended from outside (%s); it may have run out of memory", state)
	}
	frames := model.ParseStack(parts[2])
	if !strings.Contains(parts[1], "synctest") {
		return &model.Panic{Value: strings.TrimSpace(parts[1]), Stack: frames}, nil
	}
	place := ""
	if source := frames.Source(); source != nil {
		place = " at " + source.String()
	}
	return nil, fmt.Errorf("%w%s, which virtual time does not allow. "+
		"That is usually a context that was made outside the run, or a network connection to a mock. "+
		"Use the context that racer hands to the subject, and replace what it talks to by a fake in memory", ErrKeptChannel, place)
}

func (p *process) output() string {
	output, _ := os.ReadFile(filepath.Join(p.dog.Dir, outputFile))
	return string(output)
}

func (p *process) outputTail() string { return tailOf(p.output()) }

func (p *process) lastLines() []string {
	const shown = 5
	lines := strings.FieldsFunc(p.output(), func(r rune) bool { return r == '\n' })
	return lines[max(0, len(lines)-shown):]
}

// tailOf keeps the start of a long output too, where a program says what is wrong before it prints its usage.
func tailOf(output string) string {
	const first, last = 4, 16
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if lines[0] == "" {
		return ""
	}
	if len(lines) > first+last {
		lines = slices.Concat(lines[:first], []string{"..."}, lines[len(lines)-last:])
	}
	return "\nIts output:\n" + strings.Join(lines, "\n")
}
