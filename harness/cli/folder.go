package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racer/racer/internal/folderlock"
	"github.com/racer/racer/reports"
)

// earlierFolder takes what a run into the same folder has outdated. Being hidden, it is not merged.
const earlierFolder = ".earlier"

// saveTraces saves each finding's trace, and gives the finding the command that replays it.
func (o *output) saveTraces(result *reports.Result, t *target) (trouble []error) {
	for i := range result.Findings {
		if o.folder == "" || result.Findings[i].Case == nil {
			continue
		}
		trace := result.Trace(i)
		path := filepath.Join(o.folder, trace.FileName())
		trace.Finding.Replay = t.replayWords(path, trace)
		if err := trace.Save(path); err != nil {
			trouble = append(trouble, err)
		} else {
			result.Findings[i].Replay = trace.Finding.Replay
		}
	}
	return trouble
}

// saveReport leaves the folder with the latest result of each scenario that has been run into it.
func (o *output) saveReport(a *app, report *reports.Report, shard *reports.Shard) (trouble []error) {
	if o.folder == "" {
		return nil
	}
	name := "report.json"
	if shard != nil {
		name = fmt.Sprintf("report-%d-of-%d.json", shard.Index, shard.Count)
	}
	path := filepath.Join(o.folder, name)
	// If the folder cannot be made, the writing below says so.
	_ = os.MkdirAll(o.folder, 0o755)
	defer folderlock.Lock(o.folder)()
	saved, replaced := &reports.Report{}, &reports.Report{}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if earlier, err := readReport(path); err == nil {
			for _, old := range earlier.Scenarios {
				into := saved
				switch {
				case slices.ContainsFunc(report.Scenarios, func(r *reports.Result) bool { return r.Name == old.Name && r.Origin == old.Origin }):
					into = replaced
				case slices.ContainsFunc(report.Scenarios, func(r *reports.Result) bool { return r.Name == old.Name }):
					a.say("%s also has the result of another scenario named %q, which stays. Give each a name of its own to tell them apart.", path, old.Name)
				}
				into.Scenarios = append(into.Scenarios, old)
			}
		} else if err := o.setAside(a, name); err != nil {
			return []error{err}
		}
	}
	saved.Scenarios = append(saved.Scenarios, report.Scenarios...)
	if err := reports.WriteFile(path, saved.WriteJSON); err != nil {
		return []error{err}
	}
	for _, name := range o.unlisted(traceNames(replaced)) {
		if err := o.setAside(a, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			trouble = append(trouble, err)
		}
	}
	return trouble
}

// unlisted returns those of the traces that no report in the folder lists. Shards share traces.
func (o *output) unlisted(traces []string) []string {
	entries, _ := os.ReadDir(o.folder)
	for _, entry := range entries {
		if name := entry.Name(); len(traces) == 0 || name != "report.json" && !strings.Contains(name, "-of-") {
			continue
		}
		if report, err := readReport(filepath.Join(o.folder, entry.Name())); err == nil {
			listed := traceNames(report)
			traces = slices.DeleteFunc(traces, func(name string) bool { return slices.Contains(listed, name) })
		}
	}
	return traces
}

func traceNames(report *reports.Report) []string {
	var names []string
	for _, result := range report.Scenarios {
		for i := range result.Findings {
			names = append(names, result.Trace(i).FileName())
		}
	}
	return names
}

func (o *output) setAside(a *app, name string) error {
	from, to := filepath.Join(o.folder, name), filepath.Join(o.folder, earlierFolder, name)
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	a.say("Moved a file that this run has outdated to %s", to)
	return nil
}

// readReport reads one report as it was saved, where [reports.Load] would mark a lone shard as incomplete.
func readReport(path string) (*reports.Report, error) {
	if _, err := reports.Load(path); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	report := &reports.Report{}
	if err := json.Unmarshal(data, report); err != nil {
		return nil, err
	}
	if report.Scenarios == nil {
		return nil, errors.New("it is not a report")
	}
	return report, nil
}
