package search

import (
	"fmt"
	"slices"
	"time"

	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// mendable are the kinds of finding that a later reconcile can put right.
var mendable = []terms.Kind{terms.NotWoken, terms.Unfinished, terms.Leaked, terms.Duplicated, terms.OrderDependent}

// mayAwaitTimer reports whether a new finding could be no more than a RequeueAfter of a project's binary, whose pause nobody has given.
func (s *search) mayAwaitTimer(source *controlSource, t *trial, run *sim.Run) bool {
	if operator := s.scenario.Operator; !operator.AsShipped || operator.Pause > 0 || !run.External() || source.purpose != runner.Schedules {
		return false
	}
	for i, seen := range t.found {
		if _, known := s.outlasting.Load(seen); !known && slices.Contains(mendable, seen.cause.Kind) && s.needsConfirming(t, i, s.tally.findingOf(seen.cause)) {
			return true
		}
	}
	return false
}

// afterTimers runs the trial's schedule again with a long wait at the end, and drops what the subject has mended by then.
func (s *search) afterTimers(source *controlSource, t *trial) (*trial, error) {
	defer func() {
		for _, seen := range t.found {
			s.outlasting.Store(seen, true)
		}
	}()
	run, err := source.run(sim.Plan{Schedule: t.schedule, Mode: t.mode, AwaitsTimers: true})
	if err != nil || !run.ByTimer || run.Unplayed != nil {
		return t, err
	}
	later, err := s.assess(source, run)
	if err != nil {
		return nil, err
	}
	unexplained := slices.ContainsFunc(later.found, func(seen suspect) bool { return !t.shows(seen) })
	t.found = slices.DeleteFunc(t.found, func(seen suspect) bool { return slices.Contains(mendable, seen.cause.Kind) && !later.shows(seen) })
	if unexplained && len(t.found) == 0 {
		// The controls have not had that time, so they may have been stopped short.
		t.trouble = fmt.Sprintf("%s, the operator went on after a long silence, and racer cannot say whether it ends as it should. Put `pause: %s` in racer.yaml",
			t.schedule, run.Pause.Truncate(time.Second)+time.Second)
	}
	return t, nil
}
