package search

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racer/racer/internal/moves"
	"github.com/racer/racer/reports"
)

// Bounds that keep the result of a long search small.
const (
	maxCells = 5000
	maxNotes = 20
)

// NoMoveApplied is the reason of a search that had nothing to try.
const NoMoveApplied = "no move applied: the subject read or wrote no object that the rival could change. Do the given objects match what it looks for?"

// tally adds trials up to a result.
type tally struct {
	reports.Result
	// byCause holds the index of each cause's finding, and flaky the schedule of each that would not replay.
	byCause map[string]int
	flaky   map[string]string
	// gridOf is the world whose one-move schedules are being run.
	gridOf      *arena
	gaps        map[reports.Gap]bool
	moves       map[string]bool
	unplayed    map[string]error
	unsupported []string

	plain, wrote   bool
	othersHaveWork bool
	unfitWorlds    int
	firstUnfit     string
}

func newTally(spec *Spec, options *Options) *tally {
	return &tally{
		Result:  reports.Result{Name: spec.Name, Backend: spec.Run.Backend, Findings: []reports.Finding{}, Shard: options.Shard},
		byCause: map[string]int{}, flaky: map[string]string{}, gaps: map[reports.Gap]bool{}, moves: map[string]bool{},
		unplayed: map[string]error{}, plain: spec.Plain != nil && options.Picks == nil,
	}
}

// count adds all of a trial but its findings.
func (y *tally) count(t *trial) {
	y.wrote = y.wrote || t.wrote
	y.unsupported = appendNew(y.unsupported, t.unsupported...)
	y.Notes = appendNew(y.Notes, t.notes...)
	if t.trouble != "" {
		y.trouble(t.trouble)
	}
	if len(t.schedule) == 0 {
		return
	}
	if y.gridOf == t.arena && len(t.schedule) == 1 {
		y.addCell(t)
	}
	if t.unplayed != nil {
		y.Coverage.Skipped++
		return
	}
	y.Schedules++
	y.Cost.Conflicts += t.conflicts
	y.Cost.Attempts += t.attempts
	y.Cost.MostAttempts = max(y.Cost.MostAttempts, t.attempts)
	if y.gridOf == t.arena || !y.plain && len(y.moves) < 10*maxCells {
		for _, event := range t.schedule {
			y.gaps[event.Gap], y.moves[moves.Key(event.Move)] = true, true
		}
	}
}

func (y *tally) addCell(t *trial) {
	event := t.schedule[0]
	cell := reports.Cell{Gap: event.Gap.String(), Move: event.Move.String(), Outcome: reports.Passed}
	switch {
	case t.unplayed != nil, t.trouble != "":
		cell.Outcome = reports.Skipped
	case len(t.causes) > 0:
		cell.Outcome = reports.Failed
	}
	if len(y.Coverage.Grid) < maxCells {
		y.Coverage.Grid = append(y.Coverage.Grid, cell)
	}
	if earlier, seen := y.unplayed[event.Move.Name]; event.Move.Kind == reports.MoveCustom && (!seen || earlier != nil) {
		y.unplayed[event.Move.Name] = t.unplayed
	}
}

func (y *tally) addWorld(report *worldReport) {
	if y.Coverage.Worlds++; report.unfit != "" {
		if y.unfitWorlds++; y.firstUnfit == "" {
			y.firstUnfit = report.unfit
		}
	}
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if len(list) < maxNotes && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// trouble keeps the first reason for which the search cannot be trusted to be whole.
func (y *tally) trouble(reason string) {
	if y.Reason == "" {
		y.Reason = reason
	}
}

// interrupted ends an open-ended search in good order, if it got anywhere.
func (y *tally) interrupted(openEnded bool) {
	if openEnded && y.Schedules > 0 && (y.Coverage.Depth > 0 || !y.plain) {
		y.Notes = append(y.Notes, "The search was interrupted before its budget was spent.")
	} else {
		y.Reason = "the search was interrupted"
	}
}

func (y *tally) finish() *reports.Result {
	y.Coverage.Gaps, y.Coverage.Moves = len(y.gaps), len(y.moves)
	violated := len(y.Kinds()) > 0
	for _, cause := range slices.Sorted(maps.Keys(y.flaky)) {
		if _, confirmed := y.byCause[cause]; !confirmed {
			y.trouble(y.flaky[cause])
		}
	}
	if len(y.unsupported) > 0 {
		text := "this run met what the fake does not do; use the envtest backend (--backend envtest): " + strings.Join(y.unsupported, " ")
		if violated {
			y.Notes = append(y.Notes, "Note that "+text)
		} else {
			y.Reason = strings.TrimSpace(y.Reason + "\n" + text)
		}
	}
	if y.unfitWorlds > 0 {
		text := fmt.Sprintf("%d of %d generated worlds could not be raced; in the first, %s", y.unfitWorlds, y.Coverage.Worlds, y.firstUnfit)
		if !violated && 4*y.unfitWorlds > 3*y.Coverage.Worlds {
			y.trouble(text)
		} else {
			y.Notes = append(y.Notes, text)
		}
	}
	if !violated {
		y.checkThatSomethingWasTested()
	}
	switch {
	case violated:
		y.Verdict = reports.Violated
	case y.Reason != "":
		y.Verdict = reports.Inconclusive
	default:
		y.Verdict = reports.Clean
	}
	return &y.Result
}

func (y *tally) checkThatSomethingWasTested() {
	for _, name := range slices.Sorted(maps.Keys(y.unplayed)) {
		if refusal := y.unplayed[name]; refusal != nil && y.Coverage.Depth > 0 && y.Shard == nil {
			y.trouble(fmt.Sprintf("the scenario's move %q happened in no gap; last, %v", name, refusal))
		}
	}
	switch {
	case y.Schedules > 0 && !y.wrote:
		y.Notes = append(y.Notes, "The subject never tried to write, so it could destroy nothing.")
	case y.Schedules > 0:
	case y.Coverage.Left > 0:
		y.trouble("the budget ran out before any schedule was judged")
	case y.othersHaveWork && y.Coverage.Depth > 0:
		y.Notes = append(y.Notes, "All of this scenario's moves fell to other shards.")
	default:
		y.trouble(NoMoveApplied)
	}
}
