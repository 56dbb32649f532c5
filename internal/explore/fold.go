package explore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/reports"
)

// fold adds a trial to the result. It looks into each cause that is new, or that now ranks higher.
func (s *search) fold(ctx context.Context, t *trial) error {
	defer s.noteInvestigating(time.Now())
	var confirmed []sighting
	for i, seen := range t.found {
		if s.callsForInquiry(t, i, s.tally.findingOf(seen.cause)) {
			q := t.inquiries[seen]
			if q == nil || q.widenings != t.arena.widenings {
				s.announce(t, seen)
				q = s.inquire(ctx, t, seen)
			}
			if err := s.conclude(q, t.arena, seen.cause); err != nil {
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
	t.found, t.inquiries = confirmed, nil
	s.tally.count(t)
	return nil
}

func (s *search) noteInvestigating(began time.Time) { s.tally.investigating += time.Since(began) }

// announce tells of a cause that has no finding yet, once.
func (s *search) announce(t *trial, seen sighting) {
	if !s.tally.announced[seen.cause] {
		s.tally.announced[seen.cause] = true
		s.report(func(status *Status) {
			status.Found = s.tally.secrets.Hide(seen.identity.Words + ", " + t.schedule.String())[0]
		})
	}
}

// isFirst reports whether no earlier sighting of the trial has the cause of this one.
func (t *trial) isFirst(i int) bool {
	return !slices.ContainsFunc(t.found[:i], func(earlier sighting) bool { return earlier.cause == t.found[i].cause })
}

func (t *trial) rank(i int) *reports.Finding {
	return &reports.Finding{Takes: t.schedule.Takes(), Loses: t.found[i].loses}
}

// callsForInquiry reports whether a sighting is of a cause that has no story, with told nil, or should replace
// the one that it has: since it would fail where that does not, or else since it ranks higher.
func (s *search) callsForInquiry(t *trial, i int, told *reports.Finding) bool {
	if told == nil {
		return t.isFirst(i)
	}
	rank := t.rank(i)
	if toldFails, fails := s.options.excuse(told) == "", s.options.excuse(rank) == ""; toldFails != fails {
		return fails
	}
	return cmp.Or(rank.Takes.Compare(told.Takes), rank.Loses.Compare(told.Loses)) < 0 && !s.clock.leavesLessThan(3*confirmingRuns)
}

// inquireAtOnce makes, side by side, the inquiries that folding the trials will call for if each confirms its finding.
func (s *search) inquireAtOnce(ctx context.Context, trials []*trial) {
	if s.crew.size() == 1 {
		return
	}
	defer s.noteInvestigating(time.Now())
	var (
		inquiries []func()
		told      = map[diagnose.Cause]*reports.Finding{}
	)
	for _, t := range trials {
		for i, seen := range t.found {
			if !s.callsForInquiry(t, i, cmp.Or(told[seen.cause], s.tally.findingOf(seen.cause))) {
				continue
			}
			told[seen.cause] = t.rank(i)
			s.announce(t, seen)
			if t.inquiries == nil {
				t.inquiries = map[sighting]*inquiry{}
			}
			q := &inquiry{widenings: -1} // If it panics, fold makes it again.
			t.inquiries[seen] = q
			inquiries = append(inquiries, func() { *q = *s.inquire(ctx, t, seen) })
		}
	}
	_ = s.crew.each(len(inquiries), func(i int) error {
		inquiries[i]()
		return nil
	})
}

// conclude puts what an inquiry has shown into the result.
func (s *search) conclude(q *inquiry, a *arena, cause diagnose.Cause) error {
	switch {
	case q.err != nil:
		return q.err
	case q.found != nil:
		s.tally.add(q.found, cause)
	case q.varying != nil:
		// Later schedules need not be looked into for the same values.
		a.mask = *q.varying
		a.widenings++
		a.controls.clear()
		s.tally.noteMask(a.mask)
	default:
		s.tally.flaky[cause] = q.flaky
	}
	return nil
}
