package reports

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// EmptyShardNote is the note of a shard that had nothing to try. A merge with one that had drops it.
const EmptyShardNote = "All of this scenario's moves fell to other shards."

var verdictsBySeverity = []Verdict{Clean, NotRun, Inconclusive, Violated}

// campaign is what the shards of one search share.
type campaign struct {
	name, backend string
	shards        int
}

// merge joins shards and drops repeats. Whole runs that differ stay apart:
// their schedules overlap, so no sum would be true.
func merge(results []*Result) []*Result {
	shards := map[campaign][]*Result{}
	for _, r := range results {
		if r.Shard != nil {
			key := campaign{r.Name, r.Backend, r.Shard.Count}
			shards[key] = append(shards[key], r)
		}
	}
	var merged []*Result
	byName := map[string][]*Result{}
	for _, r := range results {
		if r.Shard != nil {
			key := campaign{r.Name, r.Backend, r.Shard.Count}
			if shards[key] == nil {
				continue
			}
			r = mergeShards(key, onePerIndex(shards[key]))
			delete(shards, key)
		}
		if !slices.ContainsFunc(byName[r.Name], func(other *Result) bool { return sameButForEffort(*r, *other) }) {
			byName[r.Name] = append(byName[r.Name], r)
			merged = append(merged, r)
		}
	}
	return merged
}

// onePerIndex keeps the fullest run of a shard that ran more than once, as a
// retried job does, and adds any finding that only another run of it shows.
func onePerIndex(runs []*Result) []*Result {
	cutShort := func(r *Result) int { return min(len(r.Reason), 1) }
	slices.SortStableFunc(runs, func(a, b *Result) int {
		return cmp.Or(cmp.Compare(a.Shard.Index, b.Shard.Index), cmp.Compare(cutShort(a), cutShort(b)), cmp.Compare(b.Schedules, a.Schedules))
	})
	var shards []*Result
	for _, run := range runs {
		if len(shards) == 0 || shards[len(shards)-1].Shard.Index != run.Shard.Index {
			shards = append(shards, run)
			continue
		}
		kept := shards[len(shards)-1]
		for _, f := range run.Findings {
			if indexOfFinding(kept.Findings, f.ID) < 0 {
				kept.Findings = append(kept.Findings, f)
			}
		}
		if run.Verdict == Violated {
			kept.Verdict = Violated
		}
	}
	return shards
}

func indexOfFinding(findings []Finding, id string) int {
	for i := range findings {
		if findings[i].ID == id {
			return i
		}
	}
	return -1
}

// mergeShards takes at least one shard, in order of index.
func mergeShards(key campaign, shards []*Result) *Result {
	m := &Result{Name: key.name, Backend: key.backend, Verdict: Clean, Findings: []Finding{}, Coverage: mergeCoverage(shards)}
	someRan := false
	for _, s := range shards {
		if slices.Index(verdictsBySeverity, s.Verdict) > slices.Index(verdictsBySeverity, m.Verdict) {
			m.Verdict = s.Verdict
		}
		someRan = someRan || s.Verdict != NotRun
		m.Schedules += s.Schedules
		m.Cost = Cost{m.Cost.Conflicts + s.Cost.Conflicts, m.Cost.Attempts + s.Cost.Attempts, max(m.Cost.MostAttempts, s.Cost.MostAttempts)}
		m.Expected, m.ExpectedDeeper = union(m.Expected, s.Expected), union(m.ExpectedDeeper, s.ExpectedDeeper)
		m.Notes, m.Masked = union(m.Notes, s.Notes), union(m.Masked, s.Masked)
		for _, effort := range s.Effort {
			i := slices.IndexFunc(m.Effort, func(other Effort) bool { return other.Purpose == effort.Purpose })
			if i < 0 {
				i, m.Effort = len(m.Effort), append(m.Effort, Effort{Purpose: effort.Purpose})
			}
			m.Effort[i].Runs += effort.Runs
			m.Effort[i].CPUSeconds += effort.CPUSeconds
		}
		for _, acquittal := range s.Acquittals {
			m.addAcquittal(acquittal)
		}
		for _, f := range s.Findings {
			m.addFinding(f)
		}
	}
	if m.Schedules > 0 {
		m.Notes = slices.DeleteFunc(m.Notes, func(note string) bool { return note == EmptyShardNote })
	}
	m.SortFindings()
	m.mergeSeeds(shards)
	m.Search = shards[0].Search
	reasons := shardReasons(shards)
	incomplete := len(shards) < key.shards
	if incomplete {
		m.Shard, m.Coverage.Depth = shards[0].Shard, 0
		reasons = append(reasons, missingShards(shards, key.shards))
	}
	m.Reason = strings.Join(reasons, "; ")
	if m.Verdict == Clean && incomplete || m.Verdict == NotRun && someRan {
		m.Verdict = Inconclusive
	}
	return m
}

func (r *Result) addAcquittal(more Acquittal) {
	if i := slices.IndexFunc(r.Acquittals, func(a Acquittal) bool { return a.Name == more.Name }); i >= 0 {
		r.Acquittals[i].Count += more.Count
	} else {
		r.Acquittals = append(r.Acquittals, more)
	}
}

// addFinding keeps the story of each cause that ranks highest, as a single search does, and among those the shortest.
func (r *Result) addFinding(f Finding) {
	i := indexOfFinding(r.Findings, f.ID)
	if i < 0 {
		r.Findings = append(r.Findings, f)
		return
	}
	schedules := r.Findings[i].Schedules + f.Schedules
	if kept := &r.Findings[i]; cmp.Or(f.rank().compare(kept.rank()), cmp.Compare(len(f.Steps), len(kept.Steps))) < 0 {
		r.Findings[i] = f
	}
	r.Findings[i].Schedules = schedules
}

func (r *Result) mergeSeeds(shards []*Result) {
	seeds := map[int64]bool{}
	for _, s := range shards {
		if s.Seed != nil {
			seeds[*s.Seed], r.Seed = true, s.Seed
		}
	}
	if len(seeds) > 1 {
		r.Seed = nil
		r.Notes = append(r.Notes, fmt.Sprintf("the shards had different seeds: %d", slices.Sorted(maps.Keys(seeds))))
	}
}

func shardReasons(shards []*Result) []string {
	var reasons []string
	indexes := map[string][]int{}
	for _, s := range shards {
		reason := s.Reason
		if reason == "" && (s.Verdict == Inconclusive || s.Verdict == NotRun) {
			reason = string(s.Verdict)
		}
		if reason != "" {
			reasons, indexes[reason] = union(reasons, []string{reason}), append(indexes[reason], s.Shard.Index)
		}
	}
	for i, reason := range reasons {
		if n := len(indexes[reason]); n < len(shards) {
			reasons[i] = listShards(indexes[reason], n) + ": " + reason
		}
	}
	return reasons
}

const maxListedShards = 10

func missingShards(shards []*Result, count int) string {
	var missing []int
	for index, next := 0, 0; index < count && len(missing) < maxListedShards; index++ {
		if next < len(shards) && shards[next].Shard.Index == index {
			next++
		} else {
			missing = append(missing, index)
		}
	}
	return fmt.Sprintf("only %d of %d shards reported; missing %s", len(shards), count, listShards(missing, count-len(shards)))
}

// listShards names the first few of total shards.
func listShards(indexes []int, total int) string {
	var words []string
	for _, index := range indexes[:min(len(indexes), maxListedShards)] {
		words = append(words, strconv.Itoa(index))
	}
	switch {
	case total == 1:
		return "shard " + words[0]
	case total > len(words):
		return fmt.Sprintf("shards %s and %d more", strings.Join(words, ", "), total-len(words))
	}
	return "shards " + strings.Join(words, ", ")
}

func mergeCoverage(shards []*Result) Coverage {
	c := Coverage{Depth: shards[0].Coverage.Depth, Writes: shards[0].Coverage.Writes, Unreached: slices.Clone(shards[0].Coverage.Unreached)}
	longest := 0
	for _, s := range shards {
		c.Unreached = slices.DeleteFunc(c.Unreached, func(call Source) bool { return !slices.Contains(s.Coverage.Unreached, call) })
		c.Gaps, c.Moves = max(c.Gaps, s.Coverage.Gaps), max(c.Moves, s.Coverage.Moves)
		c.Skipped += s.Coverage.Skipped
		c.Equivalent += s.Coverage.Equivalent
		c.Represented += s.Coverage.Represented
		c.Left += s.Coverage.Left
		c.Worlds += s.Coverage.Worlds
		c.Depth = min(c.Depth, s.Coverage.Depth)
		longest = max(longest, len(s.Coverage.Grid))
	}
	// Taking cells from the shards in turn keeps gaps near their order in the run.
	// Gaps and moves are shared between shards, so they are counted, not summed.
	gaps, moves, cells := map[string]bool{}, map[string]bool{}, map[Cell]bool{}
	for i := range longest {
		for _, s := range shards {
			if grid := s.Coverage.Grid; i < len(grid) && !cells[grid[i]] {
				gaps[grid[i].Gap], moves[grid[i].Move], cells[grid[i]] = true, true, true
				c.Grid = append(c.Grid, grid[i])
			}
		}
	}
	c.Gaps, c.Moves = max(c.Gaps, len(gaps)), max(c.Moves, len(moves))
	return c
}

// union returns list with the items that it lacks, leaving its array untouched.
func union[T comparable](list, items []T) []T {
	list = slices.Clip(list)
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func sameButForEffort(a, b Result) bool {
	a.Effort, b.Effort = nil, nil
	return reflect.DeepEqual(a, b)
}
