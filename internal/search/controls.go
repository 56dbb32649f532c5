package search

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// controlPlan is one serial order.
type controlPlan struct {
	serial sim.Serial
	// kept are the run's departures that only choose among serial orders.
	kept model.Schedule
	mode sim.Mode
}

func (p controlPlan) runnable() sim.Plan {
	return sim.Plan{Serial: &p.serial, Schedule: p.kept, Mode: p.mode}
}

// controlPlans yields every order in which the subjects, once or several times, and
// the rival's moves can take turns. Rival first comes first, then rival last.
func controlPlans(scenario *model.Scenario, run *sim.Run) iter.Seq[controlPlan] {
	moves, names := run.Schedule.RivalMoves(), namesOf(scenario)
	departures := serialDepartures(run)
	if check.Reordered(run.History, scenario) {
		// That order is what is being judged.
		departures = departures[:1]
	}
	return func(yield func(controlPlan) bool) {
		for _, eager := range []bool{false, true} {
			if eager && !scenario.Collector {
				return
			}
			for _, kept := range departures {
				for turns := range serialTurns(moves, names) {
					plan := controlPlan{serial: sim.Serial{Moves: moves, Turns: turns, Eager: eager}, kept: kept, mode: run.Mode}
					// The verdict has no use for a controller that does not get to see a move.
					if (plan.seesAll() || !run.Woken) && !yield(plan) {
						return
					}
				}
			}
		}
		if halved := halvedTurns(run.Schedule, names); halved != nil {
			yield(controlPlan{serial: sim.Serial{Moves: moves, Turns: halved}, mode: run.Mode})
		}
	}
}

func namesOf(scenario *model.Scenario) (names []string) {
	for _, subject := range scenario.Subjects {
		names = append(names, subject.Name)
	}
	return names
}

// halvedTurns is for a schedule in which a cache shows the moment between the halves of
// a recreate. That moment was real, so the subjects may have a turn in it. It is nil for any other.
func halvedTurns(plan model.Schedule, names []string) []sim.Turn {
	if !slices.ContainsFunc(plan, func(d model.Departure) bool { return d.Move.Variant == model.Midway }) {
		return nil
	}
	subjects := sim.Turn{Subjects: names}
	turns := []sim.Turn{subjects}
	for i, move := range plan.RivalMoves() {
		if move.Kind == terms.MoveRecreate || move.Kind == terms.MoveRecreateStranger {
			turns = append(turns, sim.Turn{Move: i + 1, Half: true}, subjects)
		}
		turns = append(turns, sim.Turn{Move: i + 1}, subjects)
	}
	return turns
}

// serialDepartures returns the sets of departures to run controls with. Another order of keys, of
// a list or of whole goroutines is as serial as the usual one; so is a goroutine put last where the run only held it up.
// A Job that fails may fail in a control too.
func serialDepartures(run *sim.Run) []model.Schedule {
	var kept model.Schedule
	for _, d := range run.Schedule {
		switch {
		case d.Move.Kind == terms.MoveShuffle, d.Move.Kind == terms.MoveFailJob, d.Move.Variant == model.AtStart:
			kept = append(kept, d)
		case d.Move.Kind == terms.MoveDefer && d.Gap.IsCall():
			if held := run.Last(func(s *model.Step) bool { return s.BySubject() && s.Gap == d.Gap }); held != nil {
				d.Gap = run.Steps[slices.IndexFunc(run.Steps, func(s *model.Step) bool { return s.Thread == held.Thread })].Gap
				kept = append(kept, d)
			}
		}
	}
	if len(kept) == 0 {
		return []model.Schedule{nil}
	}
	return []model.Schedule{nil, kept}
}

func serialTurns(moves []model.Move, names []string) iter.Seq[[]sim.Turn] {
	return func(yield func([]sim.Turn) bool) {
		for order := range orders(moves, nil) {
			for _, slots := range slotSets(len(moves)) {
				for _, names := range permutations(names) {
					if turns, ok := interleave(order, slots, names); ok && !yield(turns) {
						return
					}
				}
			}
			// The rival can also come between two subjects.
			for _, names := range permutations(names) {
				for split := 1; split < len(names) && len(moves) > 0; split++ {
					turns, _ := interleave(slices.Sorted(slices.Values(order)), 1, names[:split])
					if !yield(append(turns, sim.Turn{Subjects: names[split:]})) {
						return
					}
				}
			}
		}
	}
}

func permutations(names []string) (all [][]string) {
	if len(names) < 2 {
		return [][]string{names}
	}
	for i, first := range names {
		for _, rest := range permutations(slices.Delete(slices.Clone(names), i, i+1)) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}

// orders yields the orders of the moves' numbers, starting with the schedule's.
// Moves on different objects may swap, since the subject can see one and miss the other.
func orders(moves []model.Move, prefix []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		if len(prefix) == len(moves) {
			yield(prefix)
			return
		}
		var waiting []model.Move
		for i, move := range moves {
			if slices.Contains(prefix, i+1) {
				continue
			}
			blocked := slices.ContainsFunc(waiting, func(earlier model.Move) bool {
				return earlier.Target == move.Target
			})
			waiting = append(waiting, move)
			if blocked {
				continue
			}
			for order := range orders(moves, append(slices.Clip(prefix), i+1)) {
				if !yield(order) {
					return
				}
			}
		}
	}
}

// slotSets returns the sets of places for the subject among n moves, as bits, fewest turns first.
func slotSets(n int) []uint {
	sets := make([]uint, 0, 2<<n)
	for set := uint(2<<n - 1); set > 0; set-- {
		sets = append(sets, set)
	}
	slices.SortStableFunc(sets, func(a, b uint) int { return bits.OnesCount(a) - bits.OnesCount(b) })
	return sets
}

// interleave puts the subject's turns among the moves. It refuses moves that
// are swapped with no turn between them, which another order already gives.
func interleave(order []int, slots uint, names []string) (turns []sim.Turn, ok bool) {
	for i := 0; i <= len(order); i++ {
		if slots&(1<<i) != 0 {
			turns = append(turns, sim.Turn{Subjects: names})
		} else if i > 0 && i < len(order) && order[i-1] > order[i] {
			return nil, false
		}
		if i < len(order) {
			turns = append(turns, sim.Turn{Move: order[i]})
		}
	}
	return turns, true
}

func (p controlPlan) seesAll() bool { return p.serial.Turns[len(p.serial.Turns)-1].Move == 0 }

func (p controlPlan) name() string {
	var words []string
	for _, turn := range p.serial.Turns {
		if turn.Move > 0 {
			words = append(words, "rival")
		}
		for _, name := range turn.Subjects {
			words = append(words, cmp.Or(name, "subject"))
		}
	}
	moves := len(p.serial.Moves)
	switch alone := len(words) == moves+1; {
	case alone && moves == 0:
		return "undisturbed"
	case alone && p.seesAll():
		return "rival first"
	case alone && p.serial.Turns[0].Move == 0:
		return "rival last"
	}
	return strings.Join(words, ", ")
}
