package scenarios_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const catalogPage = "../docs/reference/catalog.md"

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

// captures returns what the pattern's first group matches, each time.
func captures(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTheCatalogsPageHasARowForEachStory(t *testing.T) {
	page := read(t, catalogPage)
	var stories []string
	for _, scenario := range catalog {
		story, _, _ := strings.Cut(scenario.Name, "/")
		stories = append(stories, story)
		rows := captures("(?m)^(.*) `racer (?:run|fuzz) "+story+"` \\|$", page)
		if len(rows) != 1 {
			t.Fatalf("%s has %d rows", story, len(rows))
		}
		for _, kind := range scenario.Expect {
			if !strings.Contains(rows[0], "`"+string(kind)+"`") {
				t.Errorf("the row of %s lacks %s", scenario.Name, kind)
			}
		}
	}
	for _, story := range captures("`racer (?:run|fuzz) ([a-z-]+)`", page) {
		if !slices.Contains(stories, story) {
			t.Errorf("the catalog has no %s", story)
		}
	}
}

func TestEachUpstreamProjectHasARowOfResults(t *testing.T) {
	// That module cannot be imported here, so its names are read from its source.
	files, err := filepath.Glob("upstream/*.go")
	check(t, err)
	var projects []string
	for _, file := range files {
		projects = append(projects, captures(`named\("([a-z-]+)/`, read(t, file))...)
	}
	rows := captures("(?m)^\\| `([a-z-]+)/", read(t, "upstream/README.md"))
	slices.Sort(projects)
	slices.Sort(rows)
	projects, rows = slices.Compact(projects), slices.Compact(rows)
	if !slices.Equal(rows, projects) {
		t.Errorf("there are rows for %v, and the projects %v", rows, projects)
	}
}

func TestSafeWritesCitesFlawedSubjectsOnlyWhereARuleIsBroken(t *testing.T) {
	const scenarioName = "`([a-z0-9-]+/[a-z0-9-]+)`"
	page := read(t, "../docs/safe-writes.md")
	broken := captures(scenarioName, strings.Join(captures(`(?m)^\|[^|\n]+\|([^|\n]+)\|[^|\n]+\|$`, page), " "))
	if len(broken) == 0 {
		t.Error("it cites no flawed subject")
	}
	for _, name := range captures(scenarioName, page) {
		if flawed := len(named(t, name).Expect) > 0; flawed != slices.Contains(broken, name) {
			t.Errorf("%s is cited in the wrong place; flawed: %t", name, flawed)
		}
	}
}
