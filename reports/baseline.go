package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// baselineVersion is the version of new baselines. The entries of version 1 name a [Finding.LegacyID].
const baselineVersion = 2

const oldBaselineNote = "the baseline has entries of version 1, each of which covers one finding that resembles it: " +
	"write it again with --write-baseline, or under go test with RACER_WRITE_BASELINE=1"

// Baseline lists the findings that a project already knows of, so that only new ones fail.
type Baseline struct {
	entries []baselineEntry
}

// baselineEntry is matched by scenario and ID. Kind and title are for readers.
type baselineEntry struct {
	Scenario string `json:"scenario"`
	ID       string `json:"id"`
	Kind     Kind   `json:"kind"`
	Title    string `json:"title,omitempty"`
	// rank is the highest that is accepted. An entry with none accepts any.
	rank
	// Legacy is set for an entry of version 1.
	Legacy  bool     `json:"legacy,omitempty"`
	FoundBy *foundBy `json:"foundBy,omitempty"`
}

func (e *baselineEntry) source() string { return cmp.Or(e.FoundBy, &foundBy{}).Source }

func (e *baselineEntry) names(f *Finding) bool {
	if e.Legacy {
		return e.ID == cmp.Or(f.LegacyID, f.ID)
	}
	return slices.Contains(f.allIDs(), e.ID)
}

func (e *baselineEntry) occursIn(r *Result) bool {
	return r.Name == e.Scenario && slices.ContainsFunc(r.Findings, func(f Finding) bool { return e.names(&f) })
}

type storedBaseline struct {
	Version int             `json:"version"`
	Entries []baselineEntry `json:"baseline"`
}

func newBaseline(entries []baselineEntry) *Baseline {
	order := func(a, b baselineEntry) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.ID, b.ID), cmp.Compare(a.source(), b.source()))
	}
	slices.SortStableFunc(entries, order)
	return &Baseline{entries: slices.CompactFunc(entries, func(a, b baselineEntry) bool { return order(a, b) == 0 && a.Legacy == b.Legacy })}
}

// NewBaseline returns a baseline of the report's findings, less those that
// their scenario allows or expects.
func NewBaseline(r *Report) *Baseline {
	var entries []baselineEntry
	for _, result := range r.results() {
		for _, f := range result.Findings {
			if s := result.standingOf(&f); s == standingFail || s == standingKnown {
				for _, id := range f.allIDs() {
					entries = append(entries, baselineEntry{Scenario: result.Name, ID: id, Kind: f.Kind, Title: f.Title, rank: f.rank(), FoundBy: result.reach(&f)})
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
		stored.Entries[i].Legacy = entry.Legacy || stored.Version == 1
	}
	return newBaseline(stored.Entries), nil
}

// Save writes the baseline to path, sorted, as [WriteFile] does, in place of what is there: see [UpdateBaseline].
// One that has only entries of version 1 is saved as that.
func (b *Baseline) Save(path string) error {
	stored := storedBaseline{baselineVersion, orEmpty(slices.Clone(b.entries))}
	if len(b.entries) > 0 && !slices.ContainsFunc(b.entries, func(e baselineEntry) bool { return !e.Legacy }) {
		stored.Version = 1
		for i := range stored.Entries {
			stored.Entries[i].Legacy = false
		}
	}
	return WriteFile(path, func(w io.Writer) error { return writeJSON(w, stored) })
}

// Apply sets Baselined on exactly those findings that the baseline lists, at no lower a rank. It also notes
// each entry that the search would have shown, and did not. A nil baseline does nothing.
func (b *Baseline) Apply(r *Result) {
	if b == nil {
		return
	}
	entries := slices.DeleteFunc(slices.Clone(b.entries), func(e baselineEntry) bool { return e.Scenario != r.Name })
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Baselined = true
		for _, id := range f.allIDs() {
			listed := slices.DeleteFunc(slices.Clone(entries), func(e baselineEntry) bool { return e.Legacy || e.ID != id })
			accepted := slices.ContainsFunc(listed, func(e baselineEntry) bool { return f.Takes == "" || e.compare(f.rank()) <= 0 })
			if f.Baselined = f.Baselined && accepted; !accepted && len(listed) > 0 {
				r.Notes = union(r.Notes, []string{fmt.Sprintf("the baseline lists %q at the rank %s,%s, and it now ranks higher: %s,%s", id, listed[0].Takes, listed[0].Loses, f.Takes, f.Loses)})
			}
		}
	}
	for _, entry := range entries {
		if entry.Legacy {
			r.Notes = union(r.Notes, []string{oldBaselineNote})
			entry.coverOne(r)
		}
		if !entry.occursIn(r) && r.wouldShow(entry.FoundBy) {
			r.Notes = union(r.Notes, []string{fmt.Sprintf("the baseline entry %q no longer occurs", entry.ID)})
		}
	}
}

// coverOne lets an entry of version 1 accept one of the findings that resemble it: if it can, one of its own title.
func (e *baselineEntry) coverOne(r *Result) {
	var chosen *Finding
	for i := range r.Findings {
		if f := &r.Findings[i]; e.names(f) && r.standingOf(f) == standingFail && (chosen == nil || chosen.Title != e.Title && f.Title == e.Title) {
			chosen = f
		}
	}
	if chosen != nil {
		chosen.Baselined = true
	}
}

func (f *Finding) allIDs() []string { return append([]string{f.ID}, f.OtherIDs...) }
