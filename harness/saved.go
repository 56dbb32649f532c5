package harness

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/racer/racer/internal/gotest"
	"github.com/racer/racer/reports"
)

// savedTraces is the folder that holds one scenario's traces.
type savedTraces struct {
	// dir is empty if traces are not kept.
	dir string
	// rerun is the command that runs the test again.
	rerun []string
}

func savedTracesOf(t T, scenario string, settings *settings) savedTraces {
	root := filepath.Join("testdata", "racer")
	if _, property := t.(*rapid.T); property {
		// rapid saves and replays its own failures.
		root = ""
	}
	if settings.traceDir != nil {
		root = *settings.traceDir
	}
	saved := savedTraces{rerun: rerunCommand(t)}
	if root != "" {
		saved.dir = filepath.Join(root, folderName(scenario))
	}
	return saved
}

var unsafeInNames = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

func folderName(scenario string) string {
	const longest = 80
	name := unsafeInNames.ReplaceAllString(scenario, "-")
	if name == scenario && len(name) <= longest {
		return name
	}
	sum := sha256.Sum256([]byte(scenario))
	return fmt.Sprintf("%s-%x", strings.TrimLeft(name[:min(len(name), longest)], "-"), sum[:4])
}

func rerunCommand(t T) []string {
	_, plain := t.(testing.TB)
	if _, property := t.(*rapid.T); !plain && !property && flag.Lookup("ginkgo.focus") != nil {
		return []string{"go", "test", "-ginkgo.focus", regexp.QuoteMeta(t.Name())}
	}
	return []string{"go", "test", "-run", gotest.Pattern(t.Name())}
}

// paths returns an error for a folder that is there and cannot be read, whose traces would go untested.
func (s savedTraces) paths() ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && s.dir != "" && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the saved traces cannot be replayed: %w", err)
	}
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".trace.json") {
			paths = append(paths, filepath.Join(s.dir, entry.Name()))
		}
	}
	return paths, nil
}

func (s savedTraces) pointTo(result *reports.Result) {
	for i := range result.Findings {
		result.Findings[i].Replay = s.rerun
	}
}

// save writes the traces of the unexpected findings, and says where they went or why they did not.
func (s savedTraces) save(result *reports.Result) (told string) {
	unexpected := result.Unexpected()
	for i, finding := range result.Findings {
		if s.dir == "" || finding.Case == nil || !slices.ContainsFunc(unexpected, func(f reports.Finding) bool { return f.ID == finding.ID }) {
			continue
		}
		trace := result.Trace(i)
		path := filepath.Join(s.dir, trace.FileName())
		if err := trace.Save(path); err != nil {
			told += fmt.Sprintf("\nThe trace could not be saved: %v", err)
		} else {
			told += "\nSaved " + path + "; later runs replay it first."
		}
	}
	return told
}

// saveIfSearched saves the findings of a search that took the place of a replay.
func (s savedTraces) saveIfSearched(result *reports.Result) string {
	if len(result.Coverage.Grid)+result.Coverage.Worlds > 0 {
		return s.save(result)
	}
	return ""
}
