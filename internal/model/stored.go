package model

import "github.com/racer/racer/reports"

// Stored returns the schedule as a trace holds it. No stored move has parts.
func (s Schedule) Stored() []reports.Event {
	events := make([]reports.Event, len(s))
	for i, d := range s {
		events[i] = reports.Event{Gap: reports.Gap(d.Gap), Move: d.Move.stored()}
	}
	return events
}

// ScheduleOf reads the schedule of a trace. Version 1 has the same fields as 2, but fewer.
func ScheduleOf(events []reports.Event) Schedule {
	schedule := make(Schedule, len(events))
	for i, event := range events {
		m := event.Move
		schedule[i] = Departure{
			Gap:  Gap(event.Gap),
			Move: Move{Kind: m.Kind, Target: m.Target, Name: m.Name, Path: m.Path, Value: m.Value, Count: m.Count, Variant: m.Variant},
		}
	}
	return schedule
}

func (m Move) stored() reports.Move {
	return reports.Move{Kind: m.Kind, Target: m.Target, Name: m.Name, Path: m.Path, Value: m.Value, Count: m.Count, Variant: m.Variant}
}

func (m Move) String() string { return m.stored().String() }

func (g Gap) String() string { return reports.Gap(g).String() }
