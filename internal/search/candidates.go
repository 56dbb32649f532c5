package search

import (
	"k8s.io/apimachinery/pkg/watch"

	"cmp"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/disruptions"
	"github.com/racer/racer/internal/sim/faults"
	"github.com/racer/racer/internal/sim/rival"
	"github.com/racer/racer/internal/terms"
)

// candidates returns all that could follow a run's schedule, likeliest first.
func (s *search) candidates(w *knownWorld, run *sim.Run) []model.Candidate {
	return likeliestFirst(s.derive(w, run, rival.Breadth{EveryGap: s.options.EveryGap}))
}

func (s *search) derive(w *knownWorld, run *sim.Run, breadth rival.Breadth) []model.Candidate {
	return slices.Concat(
		disruptions.Derive(s.scenario, run.History, run.Openings),
		faults.Derive(s.scenario, run.History, run.Openings),
		rival.Derive(s.scenario, run.History, w.undisturbed.History, run.Openings, breadth),
	)
}

// mine returns this shard's share.
func (s *search) mine(all []model.Candidate) (share []model.Candidate) {
	for i, candidate := range all {
		if s.options.mine(i) {
			share = append(share, candidate)
		}
	}
	return share
}

// likeliestFirst orders candidates for a search that may be cut short: by band, in which each line of the subject gets its turn.
func likeliestFirst(candidates []model.Candidate) []model.Candidate {
	// By name to begin with, since the order of a subject's calls may be chance.
	slices.SortStableFunc(candidates, func(a, b model.Candidate) int {
		return cmp.Or(cmp.Compare(slices.Index(likeliestMoves, a.Move.Kind), slices.Index(likeliestMoves, b.Move.Kind)),
			kube.CompareRefs(a.Move.Target, b.Move.Target), kube.CompareRefs(a.Gap.Object, b.Gap.Object))
	})
	type queue struct {
		site  string
		band  band
		takes terms.Takes
		// kind is set in the everyday band, where each kind meets a line before any meets it twice.
		kind terms.MoveKind
	}
	type ranked struct {
		model.Candidate
		band  band
		round int
	}
	turns, all := map[queue]int{}, make([]ranked, len(candidates))
	for i, c := range candidates {
		q := queue{band: bandOf(c), takes: model.Schedule{c.Departure}.Takes()}
		if q.band == everyday {
			q.kind = c.Move.Kind
		}
		if c.Step != nil {
			q.site = c.Step.Site()
		}
		all[i] = ranked{Candidate: c, band: q.band, round: turns[q] + headStart[q.takes]}
		turns[q]++
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Or(int(a.band-b.band), a.round-b.round) })
	for i := range all {
		candidates[i] = all[i].Candidate
	}
	return candidates
}

// band is how soon a move is tried.
type band int

const (
	// everyday is what any cluster does with no rival. Most real bugs need no more.
	everyday band = iota
	beforeWrite
	beforeRead
	atAnEnd
)

func bandOf(c model.Candidate) band {
	switch kind := c.Move.Kind; {
	case !c.Move.IsRival() && !c.Move.IsFault(), kind == terms.MoveEvict, kind == terms.MoveRestartContainer:
		return everyday
	case c.Exposure == model.AtAnEnd:
		return atAnEnd
	case c.Exposure == model.BeforeRead && kind != terms.MoveDelete: // Code that finds its object gone may create it.
		return beforeRead
	case c.Move.Variant == "" && (kind == terms.MoveLostReply || kind == terms.MoveServerError || kind == terms.MoveCrash):
		return everyday
	}
	return beforeWrite
}

// headStart is how many edits of each line go before its first move of another sort.
var headStart = map[terms.Takes]int{terms.TakesRecreate: 3, terms.TakesStranger: 4}

var likeliestMoves = []terms.MoveKind{
	terms.MoveSlowPods, terms.MoveFailJob, terms.MoveEvict, terms.MoveRestartContainer,
	terms.MoveStaleRead, terms.MoveLostReply, terms.MoveServerError, terms.MoveCrash, terms.MoveDefer, terms.MoveShuffle, terms.MoveRelist,
	terms.MoveCollect, terms.MoveThrottle, terms.MoveTimeout, terms.MoveLateWrite,
	terms.MoveCustom, terms.MoveDisown, terms.MoveDelete, terms.MoveEdit, terms.MoveListAdd, terms.MoveTerminate,
	terms.MoveListRemove, terms.MoveListShift, terms.MoveRecreate, terms.MoveRecreateStranger, terms.MoveCreate,
}

// equivalent reports whether the one-move schedule is a control of its own, and
// so cannot be a race. It is still run where a serial order can fail, where a
// cache or the collector can follow it up, and where it can make a write blind.
func (s *search) equivalent(c model.Candidate) bool {
	scenario := s.scenario
	return c.Exposure == model.AtAnEnd && c.Move.Path != "" && c.Gap != (model.Gap{}) && !s.options.EveryGap &&
		!scenario.HasContracts() && !scenario.StaleReads && !scenario.CollectorInGaps
}

// followUps returns what needs the schedule's last move to work on, and so counts as part of
// it: the lags of caches, the collector's steps, and the orders of what was deferred.
func (s *search) followUps(run *sim.Run) []model.Departure {
	last := run.Schedule[len(run.Schedule)-1].Move
	lagging, collecting, ordering := last.IsRival(), last.IsRival(), false
	switch {
	case last.Kind == terms.MoveCollect:
		lagging = last.Count == 0 && last.Variant == ""
	case last.IsFault():
		lagging = last.Kind == terms.MoveLostReply
	case last.Kind == terms.MoveDefer && len(run.Schedule) == 1 && run.Schedule[0].Gap.Verb == terms.Deliver:
		return catchUpsIn(run)
	case last.Kind == terms.MoveDefer:
		ordering = len(run.Schedule) == 1 && last.Variant == model.AtStart
	}
	if !lagging && !collecting && !ordering {
		return nil
	}
	// Only the first sight of what the move changed: to lag later, a cache must have lagged then.
	unseen := map[kube.Ref]int{}
	for _, step := range run.Steps[min(run.Departed, len(run.Steps)):] {
		// A lag behind the workloads needs no earlier move, and is tried by itself.
		if step.Fault != "" || !last.IsFault() && step.Actor != terms.Subject && step.Actor != terms.Workloads {
			for _, change := range step.Changes {
				unseen[change.Ref] = cmp.Or(unseen[change.Ref], step.Index+1)
			}
		}
	}
	hides, events := map[*model.Step]bool{}, map[*kube.Object]watch.EventType{}
	for _, opening := range run.Openings {
		// Each informer of a kind lags by itself.
		if step := opening.Step; step != nil && step.Verb == terms.Deliver && len(step.Objects) > 0 && events[step.Objects[0]] == step.Event {
			hides[step] = true
		}
		for ref, from := range unseen {
			if step := opening.Step; step != nil && (step.Cached || step.Verb == terms.Deliver) && step.Index >= from && step.Touches(ref) {
				hides[step] = true
				delete(unseen, ref)
				if len(step.Objects) > 0 && step.Verb == terms.Deliver {
					events[step.Objects[0]] = step.Event
				}
			}
		}
	}
	var found []model.Departure
	for _, c := range faults.FollowUps(s.scenario, run.History, run.Openings) {
		lags := c.Move.Kind == terms.MoveStaleRead || c.Gap.Verb == terms.Deliver
		orders := c.Move.Kind == terms.MoveDefer && c.Gap.IsCall() && c.Move.Variant == "" && c.Gap != run.Schedule[0].Gap
		if lagging && lags && hides[c.Step] || collecting && c.Move.Kind == terms.MoveCollect || ordering && orders {
			found = append(found, c.Departure)
		}
	}
	return found
}

// catchUpsIn lets the cache catch up between two reads of one object in one reconcile, which waits for that.
func catchUpsIn(run *sim.Run) []model.Departure {
	stale := slices.DeleteFunc(slices.Clone(run.Raced()), func(s *model.Step) bool { return !s.BySubject() || !s.Local || s.View == nil })
	for i, again := range stale {
		if slices.ContainsFunc(stale[:i], func(s *model.Step) bool { return s.SameWork(again) && s.Object == again.Object }) {
			return []model.Departure{{Gap: again.Gap, Move: model.Move{Kind: terms.MoveDefer}}}
		}
	}
	return nil
}
