package search

import (
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// storedSchedule returns the schedule as a trace holds it. No stored move has parts.
func storedSchedule(plan model.Schedule) []reports.Event {
	events := make([]reports.Event, len(plan))
	for i, d := range plan {
		g, m := d.Gap, d.Move
		events[i] = reports.Event{
			Gap:  reports.Gap{Verb: g.Verb, Object: g.Object, Subresource: g.Subresource, Selector: g.Selector, DryRun: g.DryRun, Occurrence: g.Occurrence, Lane: g.Subject},
			Move: reports.Move{Kind: m.Kind, Target: m.Target, Name: m.Name, Path: m.Path, Value: m.Value, Count: m.Count, Variant: m.Variant},
		}
	}
	return events
}

// scheduleOf reads the schedule of a trace. Older versions have the same fields, but fewer.
func scheduleOf(events []reports.Event) model.Schedule {
	plan := make(model.Schedule, len(events))
	for i, event := range events {
		g, m := event.Gap, event.Move
		plan[i] = model.Departure{
			Gap:  model.Gap{Verb: g.Verb, Object: g.Object, Subresource: g.Subresource, Selector: g.Selector, DryRun: g.DryRun, Occurrence: g.Occurrence, Subject: g.Lane},
			Move: model.Move{Kind: m.Kind, Target: m.Target, Name: m.Name, Path: m.Path, Value: m.Value, Count: m.Count, Variant: m.Variant},
		}
	}
	return plan
}
