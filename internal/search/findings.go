package search

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// confirmed is a cause that has a finding in the result.
type confirmed struct {
	index int
	// told is the identity of its story, and identities are all under which it showed.
	told       explain.Identity
	identities map[explain.Identity]bool
}

// findingOf returns the finding that a cause has, or nil.
func (y *tally) findingOf(cause explain.Cause) *reports.Finding {
	if known := y.byCause[cause]; known != nil {
		return &y.Findings[known.index]
	}
	return nil
}

// add puts a finding into the result, in place of an earlier story of the same cause.
func (y *tally) add(found *evidence, cause explain.Cause) {
	finding := explain.Tell(&found.Evidence)
	if finding.Allowed == "" {
		finding.Allowed = y.options.excuse(&finding)
	}
	finding.Case = caseOf(y.scenario, found)
	finding.Case.Depth = y.options.depthOf(found.Run.Schedule)
	y.withholdSecrets(&finding, found)
	known := y.byCause[cause]
	if known == nil {
		known = &confirmed{index: len(y.Findings), identities: map[explain.Identity]bool{}}
		y.byCause[cause], y.Findings = known, append(y.Findings, finding)
	}
	finding.Schedules = y.Findings[known.index].Schedules
	y.Findings[known.index], known.told = finding, found.Finding.Identity(found.Run.History)
	y.noteMask(found.world.mask)
}

func caseOf(scenario *model.Scenario, found *evidence) *reports.Case {
	world := found.world.stored
	stored := &reports.Case{
		CRDs: encodeAll(scenario.CRDs), Given: encodeAll(world.Given), Input: world.Input, World: world.Name, Steps: world.Steps, Schedule: storedSchedule(found.Run.Schedule),
		Collector: scenario.Collector, Faults: scenario.Faults, ProtectStrangers: scenario.ProtectStrangers,
		Workloads: scenario.Workloads, WorldSeed: world.Seed,
	}
	for _, subject := range scenario.Subjects {
		if subject.Copy {
			stored.Instances = max(stored.Instances, 1) + 1
		}
	}
	for _, o := range world.Given {
		if ref := kube.RefOf(o); slices.Contains(world.Own, ref) {
			stored.Own = append(stored.Own, ref)
		}
	}
	return stored
}

func encodeAll[T any](values []T) []json.RawMessage {
	encoded := make([]json.RawMessage, len(values))
	for i, value := range values {
		encoded[i] = kube.JSON(value)
	}
	return encoded
}

// namedOthers is how many of its other IDs a story gives.
const namedOthers = 3

// nameFindings gives each finding its IDs. Like calls of one function are told
// apart by their order in it, so that no ID depends on a line number or on what was found first.
func (y *tally) nameFindings() {
	ordered := make([]*confirmed, len(y.Findings))
	for _, known := range y.byCause {
		ordered[known.index] = known
		for identity := range known.identities {
			y.noteCall(identity)
		}
	}
	taken := map[string]bool{}
	for i, known := range ordered {
		f := &y.Findings[i]
		id := known.told.ID(y.lines[known.told.Call])
		for identity := range known.identities {
			if other := identity.ID(y.lines[identity.Call]); other != id {
				f.OtherIDs = append(f.OtherIDs, other)
			}
		}
		slices.Sort(f.OtherIDs)
		if n := len(f.OtherIDs); n > namedOthers {
			f.Explanation += fmt.Sprintf("\nThe same cause also shows as %s, and %d more.", strings.Join(f.OtherIDs[:namedOthers], "; "), n-namedOthers)
		} else if n > 0 {
			f.Explanation += fmt.Sprintf("\nThe same cause also shows as %s.", strings.Join(f.OtherIDs, "; "))
		}
		f.ID = id
		for n := 2; taken[f.ID]; n++ {
			f.ID = fmt.Sprintf("%s #%d", id, n)
		}
		taken[f.ID] = true
	}
}

func (y *tally) noteCall(call explain.Identity) {
	if call.Call != "" && !slices.Contains(y.lines[call.Call], call.Line) {
		y.lines[call.Call] = append(y.lines[call.Call], call.Line)
	}
}
