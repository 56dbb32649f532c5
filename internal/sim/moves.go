package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/disruptions"
	"github.com/racer/racer/internal/sim/faults"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/sim/rival"
	"github.com/racer/racer/internal/terms"
)

// scheduledMove is a move whose gap has come.
type scheduledMove struct {
	model.Move
	// number counts the rival's moves.
	number int
	// before is the action after the gap.
	before Action
}

// orders make the moves that change when things happen, and not what.
var orders = map[terms.MoveKind]func(*Sim, scheduledMove) error{
	terms.MoveDefer:     makeDeferral,
	terms.MoveCollect:   makeCollection,
	terms.MoveStaleRead: makeStaleRead,
	terms.MoveShuffle:   makeShuffle,
	terms.MoveRelist:    makeRelist,
	terms.MoveSlowPods:  makePodsSlow,
	terms.MoveFailJob:   makeJobFail,
}

var errMisplaced = errors.New("it cannot happen in such a gap")

// make returns why the move did not happen, or nil.
func (m scheduledMove) make(s *Sim) error {
	switch {
	case m.IsFault():
		return makeFault(s, m)
	case !m.IsRival():
		return orders[m.Kind](s, m)
	case s.calls.altered[m.before.request] != nil:
		return errors.New("it cannot follow what has become of the call")
	case m.Variant == model.AfterList:
		if err := s.gate.ListFor(m.before.request); err != nil {
			return err
		}
	}
	s.calls.keepTurn(m.before.request)
	if refusal := s.playRival(m.number, false); refusal != nil || s.Moves[m.number-1].Effective {
		return refusal
	}
	return errors.New("it changed nothing")
}

func makeFault(s *Sim, m scheduledMove) error {
	q, fault := m.before.request, faults.Named(m.Move)
	switch {
	case q == nil || fault == nil:
		return errMisplaced
	case q.Local && m.Kind != terms.MoveCrash:
		return errors.New("a read of a cache cannot fail")
	}
	direction := s.calls.alter(q)
	direction.Fault, direction.Answer = m.Kind, fault.Answer
	return nil
}

func makeDeferral(s *Sim, m scheduledMove) error {
	switch q := m.before.request; {
	case m.before.hold == nil:
		return errMisplaced
	case q != nil && q.Informer:
		// Every controller waits for the whole cache, but at most for its own handlers.
		s.calls.alter(q)
		s.gate.HoldHandlers(q)
	default:
		m.before.hold()
	}
	return nil
}

func makeCollection(s *Sim, m scheduledMove) error {
	if m.Variant == model.Slow {
		s.cluster.slow = true
		return nil
	}
	from := len(s.Steps)
	s.calls.keepTurn(m.before.request)
	if s.cluster.collect(m.Count); len(s.Steps) == from {
		return errors.New("the collector had nothing to do")
	}
	return nil
}

func makeStaleRead(s *Sim, m scheduledMove) error {
	q := m.before.request
	switch {
	case m.Variant == model.AfterRestart:
		return makeStaleStart(s, m)
	case m.Variant == model.MissedStep && s.LastTwoEdits() != nil:
		// That was done along with those steps.
		return nil
	case q == nil:
		return errMisplaced
	}
	s.calls.alter(q)
	return s.subjects.of(q.Actor, q.Subject).cache.lag(s.History, &q.Call, m.Move)
}

// makeStaleStart restarts the subject on a server whose own cache of one kind stands where a step of the user's found it.
func makeStaleStart(s *Sim, m scheduledMove) error {
	subject := s.subjects.all[0]
	if !subject.resident() || m.Count < 1 || m.Count > len(s.UserSteps) {
		return errMisplaced
	}
	subject.stop(s, errCrashed)
	view := &model.View{Before: s.UserSteps[m.Count-1].From}
	s.deferred.kinds = map[schema.GroupKind]*model.View{kube.KindOf(m.Target): view}
	s.deferred.restarted = len(s.Steps)
	return nil
}

// relistPause is more than a reflector waits before it lists again.
const relistPause = 10 * time.Second

// makeRelist holds the subject's calls until its informer is back, since time would not pass for that while it is busy.
func makeRelist(s *Sim, m scheduledMove) error {
	if m.before.event == nil {
		return errMisplaced
	}
	earlier, watched := s.gate.Parked(true), s.gate.Expire(m.before.event)
	back := func(q *gate.Request) bool {
		return (q.Verb == terms.List || q.Verb == terms.Watch) && !q.Local && q.Object == watched && !slices.Contains(earlier, q)
	}
	for left := relistPause; left > 0 && s.going(); {
		if s.rest(); slices.ContainsFunc(s.gate.Parked(true), back) {
			break
		}
		passed, err := s.clock.Wait(left)
		s.fail(err)
		left -= max(passed, time.Millisecond)
	}
	s.time.stir()
	return nil
}

func makeShuffle(s *Sim, m scheduledMove) error {
	q := m.before.request
	if q == nil {
		return errMisplaced
	}
	s.calls.alter(q)
	if caller := s.subjects.of(q.Actor, q.Subject); q.Informer {
		caller.shuffledStart = true
	} else {
		caller.shuffled = map[model.Gap]int{q.Alike(): 0}
	}
	return nil
}

// refused records the first move of a schedule that did not happen.
func (s *Sim) refused(d model.Departure, refusal error) {
	if refusal != nil && s.result.Unplayed == nil && s.plan.Serial == nil {
		s.result.Unplayed = fmt.Errorf("the move %q did not happen %s: %w", d.Move.String(), d.Gap, refusal)
	}
}

// playRival makes the rival's move with that number or, if half is set, only deletes its target.
func (s *Sim) playRival(number int, half bool) (refusal error) {
	move, steps := &s.Moves[number-1], len(s.Steps)
	s.gate.SetMove(number)
	defer s.gate.SetMove(0)
	played := move.Move
	if half {
		played = model.Move{Kind: terms.MoveDelete, Target: move.Target}
	}
	if move.Kind == terms.MoveCustom {
		refusal = s.playCustom(move.Name)
	} else if disruptions.Plays(move.Kind) {
		refusal = disruptions.Play(s.ctx, s.gate.API(terms.Rival), s.History, played, s.clock.Now())
	} else {
		player := rival.Rival{API: s.gate.API(terms.Rival), History: s.History, Schemas: rival.SchemasOf(s.scenario), Late: s.world.late}
		refusal = player.Play(s.ctx, number, played)
	}
	move.Effective = refusal == nil && s.ChangedSince(steps)
	// To remove what the subject has yet to make is not the same move.
	raced := slices.ContainsFunc(s.Raced(), (*model.Step).BySubject)
	move.Accepted = move.Effective || refusal == nil && raced
	s.time.rounds = 0
	s.time.stir()
	return refusal
}

func (s *Sim) playCustom(name string) error {
	i := slices.IndexFunc(s.scenario.Moves, func(move model.CustomMove) bool { return move.Name == name })
	if i < 0 {
		return errors.New("the scenario has no move of that name")
	}
	refusal := s.worker.callAs(s.ctx, terms.Rival, s.scenario.Moves[i].Do)
	if isBreakdown(refusal) {
		s.fail(fmt.Errorf("the move %q: %w", name, refusal))
	}
	return refusal
}
