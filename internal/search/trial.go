package search

import (
	"context"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/moves"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/story"
	"github.com/racer/racer/internal/verdict"
	"github.com/racer/racer/reports"
)

// trial is what is kept of one judged schedule.
type trial struct {
	arena    *arena
	schedule []reports.Event
	// unplayed is set when a move was refused or a gap never came.
	unplayed            error
	causes              []string
	notes, unsupported  []string
	conflicts, attempts int
	wrote               bool
	// trouble says why the schedule could not be judged; after a hang, nothing more can run.
	trouble string
	hung    bool
}

// extensible reports whether further moves could show something new.
func (t *trial) extensible() bool { return t.unplayed == nil && t.trouble == "" && len(t.causes) == 0 }

// try runs a schedule and judges it.
func (s *search) try(ctx context.Context, w *runner.Worker, a *arena, schedule []reports.Event) (*trial, *runner.Run, error) {
	run, err := w.Race(ctx, a.world, schedule, nil)
	if err != nil {
		return nil, nil, err
	}
	t, err := s.assess(ctx, w, a, run)
	return t, run, err
}

func (s *search) assess(ctx context.Context, w *runner.Worker, a *arena, run *runner.Run) (*trial, error) {
	t := &trial{arena: a, schedule: run.Schedule, unplayed: run.Unplayed, unsupported: run.Unsupported, attempts: len(run.Attempts)}
	for _, step := range run.Steps {
		if step.Actor == reports.Subject {
			if t.wrote = t.wrote || step.Writes(); step.Status == http.StatusConflict {
				t.conflicts++
			}
		}
	}
	if run.Ending >= history.Panicked {
		t.note(run.History, describe(run.Schedule))
	}
	if t.trouble != "" || t.unplayed != nil {
		return t, nil //nolint:nilerr // The trial carries the reason.
	}
	source := &controlSource{search: s, ctx: ctx, worker: w, arena: a, mask: a.mask, cached: true}
	judgement, err := source.judge(run)
	if err != nil {
		return nil, err
	}
	if source.troubled != nil {
		t.note(source.troubled.History, describe(run.Schedule)+", in the order "+source.troubled.Name)
		return t, nil
	}
	for i := range judgement.Findings {
		if cause := s.causeOf(run.History, &judgement.Findings[i]); !slices.Contains(t.causes, cause) {
			t.causes = append(t.causes, cause)
		}
	}
	for i := range judgement.Intrusions {
		t.notes = append(t.notes, story.Intrusion(&judgement.Intrusions[i]))
	}
	return t, nil
}

func (t *trial) note(h *history.History, situation string) {
	t.trouble, t.hung = story.Trouble(h, situation+", "+h.Detail), h.Ending == history.Hung
}

func describe(schedule []reports.Event) string {
	if len(schedule) == 0 {
		return "undisturbed"
	}
	events := make([]string, len(schedule))
	for i, event := range schedule {
		events[i] = "[" + event.Move.String() + "] " + event.Gap.String()
	}
	return "with " + strings.Join(events, " and ")
}

// causeOf keeps an allowed finding apart from one at the same place that is not.
func (s *search) causeOf(h *history.History, f *verdict.Finding) string {
	return f.Cause() + "|" + s.allowance(h, f)
}

func (s *search) allowance(h *history.History, f *verdict.Finding) string {
	for _, allowed := range s.spec.Allow {
		if allowed.Kind == f.Kind && allowed.On.Matches(f.Ref, h.FirstUnder(f.Ref)) {
			return allowed.Reason
		}
	}
	return ""
}

// controlSource runs controls as the verdict asks for them.
type controlSource struct {
	search *search
	ctx    context.Context
	worker *runner.Worker
	arena  *arena
	mask   history.Mask
	cached bool

	// known are controls that have been run, to be seen through the present mask.
	known, drawn []drawnControl
	// troubled is a control in which the subject panicked, hung or looped.
	troubled *verdict.Control
	err      error
}

type drawnControl struct {
	runner.Serial
	*verdict.Control
}

func (c *controlSource) judge(run *runner.Run) (verdict.Judgement, error) {
	var controls *verdict.Controls
	if len(run.Schedule) > 0 {
		controls = &verdict.Controls{
			Serial:      c.controls(runner.RivalMoves(run.Schedule)),
			StartedOver: func() *verdict.Control { return c.startedOver(run.Schedule) },
		}
	}
	var judgement verdict.Judgement
	// The scenario's checks run in here.
	if err := runner.Shielded(func() error {
		judgement = verdict.Judge(run.Through(c.mask), controls, &c.search.spec.Rules)
		return nil
	}); err != nil {
		return judgement, err
	}
	return judgement, c.err
}

func (c *controlSource) controls(played []reports.Move) iter.Seq[*verdict.Control] {
	return func(yield func(*verdict.Control) bool) {
		for serial := range serials(played, c.search.spec.Run.Collector) {
			var control *verdict.Control
			if control, c.err = c.control(serial); c.err != nil {
				return
			}
			if control.Ending > history.Failed && control.Ending != history.Unsettled {
				c.troubled = control
				return
			}
			if c.drawn = append(c.drawn, drawnControl{serial, control}); !yield(control) {
				return
			}
		}
	}
}

// startedOver runs the schedule up to the rival's last move, and crashes the subject there.
func (c *controlSource) startedOver(schedule []reports.Event) *verdict.Control {
	for i, event := range slices.Backward(schedule) {
		if !moves.IsRival(event.Move.Kind) || c.err != nil {
			continue
		}
		crash := reports.Event{Gap: event.Gap, Move: reports.Move{Kind: reports.MoveCrash}}
		var run *runner.Run
		if run, c.err = c.worker.Race(c.ctx, c.arena.world, append(slices.Clone(schedule[:i+1]), crash), nil); c.err != nil || run.Unplayed != nil {
			return nil
		}
		return &verdict.Control{Masked: run.Through(c.mask), Name: "started over", SeesAll: true}
	}
	return nil
}

func (c *controlSource) control(serial runner.Serial) (*verdict.Control, error) {
	key := keyOf(serial)
	if c.cached {
		if known, ok := c.arena.controls.Get(key); ok {
			return known.(*verdict.Control), nil
		}
	}
	for _, known := range c.known {
		if keyOf(known.Serial) == key {
			return &verdict.Control{Masked: known.Through(c.mask), Name: known.Name, SeesAll: known.SeesAll}, nil
		}
	}
	run, err := c.worker.Control(c.ctx, c.arena.world, serial)
	if err != nil {
		return nil, err
	}
	control := &verdict.Control{Masked: run.Through(c.mask), Name: nameOf(serial), SeesAll: serial.Turns[len(serial.Turns)-1] == 0}
	if c.cached {
		// Comparisons need only the changes.
		for _, step := range run.Steps {
			step.Reply, step.Body = nil, nil
		}
		c.arena.controls.Add(key, control)
	}
	return control, nil
}
