package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

// Bounds that keep the result of a long search small.
const (
	maxCells  = 5000
	maxNotes  = 20
	maxMasked = 100
)

// NoMoveApplied is the reason of a search that had nothing to try.
const NoMoveApplied = "no move applied: the subject read or wrote no object that the rival could change. Do the given objects match what it looks for?"

// Interrupted is the reason of a search whose context ended.
const Interrupted = "the search was interrupted"

// tally adds trials up to a result. Workers only read it, and only while a batch runs.
type tally struct {
	reports.Result
	scenario *model.Scenario
	options  *Options
	byCause  map[explain.Cause]*confirmed
	// announced holds the words with which the progress has told of each cause.
	announced map[explain.Cause]string
	// flaky holds the reason for each cause that would not replay.
	flaky map[explain.Cause]string
	// explained holds those that were only what varies by itself.
	explained map[explain.Cause]bool
	// lines holds where the subject makes the calls that are alike.
	lines map[string][]int
	// inGrid is set while the one-move schedules of the hand-made worlds are being run.
	inGrid      bool
	gaps        map[model.Gap]bool
	moves       map[string]bool
	unplayed    map[string]error
	acquittals  map[check.Rule]int
	stuck       int
	unsupported []string
	// dialled is what the subject tried to reach, from the undisturbed runs on.
	dialled []string
	secrets explain.Secrets
	// protecting holds the indices of the protections that have picked something.
	protecting map[int]bool
	// vanished counts the schedules whose gap never came, and firstVanished is one of them.
	vanished      int
	firstVanished error

	// raced holds, for each hand-made world and for the generated ones, a step or a world with work to do if any had.
	raced []*knownWorld
	// samples holds the hand-made worlds' undisturbed runs.
	samples []sampleRuns
	// stored holds the names of the worlds in which the subject got to its work.
	stored map[string]bool
	// emptyRuns are the undisturbed runs with no call, of a project with no call that writes. emptyPasses are their reconciles.
	emptyRuns, emptyPasses int
	reached                map[uint64]model.Stack
	plain, wrote           bool
	othersHaveWork         bool
	unfitWorlds            int
	firstUnfit             string
	// outOfTime is the reason of a search that its duration cut short, unless it found something.
	outOfTime     string
	investigating time.Duration
}

func newTally(scenario *model.Scenario, options *Options) *tally {
	return &tally{
		Result:   reports.Result{Name: scenario.Name, Backend: scenario.Backend, Findings: []reports.Finding{}, Shard: options.Shard},
		scenario: scenario, options: options, plain: scenario.Plain != nil && options.Picks == nil,
		byCause: map[explain.Cause]*confirmed{}, announced: map[explain.Cause]string{}, flaky: map[explain.Cause]string{}, lines: map[string][]int{}, explained: map[explain.Cause]bool{},
		gaps: map[model.Gap]bool{}, moves: map[string]bool{}, unplayed: map[string]error{},
		acquittals: map[check.Rule]int{}, protecting: map[int]bool{}, stored: map[string]bool{}, reached: map[uint64]model.Stack{},
	}
}

// noteWorld takes in what a world's undisturbed run shows of the subject.
func (y *tally) noteWorld(w *knownWorld) {
	y.noteMask(w.mask)
	y.noteSecrets(w)
	for _, step := range w.undisturbed.Steps {
		if step.BySubject() {
			y.noteCall(explain.CallOf(step))
		}
	}
}

func (y *tally) noteMask(mask model.Mask) {
	for _, name := range mask.Masked() {
		if len(y.Masked) < maxMasked && !slices.Contains(y.Masked, name) {
			y.Masked = append(y.Masked, name)
		}
	}
}

// count adds all of a trial but its findings.
func (y *tally) count(t *trial) {
	y.wrote = y.wrote || t.wrote
	if t.stored {
		y.stored[t.world.stored.Name] = true
	}
	for _, stack := range t.reached {
		y.reached[stack.Key()] = stack
	}
	y.unsupported = appendNew(y.unsupported, t.unsupported...)
	y.Notes, y.dialled = appendNew(y.Notes, t.notes...), appendNew(y.dialled, t.dialled...)
	if t.trouble != "" {
		y.trouble(t.trouble)
	}
	for _, i := range t.protecting {
		y.protecting[i] = true
	}
	if t.stuck {
		y.stuck++
	}
	for _, acquittal := range t.acquittals {
		y.acquittals[acquittal]++
	}
	if len(t.schedule) == 0 {
		return
	}
	if y.inGrid && len(t.schedule) == 1 {
		y.addCell(t)
	}
	if t.unplayed != nil {
		y.Coverage.Skipped++
		if t.vanished && len(t.schedule) == 1 {
			y.vanished++
			y.firstVanished = cmp.Or(y.firstVanished, t.unplayed)
		}
		return
	}
	y.Schedules++
	y.Cost.Conflicts += t.conflicts
	y.Cost.Attempts += t.attempts
	y.Cost.MostAttempts = max(y.Cost.MostAttempts, t.attempts)
	if y.inGrid || !y.plain && len(y.moves) < 10*maxCells {
		for _, event := range t.schedule {
			y.gaps[event.Gap], y.moves[event.Move.Key()] = true, true
		}
	}
}

func (y *tally) addCell(t *trial) {
	event := t.schedule[0]
	cell := reports.Cell{Gap: t.world.label(true) + event.Gap.String(), Move: event.Move.String(), Outcome: reports.Passed}
	switch {
	case t.unplayed != nil, t.trouble != "":
		cell.Outcome = reports.Skipped
	case len(t.found) > 0:
		cell.Outcome = reports.Failed
	}
	if len(y.Coverage.Grid) < maxCells {
		y.Coverage.Grid = append(y.Coverage.Grid, cell)
	}
	if earlier, seen := y.unplayed[event.Move.Name]; event.Move.Kind == terms.MoveCustom && (!seen || earlier != nil) {
		y.unplayed[event.Move.Name] = t.unplayed
	}
}

func (y *tally) addWorld(report *worldReport) {
	y.Coverage.Worlds++
	y.noteWorld(report.world)
	if report.unfit != "" {
		y.unfitWorlds++
		y.firstUnfit = cmp.Or(y.firstUnfit, report.unfit)
	} else if len(y.raced) == 0 || storesWrite(report.world.undisturbed) {
		y.raced = []*knownWorld{report.world}
	}
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && len(list) < maxNotes && !slices.Contains(list, item) {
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

// endedBy gives the reason for which the search stopped, which no earlier trouble may hide.
func (y *tally) endedBy(reason string) {
	if y.Reason != "" && y.Reason != reason {
		y.Notes = append(y.Notes, "Also, "+y.Reason)
	}
	y.Reason = reason
}

// interrupted ends an open-ended search in good order, if it got anywhere.
func (y *tally) interrupted(openEnded bool) {
	if openEnded && y.Schedules > 0 && (y.Coverage.Depth > 0 || !y.plain) {
		y.Notes = append(y.Notes, "The search was interrupted before its budget was spent.")
	} else {
		y.endedBy(Interrupted)
	}
}

func (y *tally) finish() *reports.Result {
	y.Coverage.Gaps, y.Coverage.Moves = len(y.gaps), len(y.moves)
	violated := len(y.Kinds()) > 0
	maps.DeleteFunc(y.flaky, func(cause explain.Cause, _ string) bool { return y.byCause[cause] != nil })
	for _, reason := range slices.Sorted(maps.Values(y.flaky)) {
		// Each of these may be a race, so none is dropped for another.
		if y.Reason == "" {
			y.Reason = reason
		} else {
			y.Notes = append(y.Notes, "Also, "+reason)
		}
	}
	for _, cause := range slices.SortedFunc(maps.Keys(y.announced), func(a, b explain.Cause) int { return cmp.Compare(y.announced[a], y.announced[b]) }) {
		if y.byCause[cause] == nil && y.explained[cause] {
			y.Notes = appendNew(y.Notes, fmt.Sprintf("What looked like %q is no finding: it was only what differs by itself from run to run.", y.announced[cause]))
		}
	}
	if y.Schedules == 0 && y.emptyPasses > 0 && y.Reason == "" {
		y.Schedules, y.Coverage.Depth = y.emptyRuns, 1
		y.Notes = append(y.Notes, "The project has no call that writes to the cluster, and its reconciles make no call at all, so there was no race to find. "+
			"Its samples went through their steps, its webhooks and its roles.")
	}
	if len(y.dialled) > 0 {
		y.Notes = append(y.Notes, dialNote(y.dialled))
	}
	y.noteUnreached()
	y.nameFindings()
	y.SortFindings()
	for _, name := range slices.Sorted(maps.Keys(y.acquittals)) {
		y.Acquittals = append(y.Acquittals, reports.Acquittal{Name: string(name), Count: y.acquittals[name]})
	}
	if y.stuck > 0 {
		y.Notes = append(y.Notes, fmt.Sprintf("In %d of the schedules the subject waits for ever, as it does when the rival goes first or last. Those could not be judged.", y.stuck))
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
	stall, notes := stalls(&y.scenario.Operator, y.samples)
	if y.Notes = appendNew(y.Notes, notes...); !y.options.hasNoWrites() {
		y.trouble(stall)
	}
	if !violated {
		y.checkThatSomethingWasTested()
	}
	if !slices.ContainsFunc(y.Findings, y.options.isNews) {
		y.trouble(y.outOfTime)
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

func dialNote(dialled []string) string {
	const shown = 5
	if len(dialled) > shown {
		dialled = append(dialled[:shown:shown], "and more")
	}
	return "Not tested: what follows once these dials succeed, since the subject gets no network. In racer.yaml, http can answer a linked operator's requests, and standIn a binary's dials.\n" + strings.Join(dialled, "\n")
}

func (y *tally) checkThatSomethingWasTested() {
	for _, name := range slices.Sorted(maps.Keys(y.unplayed)) {
		if refusal := y.unplayed[name]; refusal != nil && y.Coverage.Depth > 0 && y.Shard == nil {
			y.trouble(fmt.Sprintf("the scenario's move %q happened in no gap; last, %v", name, refusal))
		}
	}
	for i, selector := range y.scenario.Protect {
		// One case, or one shard, need not meet all that a scenario protects.
		if !y.protecting[i] && y.Shard == nil && (y.plain && !y.options.Generated || y.Coverage.Worlds > 0) {
			y.trouble(fmt.Sprintf("the protection %s picks no object in any run, so it tests nothing; check it against the given objects", selector))
		}
	}
	if y.vanished > y.Schedules {
		y.trouble(fmt.Sprintf("most gaps of the undisturbed run never came again, so the subject does not act the same each time; for one, %v. %s", y.firstVanished, resetAdvice))
	}
	y.checkThatWorkWasRaced()
	switch {
	case y.Schedules > 0 && y.stuck >= y.Schedules:
		y.trouble("the subject waits for ever in every schedule, so none could be judged")
	case y.Schedules > 0 && !y.wrote:
		y.Notes = append(y.Notes, "The subject never tried to write, so it could destroy nothing.")
	case y.Schedules > 0:
	case y.Coverage.Left > 0:
		y.trouble("the budget ran out before any schedule was judged")
	case y.othersHaveWork && y.Coverage.Depth > 0:
		y.Notes = append(y.Notes, reports.EmptyShardNote)
	default:
		y.trouble(NoMoveApplied)
	}
}
