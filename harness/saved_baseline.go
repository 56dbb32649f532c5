package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/racer/racer/reports"
)

// writeBaselineVariable is a variable and no flag, since go test ./... gives a flag to packages that do not know it.
const writeBaselineVariable = "RACER_WRITE_BASELINE"

var defaultBaseline = filepath.Join("testdata", "racer", "baseline.json")

// baselineFile is the baseline of one call of [Check].
type baselineFile struct {
	// path is empty if there is none.
	path    string
	writing bool
	// source names the call among all that may share the file.
	source string
}

func baselineOf(t T, scenario string, settings *settings) (baselineFile, error) {
	value := os.Getenv(writeBaselineVariable)
	writing, err := strconv.ParseBool(cmp.Or(value, "0"))
	if err != nil {
		return baselineFile{}, fmt.Errorf("%s is %q: want 1 or 0", writeBaselineVariable, value)
	}
	if !writing {
		return baselineFile{path: baselineToRead(settings)}, nil
	}
	path := cmp.Or(settings.baseline, defaultBaseline)
	return baselineFile{path: path, writing: true, source: packageFrom(filepath.Dir(path)) + " " + numbered(t, scenario)}, nil
}

func baselineToRead(settings *settings) string {
	if _, err := os.Stat(defaultBaseline); settings.baseline == "" && err == nil {
		return defaultBaseline
	}
	return settings.baseline
}

// packageFrom returns the working folder, which under go test is the package's, as seen from another.
func packageFrom(folder string) string {
	here, errHere := filepath.Abs(".")
	there, errThere := filepath.Abs(folder)
	relative, err := filepath.Rel(there, here)
	if errors.Join(errHere, errThere, err) != nil {
		return filepath.Base(here)
	}
	return filepath.ToSlash(relative)
}

// option has a search read the baseline, unless that is being written.
func (b baselineFile) option() Option {
	if b.writing {
		return WithBaseline("")
	}
	return WithBaseline(b.path)
}

// write accepts the findings of a search and of the replays before it, if the baseline is being written.
func (b baselineFile) write(result *reports.Result, replayed []*reports.Result) error {
	if !b.writing {
		return nil
	}
	report := &reports.Report{Scenarios: append([]*reports.Result{result}, replayed...)}
	found := false
	for _, r := range report.Scenarios {
		if found = found || len(r.Unexpected()) > 0; r.Search != nil {
			r.Search.Source = b.source
		}
	}
	// A package with no findings needs no file, unless a test names it.
	if _, err := os.Stat(b.path); !found && b.path == defaultBaseline && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	baseline, dropped, err := reports.UpdateBaseline(b.path, report)
	if err != nil {
		return err
	}
	baseline.Apply(result)
	result.Notes = append(result.Notes, "Wrote the baseline "+b.path+".")
	for _, entry := range dropped {
		result.Notes = append(result.Notes, "Dropped "+entry+", which no longer occurs.")
	}
	return nil
}
