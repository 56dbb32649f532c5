package search

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/racer/racer/internal/moves"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/reports"
)

// serials yields every order in which the subject, once or several times, and
// the rival's moves can take turns. Rival first comes first, then rival last.
func serials(moves []reports.Move, collector bool) iter.Seq[runner.Serial] {
	return func(yield func(runner.Serial) bool) {
		for _, eager := range []bool{false, true} {
			if eager && !collector {
				return
			}
			for order := range orders(moves, nil) {
				for _, slots := range slotSets(len(moves)) {
					if turns, ok := interleave(order, slots); ok && !yield(runner.Serial{Moves: moves, Turns: turns, Eager: eager}) {
						return
					}
				}
			}
		}
	}
}

// orders yields the orders of the moves' numbers, starting with the schedule's.
// Moves on different objects may swap, since the subject can see one and miss the other.
func orders(moves []reports.Move, prefix []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		if len(prefix) == len(moves) {
			yield(prefix)
			return
		}
		var waiting []reports.Move
		for i, move := range moves {
			if slices.Contains(prefix, i+1) {
				continue
			}
			blocked := slices.ContainsFunc(waiting, func(earlier reports.Move) bool {
				return earlier.Target == move.Target
			})
			if waiting = append(waiting, move); blocked {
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
func interleave(order []int, slots uint) (turns []int, ok bool) {
	for i := 0; i <= len(order); i++ {
		if slots&(1<<i) != 0 {
			turns = append(turns, 0)
		} else if i > 0 && i < len(order) && order[i-1] > order[i] {
			return nil, false
		}
		if i < len(order) {
			turns = append(turns, order[i])
		}
	}
	return turns, true
}

func keyOf(serial runner.Serial) string {
	key := fmt.Sprint(serial.Turns, serial.Eager)
	for _, move := range serial.Moves {
		key += moves.Key(move)
	}
	return key
}

func nameOf(serial runner.Serial) string {
	switch first := slices.Index(serial.Turns, 0); {
	case len(serial.Moves) == 0:
		return "undisturbed"
	case first == len(serial.Moves):
		return "rival first"
	case first == 0 && len(serial.Turns) == len(serial.Moves)+1:
		return "rival last"
	}
	words := make([]string, len(serial.Turns))
	for i, turn := range serial.Turns {
		if words[i] = "rival"; turn == 0 {
			words[i] = "subject"
		}
	}
	return strings.Join(words, ", ")
}
