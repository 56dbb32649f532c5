package model

import "github.com/racer/racer/reports"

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
func (s Schedule) Takes() reports.Takes {
	takes := reports.TakesNothing
	for _, d := range s {
		move := reports.TakesEdit
		switch kind := d.Move.Kind; {
		case kind == reports.MoveRecreateStranger, kind == reports.MoveCreate && d.Move.Variant != Awaited:
			move = reports.TakesStranger
		case kind == reports.MoveRecreate:
			move = reports.TakesRecreate
		case kind == reports.MoveDefer && d.Gap.IsCall():
			move = reports.TakesInstance
		case !d.Move.IsRival():
			move = reports.TakesFault
		}
		if move.Compare(takes) > 0 {
			takes = move
		}
	}
	return takes
}

// IsCall reports whether the gap is before a call of a subject.
func (g Gap) IsCall() bool {
	return g.Verb != "" && g.Verb != reports.Deliver && g.Verb != reports.Reconcile && g.Verb != reports.Progress
}
