package model

import "github.com/racer/racer/internal/terms"

// Candidate is a departure that could be added to a run's schedule.
type Candidate struct {
	Departure
	// Step is the call after the gap, if there is one.
	Step     *Step
	Exposure Exposure
	// StandsFor counts the further candidates that are left out because of this one.
	StandsFor int
}

// Exposure says how likely a move is to do harm in its gap.
type Exposure int

// The exposures, likeliest first.
const (
	// BeforeWrite is just before a write that was decided earlier.
	BeforeWrite Exposure = iota
	BeforeRead
	// AtAnEnd amounts to the rival going first or last.
	AtAnEnd
)

// Takes says what the schedule asks of the world: the least likely of its moves.
func (s Schedule) Takes() terms.Takes {
	takes := terms.TakesNothing
	for _, d := range s {
		move := terms.TakesEdit
		switch kind := d.Move.Kind; {
		case kind == terms.MoveRecreateStranger, kind == terms.MoveCreate && d.Move.Variant != Awaited && d.Move.Variant != Late:
			move = terms.TakesStranger
		case kind == terms.MoveRecreate:
			move = terms.TakesRecreate
		case kind == terms.MoveDefer && d.Gap.IsCall() && s[0].Gap.Verb != terms.Deliver: // Else it only waits for its cache.
			move = terms.TakesInstance
		case kind == terms.MoveSlowPods:
			move = terms.TakesNothing
		case !d.Move.IsRival(), kind == terms.MoveEvict, kind == terms.MoveRestartContainer:
			move = terms.TakesFault
		}
		if move.Compare(takes) > 0 {
			takes = move
		}
	}
	return takes
}
