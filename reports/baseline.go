package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// baselineVersion is the version of new baselines. The entries of version 1 name a [Finding.LegacyID].
const baselineVersion = 2

const oldBaselineNote = "the baseline is of version 1, where an entry also covers new findings that resemble it: " +
	"write it again with --write-baseline, or in Go with reports.NewBaseline"

// Baseline lists the findings that a project already knows of, so that only new ones fail.
type Baseline struct {
	// legacy is set for a file of version 1.
	legacy  bool
	entries []baselineEntry
}

// baselineEntry is matched by scenario and ID. Kind and title are for readers.
type baselineEntry struct {
	Scenario string `json:"scenario"`
	ID       string `json:"id"`
	Kind     Kind   `json:"kind"`
	Title    string `json:"title,omitempty"`
}

type storedBaseline struct {
	Version int             `json:"version"`
	Entries []baselineEntry `json:"baseline"`
}

func newBaseline(entries []baselineEntry) *Baseline {
	order := func(a, b baselineEntry) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.ID, b.ID))
	}
	slices.SortStableFunc(entries, order)
	return &Baseline{entries: slices.CompactFunc(entries, func(a, b baselineEntry) bool { return order(a, b) == 0 })}
}

// NewBaseline returns a baseline of the report's findings, less those that
// their scenario allows or expects.
func NewBaseline(r *Report) *Baseline {
	var entries []baselineEntry
	for _, result := range r.results() {
		for _, f := range result.Findings {
			if s := result.standingOf(&f); s == standingFail || s == standingKnown {
				for _, id := range f.allIDs() {
					entries = append(entries, baselineEntry{result.Name, id, f.Kind, f.Title})
				}
			}
		}
	}
	return newBaseline(entries)
}

// LoadBaseline reads a file that [Baseline.Save] wrote.
func LoadBaseline(path string) (*Baseline, error) {
	doc, err := readDocument(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	var stored storedBaseline
	if err := doc.decode(baselineFile, &stored); err != nil {
		return nil, inFile(path, err)
	}
	for i, entry := range stored.Entries {
		if entry.ID == "" {
			return nil, inFile(path, fmt.Errorf(`entry %d has no "id"`, i+1))
		}
	}
	baseline := newBaseline(stored.Entries)
	baseline.legacy = stored.Version == 1
	return baseline, nil
}

// Save writes the baseline to path, sorted, as [WriteFile] does. One that was read as version 1 stays so.
func (b *Baseline) Save(path string) error {
	version := baselineVersion
	if b.legacy {
		version = 1
	}
	return WriteFile(path, func(w io.Writer) error {
		return writeJSON(w, storedBaseline{version, orEmpty(b.entries)})
	})
}

// Apply sets Baselined on exactly those findings that the baseline lists. If the
// whole scenario ran to its end, it also notes each entry that no longer occurs.
// A nil baseline does nothing.
func (b *Baseline) Apply(r *Result) {
	if b == nil {
		return
	}
	for i := range r.Findings {
		r.Findings[i].Baselined = !slices.ContainsFunc(b.idsOf(&r.Findings[i]), func(id string) bool {
			return !slices.ContainsFunc(b.entries, func(entry baselineEntry) bool { return entry.Scenario == r.Name && entry.ID == id })
		})
	}
	whole := (r.Verdict == Clean || r.Verdict == Violated) && r.Reason == "" && r.Shard == nil && r.Coverage.Left == 0
	for _, entry := range b.entries {
		if entry.Scenario != r.Name {
			continue
		}
		if b.legacy {
			r.Notes = union(r.Notes, []string{oldBaselineNote})
		}
		occurs := slices.ContainsFunc(r.Findings, func(f Finding) bool { return slices.Contains(b.idsOf(&f), entry.ID) })
		if !occurs && whole {
			r.Notes = union(r.Notes, []string{fmt.Sprintf("the baseline entry %q no longer occurs", entry.ID)})
		}
	}
}

func (b *Baseline) idsOf(f *Finding) []string {
	if b.legacy {
		return []string{cmp.Or(f.LegacyID, f.ID)}
	}
	return f.allIDs()
}

func (f *Finding) allIDs() []string { return append([]string{f.ID}, f.OtherIDs...) }
