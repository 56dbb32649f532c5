package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/reports"
)

// fold adds a trial to the result. It looks into each cause that is new, or that now ranks higher.
func (s *search) fold(ctx context.Context, t *trial) error {
	defer s.noteInvestigating(time.Now())
	var confirmed []suspect
	for i, seen := range t.found {
		if s.needsConfirming(t, i, s.tally.findingOf(seen.cause)) {
			q := t.confirmations[seen]
			if q == nil || q.widenings != t.world.widenings {
				s.announce(t, seen)
				q = s.confirm(ctx, t, seen)
			}
			if err := s.conclude(q, t.world, seen.cause); err != nil {
				return err
			}
		}
		if known := s.tally.byCause[seen.cause]; known != nil {
			known.identities[seen.identity] = true
			confirmed = append(confirmed, seen)
			if t.isFirst(i) {
				s.tally.Findings[known.index].Schedules++
			}
		}
	}
	t.found, t.confirmations = confirmed, nil
	s.tally.count(t)
	return nil
}

func (s *search) noteInvestigating(began time.Time) { s.tally.investigating += time.Since(began) }

// announce tells of a cause that has no finding yet, once.
func (s *search) announce(t *trial, seen suspect) {
	if s.tally.announced[seen.cause] == "" {
		s.tally.announced[seen.cause] = seen.identity.Words
		s.report(func(status *Status) {
			status.Found = s.tally.secrets.Hide(seen.identity.Words + ", " + t.schedule.String())[0]
		})
	}
}

// isFirst reports whether no earlier suspect of the trial has the cause of this one.
func (t *trial) isFirst(i int) bool {
	return !slices.ContainsFunc(t.found[:i], func(earlier suspect) bool { return earlier.cause == t.found[i].cause })
}

func (t *trial) rank(i int) *reports.Finding {
	return &reports.Finding{Takes: t.found[i].takes, Loses: t.found[i].loses, OnOwnObjects: t.found[i].onOwn}
}

// needsConfirming reports whether a suspect is of a cause that has no story, with told nil, or should replace
// the one that it has: since it would fail where that does not, or else since it ranks higher.
func (s *search) needsConfirming(t *trial, i int, told *reports.Finding) bool {
	if told == nil {
		return t.isFirst(i)
	}
	rank := t.rank(i)
	if toldFails, fails := s.options.excuse(told) == "", s.options.excuse(rank) == ""; toldFails != fails {
		return fails
	}
	order := cmp.Or(rank.Takes.Compare(told.Takes), rank.Loses.Compare(told.Loses))
	return (order < 0 || order == 0 && told.OnOwnObjects && !rank.OnOwnObjects) && !s.budget.leavesLessThan(3*confirmingRuns)
}

// confirmAtOnce makes, side by side, the confirmations that folding the trials will call for if each confirms its finding.
func (s *search) confirmAtOnce(ctx context.Context, trials []*trial) {
	if s.runner.Size() == 1 {
		return
	}
	defer s.noteInvestigating(time.Now())
	var (
		confirmations []func()
		told          = map[explain.Cause]*reports.Finding{}
	)
	for _, t := range trials {
		for i, seen := range t.found {
			if !s.needsConfirming(t, i, cmp.Or(told[seen.cause], s.tally.findingOf(seen.cause))) {
				continue
			}
			told[seen.cause] = t.rank(i)
			s.announce(t, seen)
			if t.confirmations == nil {
				t.confirmations = map[suspect]*confirmation{}
			}
			q := &confirmation{widenings: -1} // If it panics, fold makes it again.
			t.confirmations[seen] = q
			confirmations = append(confirmations, func() { *q = *s.confirm(ctx, t, seen) })
		}
	}
	_ = s.runner.Each(len(confirmations), func(i int) error {
		confirmations[i]()
		return nil
	})
}

// conclude puts what a confirmation has shown into the result.
func (s *search) conclude(q *confirmation, w *knownWorld, cause explain.Cause) error {
	switch step, failed := errors.AsType[*sim.CodeError](q.err); {
	case failed && step.History.External():
		// The step went well before, so the process only looked quiet this time. The other findings stand.
		s.tally.flaky[cause] = explain.Trouble(step.History, fmt.Sprintf("a finding (%s) could not be confirmed, since this time %v. "+
			"If the subject goes on after more than four seconds of silence, give that pause in racer.yaml", cause.Kind, step))
	case q.err != nil:
		return q.err
	case q.found != nil:
		isNew := s.tally.byCause[cause] == nil
		if s.tally.add(q.found, cause); isNew {
			s.report(func(status *Status) {
				status.Findings, status.Confirmed = len(s.tally.Findings), s.tally.findingOf(cause).Summary()
			})
		}
	case q.varying != nil:
		// Later schedules need not be looked into for the same values.
		w.mask = *q.varying
		w.widenings++
		s.tally.explained[cause] = true
		s.tally.noteMask(w.mask)
	default:
		s.tally.flaky[cause] = q.flaky
	}
	return nil
}
