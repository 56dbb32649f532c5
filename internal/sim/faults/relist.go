package faults

import (
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// relists have a watch expire before it tells of a delete. Any other change looks the same in the list that follows.
func relists(scenario *model.Scenario, _ *model.History, opening model.Opening) []model.Move {
	if !opening.Skippable || !scenario.Faults {
		return nil
	}
	return []model.Move{{Kind: terms.MoveRelist}}
}
