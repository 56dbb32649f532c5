package search

import (
	"fmt"
	"slices"
	"testing"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// turnsFor returns the controls of one move on each target, as the numbers of the moves and 0 for the subject.
func turnsFor(collector bool, targets ...string) (all []string) {
	run := &sim.Run{History: &model.History{}}
	for _, name := range targets {
		run.Schedule = append(run.Schedule, model.Departure{Move: model.Move{Kind: terms.MoveEdit, Target: terms.Ref{Name: name}}})
	}
	for plan := range controlPlans(&model.Scenario{Subjects: []model.Subject{{}}, Switches: model.Switches{Collector: collector}}, run) {
		var turns []int
		for _, turn := range plan.serial.Turns {
			turns = append(turns, turn.Move)
		}
		all = append(all, fmt.Sprint(turns))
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
