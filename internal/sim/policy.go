package sim

import (
	"cmp"
	"slices"

	"github.com/racer/racer/internal/model"
)

// Policy picks what happens next, or says that nothing does. It may put an action of its own ahead of the enabled ones.
type Policy interface {
	Next(enabled []Action) (Action, bool)
}

// inOrder is the default order. Threads and subjects run one after the other, so a single deferral makes one overtake another.
type inOrder struct{}

func (inOrder) Next(enabled []Action) (Action, bool) {
	if len(enabled) == 0 {
		return Action{}, false
	}
	return slices.MinFunc(enabled, func(a, b Action) int { return cmp.Compare(a.Kind, b.Kind) }), true
}

// onSchedule follows the default order, and makes each move of a schedule when its gap comes.
type onSchedule struct {
	sim      *Sim
	schedule model.Schedule
	made     []bool
}

func follow(s *Sim, schedule model.Schedule) *onSchedule {
	return &onSchedule{sim: s, schedule: schedule, made: make([]bool, len(schedule))}
}

func (p *onSchedule) Next(enabled []Action) (Action, bool) {
	action, ok := inOrder{}.Next(enabled)
	if !ok || p.due(action) < 0 {
		return action, ok
	}
	return Action{Kind: Move, do: func() {
		p.make(action)
		if action.Kind == Settle {
			// Nobody acts between the moves of this gap, and it does not come again.
			for p.due(action) >= 0 {
				p.make(action)
			}
			action.do()
		}
	}}, true
}

// due returns the index of the next departure before the action, or -1.
func (p *onSchedule) due(before Action) int {
	for i, d := range p.schedule {
		if before.Gap != nil && d.Gap == *before.Gap && !p.made[i] {
			return i
		}
	}
	return -1
}

func (p *onSchedule) make(before Action) {
	s, i := p.sim, p.due(before)
	p.made[i], s.deferred.since = true, len(s.Steps)
	s.result.Openings, s.result.Departed = nil, min(s.result.Departed, len(s.Steps))
	move := scheduledMove{Move: p.schedule[i].Move, number: len(p.schedule[:i+1].RivalMoves()), before: before}
	s.refused(p.schedule[i], move.make(s))
}

// unmade returns a departure whose gap never came, or nil.
func (p *onSchedule) unmade() *model.Departure {
	if i := slices.Index(p.made, false); i >= 0 {
		return &p.schedule[i]
	}
	return nil
}

// inTurns lets subjects and rival take turns, each once all is quiet. With the rival among them, that is a control.
type inTurns struct {
	sim    *Sim
	within Policy
	turns  []Turn
	// eager lets the collector finish before each turn.
	eager bool
}

func (p *inTurns) Next(enabled []Action) (Action, bool) {
	if action, ok := p.within.Next(enabled); ok || len(p.turns) == 0 {
		return action, ok
	}
	return Action{Kind: TakeTurn, do: func() {
		s := p.sim
		// Nobody acts between moves in a row.
		for subjects := false; !subjects && len(p.turns) > 0; p.turns = p.turns[1:] {
			if p.eager {
				s.cluster.collect(0)
			}
			turn := p.turns[0]
			if subjects = turn.Move == 0; subjects {
				s.subjects.invite(s.subjects.named(turn.Subjects))
			} else {
				_ = s.playRival(turn.Move, turn.Half) // Recorded in the history; a control may well refuse a move.
			}
		}
		if len(p.turns) == 0 && len(s.subjects.waiting) == 0 {
			s.cluster.finish()
		}
	}}, true
}
