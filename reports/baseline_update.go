package reports

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/racer/racer/internal/folderlock"
)

// UpdateBaseline adds the report's findings to the baseline at path, which it makes if need be, and so the entries of
// any other baselines. It drops only the entries that the report disproves, and names them: those whose scenario was searched
// to the end, as far as when they were found, and did not show them. Several processes may update one file at once.
func UpdateBaseline(path string, r *Report, others ...*Baseline) (updated *Baseline, dropped []string, err error) {
	folder := filepath.Dir(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		folder = filepath.Dir(resolved)
	}
	// If the folder cannot be made, the saving below says so.
	_ = os.MkdirAll(folder, 0o755)
	defer folderlock.Lock(folder)()
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		earlier, err := LoadBaseline(path)
		if err != nil {
			return nil, nil, err
		}
		others = append([]*Baseline{earlier}, others...)
	}
	var kept []baselineEntry
	fresh := NewBaseline(r).entries
	for _, other := range others {
		if other == nil {
			continue
		}
		for _, entry := range other.entries {
			again := slices.IndexFunc(fresh, func(f baselineEntry) bool { return f.succeeds(&entry) })
			searched := slices.ContainsFunc(r.results(), entry.searchedBy)
			if again >= 0 && !searched && entry.compare(fresh[again].rank) < 0 {
				// A lesser search may have missed the worse story.
				fresh[again].rank = entry.rank
			}
			switch occurs := slices.ContainsFunc(r.results(), entry.occursIn); {
			case again >= 0, entry.Legacy && searched && occurs:
			case searched && !occurs:
				dropped = union(dropped, []string{fmt.Sprintf("%q of %q", entry.ID, entry.Scenario)})
			default:
				kept = append(kept, entry)
			}
		}
	}
	updated = newBaseline(append(kept, fresh...))
	return updated, dropped, updated.Save(path)
}

// succeeds reports whether the entry takes the place of an earlier one.
func (e *baselineEntry) succeeds(earlier *baselineEntry) bool {
	return e.Scenario == earlier.Scenario && e.ID == earlier.ID && !earlier.Legacy && (earlier.FoundBy == nil || e.source() == earlier.source())
}

// searchedBy reports whether the result would show the entry's finding, if that still occurred.
func (e *baselineEntry) searchedBy(r *Result) bool {
	return r.Name == e.Scenario && r.wouldShow(e.FoundBy) && (e.FoundBy == nil || e.source() == r.search().Source)
}
