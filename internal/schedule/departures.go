package schedule

import (
	"errors"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/actor/rival"
	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// departures is how far a run has followed its schedule, and what that has put off.
type departures struct {
	// racing is set once the scenario's Change is over.
	racing bool
	fired  []bool
	// departedAt is the number of steps before the latest departure.
	departedAt int
	// What is deferred waits until nothing else of the subjects can go, or they go round in circles.
	deferredRequests            map[*gate.Request]bool
	deferredEvents, wasDeferred map[*gate.Event]bool
	deferredPasses              map[model.Gap]bool
	late                        []*lateWrite
	passedSettledGap            bool
}

// next returns the index of the first departure in the gap that has not happened, or -1.
func (x *execution) next(gap model.Gap) int {
	for i, d := range x.plan.Schedule {
		if x.racing && d.Gap == gap && !x.fired[i] {
			return i
		}
	}
	return -1
}

// takes returns the next move in the gap, and counts it as made, if it is of that kind.
func (x *execution) takes(gap model.Gap, kind reports.MoveKind) *model.Move {
	i := x.next(gap)
	if i < 0 || x.plan.Schedule[i].Move.Kind != kind {
		return nil
	}
	x.departedAt = len(x.Steps)
	x.fired[i], x.result.Openings, x.result.Departed = true, nil, min(x.result.Departed, len(x.Steps))
	return &x.plan.Schedule[i].Move
}

// open records a gap in which something else could have happened.
func (x *execution) open(opening model.Opening) {
	if x.racing && x.plan.Serial == nil && x.result.Restarted == nil {
		x.result.Openings = append(x.result.Openings, opening)
	}
}

func (x *execution) refused(d model.Departure, refusal error) {
	if refusal != nil && x.result.Unplayed == nil && x.plan.Serial == nil {
		x.result.Unplayed = fmt.Errorf("the move %q did not happen %s: %w", d.Move.String(), d.Gap, refusal)
	}
}

func (x *execution) noteUnfired() {
	if i := slices.Index(x.fired, false); i >= 0 && x.result.Unplayed == nil && x.plan.Serial == nil {
		x.result.Vanished = true
		x.result.Unplayed = fmt.Errorf("the gap %q no longer exists: the subject did not make that call", x.plan.Schedule[i].Gap.String())
	}
}

// departBefore makes the next move in the gap if that is another actor's, and reports
// whether it did. The scheduler then chooses again, since the move may have sent events.
func (x *execution) departBefore(gap model.Gap) bool {
	i := x.next(gap)
	if i < 0 {
		return false
	}
	d, steps := x.plan.Schedule[i], len(x.Steps)
	switch {
	case d.Move.IsRival():
		x.takes(gap, d.Move.Kind)
		number := len(x.plan.Schedule[:i+1].RivalMoves())
		refusal := x.play(number, false)
		if refusal == nil && !x.Moves[number-1].Effective {
			refusal = errors.New("it changed nothing")
		}
		x.refused(d, refusal)
	case d.Move.Kind == reports.MoveCollect && d.Move.Variant == "":
		x.takes(gap, d.Move.Kind)
		x.collect(d.Move.Count)
		if len(x.Steps) == steps {
			x.refused(d, errors.New("the collector had nothing to do"))
		}
	default:
		return false
	}
	return true
}

// ride applies the moves that change the call itself. After one of those nothing more fits into the gap.
func (x *execution) ride(l *lane, q *gate.Request) (direction gate.Direction, ridden bool) {
	for i := x.next(q.Gap); i >= 0 && q.Actor == reports.Subject; i = x.next(q.Gap) {
		d := x.plan.Schedule[i]
		x.takes(q.Gap, d.Move.Kind)
		ridden = true
		switch kind := d.Move.Kind; {
		case kind == reports.MoveDefer:
			x.deferredRequests = set(x.deferredRequests, q)
			return direction, true
		case kind == reports.MoveStaleRead:
			x.refused(d, l.cache.lag(x.History, &q.Call, d.Move))
		case kind == reports.MoveShuffle && q.Informer:
			l.shuffledStart = true
		case kind == reports.MoveShuffle:
			l.shuffled = map[model.Gap]int{q.Alike(): 0}
		case !d.Move.IsFault():
			x.refused(d, errors.New("it cannot follow what has become of the call"))
		case q.Local && kind != reports.MoveCrash:
			x.refused(d, errors.New("a read of a cache cannot fail"))
		default:
			direction.Fault = d.Move
		}
	}
	if n, ok := l.shuffled[q.Alike()]; ok {
		direction.Reversed = n%2 == 0
		l.shuffled[q.Alike()]++
	}
	return direction, ridden
}

func set[K comparable](in map[K]bool, member K) map[K]bool {
	if in == nil {
		in = map[K]bool{}
	}
	in[member] = true
	return in
}

func (x *execution) deferEvent(event *gate.Event) {
	x.deferredEvents, x.wasDeferred = set(x.deferredEvents, event), set(x.wasDeferred, event)
}

func (x *execution) deferPass(gap model.Gap) {
	x.gate.Pass(gap)
	x.deferredPasses = set(x.deferredPasses, gap)
}

// longestDeferral is how often the subjects may write to one object while something is deferred.
const longestDeferral = 4

// beFair ends all deferrals if the subjects keep themselves busy. In a cluster nothing is put off for ever.
func (x *execution) beFair() bool {
	if len(x.deferredRequests)+len(x.deferredEvents)+len(x.deferredPasses) == 0 && !x.cluster.deferred {
		return false
	}
	writes := map[kube.Ref]int{}
	circling := slices.ContainsFunc(x.Steps[x.departedAt:], func(step *model.Step) bool {
		if step.BySubject() && step.Writes() {
			writes[step.Object]++
		}
		return writes[step.Object] > longestDeferral
	})
	if circling {
		x.lastThread = 0
		x.deferredRequests, x.deferredEvents, x.deferredPasses, x.cluster.deferred = nil, nil, nil, false
	}
	return circling
}

// takeUpDeferredWork lets the deferred events and passes go.
func (x *execution) takeUpDeferredWork() bool {
	if len(x.deferredEvents)+len(x.deferredPasses) == 0 {
		return false
	}
	for _, l := range x.active {
		switch t := l.task; {
		case t != nil && t.presence.Idle != nil && x.shortPause():
			return true
		case t != nil && l.controller && !t.presence.Resident && !x.waits(l):
			// A pass is under way.
			return false
		}
	}
	x.deferredEvents, x.deferredPasses = nil, nil
	return true
}

func (x *execution) takeUpDeferredRequest() bool {
	for _, q := range x.parked() {
		if x.deferredRequests[q] {
			delete(x.deferredRequests, q)
			x.lastThread = q.Thread
			return true
		}
	}
	return false
}

// passSettledGap plays what is due after controllers have settled.
func (x *execution) passSettledGap() bool {
	if !x.racing || x.plan.Serial != nil || x.passedSettledGap || !slices.ContainsFunc(x.active, func(l *lane) bool { return l.controller }) {
		return false
	}
	from := len(x.Steps)
	for departed := true; departed; {
		departed = x.departBefore(model.Gap{})
	}
	x.passedSettledGap = true
	x.open(model.Opening{Index: len(x.Steps)})
	return len(x.Steps) > from
}

// play makes the rival's move with that number or, if half is set, only deletes its target.
func (x *execution) play(number int, half bool) (refusal error) {
	move, steps := &x.Moves[number-1], len(x.Steps)
	x.gate.SetMove(number)
	defer x.gate.SetMove(0)
	if move.Kind != reports.MoveCustom {
		player := rival.Rival{API: x.gate.API(reports.Rival), History: x.History, Schemas: rival.SchemasOf(x.scenario)}
		played := move.Move
		if half {
			played = model.Move{Kind: reports.MoveDelete, Target: move.Target}
		}
		refusal = player.Play(x.ctx, number, played)
	} else {
		refusal = x.playCustom(move.Name)
	}
	move.Effective = refusal == nil && x.ChangedSince(steps)
	// To remove what the subject has yet to make is not the same move.
	raced := slices.ContainsFunc(x.Raced(), (*model.Step).BySubject)
	move.Accepted = move.Effective || refusal == nil && raced
	x.time.rounds = 0
	x.time.stir()
	return refusal
}

func (x *execution) playCustom(name string) error {
	i := slices.IndexFunc(x.scenario.Moves, func(move model.CustomMove) bool { return move.Name == name })
	if i < 0 {
		return errors.New("the scenario has no move of that name")
	}
	refusal := x.worker.callAs(x.ctx, reports.Rival, x.scenario.Moves[i].Do)
	if isBreakdown(refusal) {
		x.fail(fmt.Errorf("the move %q: %w", name, refusal))
	}
	return refusal
}
