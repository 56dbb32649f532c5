package reports

import (
	"fmt"
	"slices"
	"strings"
)

// Version is the format version of the reports that this release writes, and TraceVersion that of its traces.
const (
	Version      = 1
	TraceVersion = 3
)

// Report gathers the results of one or more scenarios.
type Report struct {
	Version   int       `json:"version"`
	Scenarios []*Result `json:"scenarios"`
}

// Verdict is racer's answer for one scenario.
type Verdict string

// The verdicts. Only Clean is a pass.
const (
	Clean        Verdict = "clean"
	Violated     Verdict = "violated"
	Inconclusive Verdict = "inconclusive"
	// NotRun marks a scenario that needs a backend or a program that is not at hand.
	NotRun Verdict = "not-run"
)

// Result is the outcome of one scenario.
type Result struct {
	Name    string  `json:"name"`
	Backend string  `json:"backend"`
	Verdict Verdict `json:"verdict"`
	// Reason says why the verdict is inconclusive or the scenario did not run.
	// On a violated result it says what cut the search short.
	Reason string `json:"reason,omitempty"`
	// Schedules counts the schedules whose moves all happened and were judged.
	Schedules int       `json:"schedules"`
	Coverage  Coverage  `json:"coverage"`
	Cost      Cost      `json:"cost"`
	Findings  []Finding `json:"findings"`
	// Expected lists the kinds of finding that the scenario must show.
	Expected []Kind `json:"expected,omitempty"`
	// ExpectedDeeper lists further kinds that a deeper search may show.
	ExpectedDeeper []Kind `json:"expectedDeeper,omitempty"`
	// Acquittals counts, by the name of the rule, the objects that ended as in no control and were accepted all the same.
	Acquittals []Acquittal `json:"acquittals,omitempty"`
	// Effort says what the search spent its runs on. Unlike all else, it differs from one search to the next.
	Effort []Effort `json:"effort,omitempty"`
	// Masked names the fields that differ from run to run by themselves, and were not compared.
	Masked []string `json:"masked,omitempty"`
	// Notes are worth knowing and do not fail the run.
	Notes []string `json:"notes,omitempty"`
	// Seed is the seed of the random part of the search, if there was one.
	Seed *int64 `json:"seed,omitempty"`
	// Shard is set when this result covers one part of a campaign.
	Shard *Shard `json:"shard,omitempty"`
	// Origin tells apart commands and scenario files that have the same name.
	Origin string `json:"origin,omitempty"`
	// Search says how the scenario was searched. An old report has none.
	Search *Search `json:"search,omitempty"`
	// DeletionTable is set for a deletion guard.
	DeletionTable *DeletionTable `json:"deletionTable,omitempty"`
}

// Effort is what the runs of one purpose took, such as "schedules", "controls" or "shrinking".
type Effort struct {
	Purpose    string  `json:"purpose"`
	Runs       int     `json:"runs"`
	CPUSeconds float64 `json:"cpuSeconds"`
}

// EffortText returns the form "120 runs: schedules 80 (1.2 CPU s), controls 40 (0.5 CPU s)".
func (r *Result) EffortText() string {
	runs, parts := 0, make([]string, len(r.Effort))
	for i, effort := range r.Effort {
		runs, parts[i] = runs+effort.Runs, fmt.Sprintf("%s %d (%.1f CPU s)", effort.Purpose, effort.Runs, effort.CPUSeconds)
	}
	return fmt.Sprintf("%d runs: %s", runs, strings.Join(parts, ", "))
}

// Acquittal is a rule of the verdict, and how often it accepted an outcome.
type Acquittal struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// Shard names one of Count disjoint parts of a campaign. Index starts at 0.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Coverage says how much a search tried.
type Coverage struct {
	// Gaps and Moves count the distinct gaps and moves of the one-move search.
	Gaps  int `json:"gaps"`
	Moves int `json:"moves"`
	// Skipped counts schedules with a move that the server refused or that changed nothing.
	Skipped int `json:"skipped"`
	// Equivalent counts one-move schedules left out because they must end like another run.
	Equivalent int `json:"equivalent"`
	// Represented counts one-move schedules left out because a like one stood in for them:
	// a group of edits, a like object or a like fault. An exhaustive search has none.
	Represented int `json:"represented,omitempty"`
	// Depth is the number of moves up to which every schedule was tried.
	Depth int `json:"depth"`
	// Left counts the one-move schedules that the budget did not reach.
	Left int `json:"left,omitempty"`
	// Worlds counts the generated worlds.
	Worlds int `json:"worlds,omitempty"`
	// Writes counts the calls in a project's source that write to the cluster, and Unreached lists those that no run made.
	Writes    int      `json:"writes,omitempty"`
	Unreached []Source `json:"unreached,omitempty"`
	// Grid lists the one-move schedules that were run.
	Grid []Cell `json:"grid,omitempty"`
}

// Cell is one move tried in one gap.
type Cell struct {
	Gap     string  `json:"gap"`
	Move    string  `json:"move"`
	Outcome Outcome `json:"outcome"`
}

// Outcome is what came of one schedule.
type Outcome string

// The outcomes of a schedule.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Cost says what the subject paid for its safety, summed over all schedules.
type Cost struct {
	// Conflicts counts the 409 replies that the subject got.
	Conflicts int `json:"conflicts"`
	Attempts  int `json:"attempts"`
	// MostAttempts is the largest number of attempts in any one schedule.
	MostAttempts int `json:"mostAttempts"`
}

// Kinds returns the sorted, distinct kinds of the findings that are not allowed.
func (r *Result) Kinds() []Kind {
	var kinds []Kind
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Allowed == "" {
			kinds = append(kinds, f.Kind)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// Unexpected returns the findings that are neither allowed, expected nor in the baseline.
func (r *Result) Unexpected() []Finding {
	var found []Finding
	for _, f := range r.Findings {
		expected := slices.Contains(r.Expected, f.Kind) || slices.Contains(r.ExpectedDeeper, f.Kind)
		if f.Allowed == "" && !f.Baselined && !expected {
			found = append(found, f)
		}
	}
	return found
}

// Missing returns the expected kinds of finding that did not occur. One shard
// of a campaign misses nothing: another shard may hold the finding.
func (r *Result) Missing() []Kind {
	if r.Shard != nil || r.Verdict == NotRun {
		return nil
	}
	found := r.Kinds()
	return slices.DeleteFunc(slices.Clone(r.Expected), func(k Kind) bool { return slices.Contains(found, k) })
}

// AsExpected reports whether the scenario ran to its end and showed what it declares, and no more.
func (r *Result) AsExpected() bool {
	judged := (r.Verdict == Clean || r.Verdict == Violated) && r.Reason == ""
	return judged && len(r.Unexpected()) == 0 && len(r.Missing()) == 0
}
