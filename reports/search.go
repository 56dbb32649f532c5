package reports

import (
	"cmp"
	"slices"
)

// Search says how a scenario was searched. [Coverage] says how far that got.
type Search struct {
	// Depth is the most moves that it would put in a schedule.
	Depth int `json:"depth,omitempty"`
	// Switches names what was turned on, such as "faults", and each further instance or peer.
	Switches  []string   `json:"switches,omitempty"`
	OnlyMoves []MoveKind `json:"onlyMoves,omitempty"`
	Budgeted  bool       `json:"budgeted,omitempty"`
	// OneCase is set for a replay, and for a world or a schedule of the caller's choosing.
	OneCase bool `json:"oneCase,omitempty"`
	// Source tells apart the tests, commands and files whose scenarios have one name.
	Source string `json:"source,omitempty"`
}

// foundBy is the search that showed a baseline's entry. Only one that goes as far can disprove it.
type foundBy struct {
	Source    string     `json:"source,omitempty"`
	Backend   string     `json:"backend,omitempty"`
	Depth     int        `json:"depth,omitempty"`
	Worlds    int        `json:"worlds,omitempty"`
	Seed      *int64     `json:"seed,omitempty"`
	Switches  []string   `json:"switches,omitempty"`
	OnlyMoves []MoveKind `json:"onlyMoves,omitempty"`
	// Cells are the users and paths of a deletion table.
	Cells []string `json:"cells,omitempty"`
}

func (r *Result) search() *Search { return cmp.Or(r.Search, &Search{}) }

// reach returns how far the search may have gone to show the finding.
func (r *Result) reach(f *Finding) *foundBy {
	search := r.search()
	by := &foundBy{
		Source: search.Source, Backend: r.Backend, Depth: max(search.Depth, r.Coverage.Depth),
		Switches: search.Switches, OnlyMoves: search.OnlyMoves, Cells: r.cells(),
	}
	if f.Case != nil {
		by.Depth = cmp.Or(f.Case.Depth, by.Depth)
	}
	if f.Case == nil && r.Coverage.Worlds > 0 || f.Case != nil && f.Case.WorldSeed != nil {
		by.Worlds, by.Seed = max(1, r.Coverage.Worlds), r.Seed
	}
	return by
}

func (r *Result) cells() (cells []string) {
	if r.DeletionTable != nil {
		for _, d := range r.DeletionTable.Deletions {
			cells = append(cells, d.User+" "+d.Path)
		}
	}
	return cells
}

// wouldShow reports whether the search did all that the other had. With no other, a whole search at any depth will do.
func (r *Result) wouldShow(other *foundBy) bool {
	search, depth, worlds := r.search(), r.Coverage.Depth, r.Coverage.Worlds
	if r.Verdict != Clean && r.Verdict != Violated || r.Reason != "" || r.Shard != nil || r.Coverage.Left > 0 || search.OneCase {
		return false
	}
	if depth == 0 && worlds > 0 {
		// It has only generated worlds.
		depth = max(1, search.Depth)
	}
	if search.Budgeted {
		// The budget may have ended within the last.
		worlds = max(0, worlds-1)
	}
	if other == nil {
		// A table that was not judged has no search.
		return r.DeletionTable != nil && r.Search != nil || depth > 0 && (r.Coverage.Worlds == 0 || !search.Budgeted)
	}
	sameWorlds := other.Worlds == 0 || worlds >= other.Worlds && r.Seed != nil && other.Seed != nil && *r.Seed == *other.Seed
	sameMoves := len(search.OnlyMoves) == 0 || len(other.OnlyMoves) > 0 && holdsAll(search.OnlyMoves, other.OnlyMoves)
	return r.Backend == other.Backend && (depth >= max(1, other.Depth) || r.DeletionTable != nil) && sameWorlds && sameMoves &&
		holdsAll(search.Switches, other.Switches) && holdsAll(r.cells(), other.Cells)
}

func holdsAll[T comparable](list, items []T) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !slices.Contains(list, item) })
}
