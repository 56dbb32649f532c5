package search

import (
	"fmt"
	"slices"
	"testing"

	"github.com/racer/racer/reports"
)

func turnsFor(collector bool, targets ...string) (all []string) {
	var moves []reports.Move
	for _, name := range targets {
		moves = append(moves, reports.Move{Target: reports.Ref{Name: name}})
	}
	for serial := range serials(moves, collector) {
		all = append(all, fmt.Sprint(serial.Turns))
	}
	return all
}

func TestOneMoveHasThreeControls(t *testing.T) {
	if got, want := turnsFor(false, "a"), []string{"[1 0]", "[0 1]", "[0 1 0]"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := turnsFor(true); !slices.Equal(got, []string{"[0]", "[0]"}) {
		t.Errorf("with no move, want the subject alone, with a lazy and an eager collector; got %v", got)
	}
}

func TestOnlyMovesOnDifferentObjectsSwap(t *testing.T) {
	same, different := turnsFor(false, "a", "a"), turnsFor(false, "a", "b")
	if len(same) != 7 || slices.Contains(same, "[2 0 1]") || !slices.Contains(different, "[2 0 1]") || slices.Contains(different, "[2 1 0]") {
		t.Errorf("same: %v\ndifferent: %v", same, different)
	}
}
