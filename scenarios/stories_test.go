package scenarios_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/racer/racer/reports"
)

func TestEachScenarioHasANameOfItsOwnAndALineOfDescription(t *testing.T) {
	name, oneLine := regexp.MustCompile(`^[a-z0-9-]+(/[a-z0-9-]+)+$`), regexp.MustCompile(`^.+$`)
	taken := map[string]bool{}
	for _, scenario := range catalog {
		if !name.MatchString(scenario.Name) || taken[scenario.Name] || !oneLine.MatchString(scenario.Description) {
			t.Errorf("%q, described as %q", scenario.Name, scenario.Description)
		}
		taken[scenario.Name] = true
	}
}

func TestALockCostsAConflictAndOneMoreAttempt(t *testing.T) {
	for _, name := range []string{"apply-stale/patch-with-version", "apply-stale/get-then-update", "patch-disjoint/locked-patch", "patch-disjoint/locked-no-change"} {
		if cost := explore(t, named(t, name)).Cost; cost.Conflicts == 0 || cost.MostAttempts != 2 {
			t.Errorf("%s costs %+v", name, cost)
		}
	}
}

func TestASparsePatchMeetsNoConflict(t *testing.T) {
	if cost := explore(t, named(t, "apply-stale/sparse-patch")).Cost; cost.Conflicts != 0 {
		t.Errorf("it costs %+v", cost)
	}
}

func TestAFindingSaysWhetherItNeedsARace(t *testing.T) {
	for name, noRace := range map[string]bool{
		"patch-disjoint/update":                true,
		"adopt-then-delete/silent":             true,
		"adopt-then-delete/orphan-keeps-label": true,
		"adopt-then-delete/two-apps-unlocked":  false,
		"prune-recreated/by-name":              false,
	} {
		result := explore(t, named(t, name))
		if len(result.Findings) == 0 || slices.ContainsFunc(result.Findings, func(f reports.Finding) bool { return f.NoRace != noRace }) {
			t.Errorf("want only findings whose NoRace is %t:\n%s", noRace, result)
		}
	}
}
