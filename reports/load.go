package reports

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Load reads JSON reports, traces and folders of them, and merges all into one report.
//
// The shards of a scenario become one result, which cannot pass while a shard
// is missing. What is given twice counts once. A trace adds nothing if one of
// the reports lists its finding. In a folder, which is read to any depth, JSON
// files of other kinds are passed over, but a broken one is an error.
func Load(paths ...string) (*Report, error) {
	if len(paths) == 0 {
		return nil, errors.New("no report, trace or folder to read")
	}
	var l loader
	for _, path := range paths {
		if err := l.addPath(path); err != nil {
			return nil, err
		}
	}
	results := mergeByOrigin(l.results)
	return &Report{Version: Version, Scenarios: orEmpty(append(results, unreported(l.traces, results)...))}, nil
}

// mergeByOrigin keeps apart the shards of two scenarios with one name. The shards
// of one scenario may have run in different places, so origins count only where
// two of them claim the same shard.
func mergeByOrigin(results []*Result) []*Result {
	type slot struct {
		name  string
		shard Shard
	}
	claimed, contested := map[slot]string{}, map[string]bool{}
	for _, r := range results {
		if r.Shard == nil {
			continue
		}
		key := slot{r.Name, *r.Shard}
		if origin, taken := claimed[key]; taken && origin != r.Origin {
			contested[r.Name] = true
		}
		claimed[key] = r.Origin
	}
	var plain []*Result
	byOrigin := map[string][]*Result{}
	for _, r := range results {
		if contested[r.Name] {
			byOrigin[r.Origin] = append(byOrigin[r.Origin], r)
		} else {
			plain = append(plain, r)
		}
	}
	merged := merge(plain)
	for _, origin := range slices.Sorted(maps.Keys(byOrigin)) {
		for _, r := range merge(byOrigin[origin]) {
			r.Origin = origin
			merged = append(merged, r)
		}
	}
	return merged
}

type loader struct {
	files   int
	results []*Result
	traces  []*Trace
}

func (l *loader) addPath(path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return l.addFile(path, false)
	}
	before := l.files
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		file := filepath.Join(path, name)
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return inFile(file, withoutPath(err))
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || !strings.EqualFold(filepath.Ext(name), ".json"):
			return nil
		}
		if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
			return nil
		}
		return l.addFile(file, true)
	})
	if err == nil && l.files == before {
		return inFile(path, errors.New("the folder holds no racer report or trace"))
	}
	return err
}

func (l *loader) addFile(path string, inFolder bool) error {
	doc, err := readDocument(path)
	if err != nil {
		return inFile(path, err)
	}
	switch {
	case doc.kind == traceFile || strings.HasSuffix(path, traceSuffix):
		trace, err := doc.trace()
		if err != nil {
			return inFile(path, err)
		}
		l.traces = append(l.traces, trace)
	case doc.kind == reportFile || !inFolder:
		var report Report
		if err := doc.decode(reportFile, &report); err != nil {
			return inFile(path, err)
		}
		for i, result := range report.Scenarios {
			if err := result.check(); err != nil {
				return inFile(path, fmt.Errorf("scenario %d: %w", i+1, err))
			}
			result.Findings = orEmpty(result.Findings)
		}
		l.results = append(l.results, report.Scenarios...)
	default:
		return nil
	}
	l.files++
	return nil
}

func (r *Result) check() error {
	if r == nil {
		return errors.New("it is null")
	}
	if !slices.Contains(verdictsBySeverity, r.Verdict) {
		return fmt.Errorf("unknown verdict %q", shorten(string(r.Verdict), 80))
	}
	if r.Verdict == Violated && len(r.Findings) == 0 {
		return errors.New("it is violated but lists no finding")
	}
	if s := r.Shard; s != nil && (s.Index < 0 || s.Index >= s.Count) {
		return fmt.Errorf("there is no shard %d/%d: indexes run from 0 to one less than the count", s.Index, s.Count)
	}
	for _, f := range r.Findings {
		if err := checkKind(f.Kind); err != nil {
			return err
		}
	}
	return nil
}

// unreported makes results of the traces whose findings no result lists.
func unreported(traces []*Trace, reported []*Result) []*Result {
	type scenarioKey struct{ name, backend, origin string }
	type findingKey struct {
		scenario scenarioKey
		id       string
	}
	listed := map[findingKey]bool{}
	for _, r := range reported {
		for _, f := range r.Findings {
			listed[findingKey{scenarioKey{r.Name, r.Backend, r.Origin}, f.ID}] = true
		}
	}
	var results []*Result
	byScenario := map[scenarioKey]*Result{}
	for _, t := range traces {
		scenario := scenarioKey{t.Scenario, t.Backend, t.Origin}
		key := findingKey{scenario, t.Finding.ID}
		// The result of merged shards has no origin, since they may have run in different places.
		if listed[key] || listed[findingKey{scenarioKey{t.Scenario, t.Backend, ""}, t.Finding.ID}] {
			continue
		}
		listed[key] = true
		if byScenario[scenario] == nil {
			byScenario[scenario] = &Result{
				Name: t.Scenario, Backend: t.Backend, Origin: t.Origin, Verdict: Violated, Search: &Search{OneCase: true},
				Notes: []string{"read from traces that no report lists, so what their run covered is not known"},
			}
			results = append(results, byScenario[scenario])
		}
		byScenario[scenario].Findings = append(byScenario[scenario].Findings, t.Finding)
	}
	return results
}
