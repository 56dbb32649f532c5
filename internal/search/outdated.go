package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

// TraceCanGo is the note on a search that took the place of a replay, and did not show the trace's finding.
const TraceCanGo = "The subject no longer makes the calls that the trace names, and a whole search does not show its finding, so the file can go."

// deepestInstead is the deepest search that takes the place of a replay unasked. A deeper one can take hours.
const deepestInstead = 2

// Outdated reports whether a replay tested nothing, because the subject has changed.
func Outdated(replayed *reports.Result) bool {
	return len(replayed.Kinds()) == 0 && (strings.HasPrefix(replayed.Reason, outdatedTrace) || strings.HasPrefix(replayed.Reason, unfitTrace))
}

func depthOf(stored *reports.Case) int {
	if stored.Depth > 0 {
		return min(stored.Depth, MaxDepth)
	}
	moves := slices.DeleteFunc(scheduleOf(stored.Schedule), func(d model.Departure) bool { return !d.Move.IsRival() && !d.Move.IsFault() })
	return max(1, min(len(moves), MaxDepth))
}

// SearchInstead searches for the finding of an outdated trace, as deep as that went and with its switches. It searches
// the trace's world or, since shrinking may have dropped what the subject needs now, the one which that was made from.
func SearchInstead(ctx context.Context, scenario *model.Scenario, trace *reports.Trace, replayed *reports.Result, options Options) (*reports.Result, error) {
	depth := depthOf(&trace.Case)
	if depth > max(deepestInstead, options.Depth) {
		replayed.Reason += fmt.Sprintf("\nOnly a search of depth %d can tell whether its finding is gone.", depth)
		return replayed, nil
	}
	options.Depth, options.Shard, options.Picks = depth, nil, nil
	small := *scenario
	world, _, err := openCase(ctx, &small, &trace.Case)
	if err != nil {
		return nil, err
	}
	small.CollectorInGaps = small.CollectorInGaps || scheduleOf(trace.Case.Schedule).Has(terms.MoveCollect)
	small.Generate, options.Writes = nil, nil
	whole := small
	whole.CRDs, whole.Implied = scenario.CRDs, scenario.Implied
	small.Plain, small.Setup = &world, nil
	if seed := trace.Case.WorldSeed; seed != nil && scenario.Generate != nil {
		generated, err := generate(scenario, *seed)
		if err != nil {
			return nil, err
		}
		whole.Plain = &generated
	}
	for _, candidate := range []*model.Scenario{&small, &whole} {
		if candidate.Plain == nil {
			continue
		}
		result, err := Explore(ctx, candidate, options)
		if err != nil {
			return nil, err
		}
		switch {
		case trace.ShowsIn(result):
			result.Notes = append(result.Notes, "The trace no longer applies, but a search shows its finding by another schedule.")
		case result.Reason == "" && result.Coverage.Depth >= depth:
			result.Notes = append(result.Notes, TraceCanGo)
		case len(result.Kinds()) > 0:
			result.Reason = replayed.Reason + notWhole
		default:
			continue
		}
		return result, nil
	}
	replayed.Reason += notWhole
	return replayed, nil
}

const notWhole = "\nA search in its place was cut short, or had nothing to race."
