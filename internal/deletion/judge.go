package deletion

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

// Want is the outcome that a path should have for a user or, with no User, for all who have no want of their own.
type Want struct {
	User    string
	Path    Path
	Outcome Outcome
}

// A mismatch is the cells of one path that went wrong in the same way.
type mismatch struct {
	first  Cell
	wanted Outcome
	users  []string
}

// Judge returns a result, without its name, that has a finding for each way in which the table is not as wanted.
func (t *Table) Judge(wants []Want) (*reports.Result, error) {
	for i, want := range wants {
		if !slices.ContainsFunc(t.Cells, func(c Cell) bool { return c.Path == want.Path }) {
			return nil, fmt.Errorf("want %d: the path %s does not apply to %s", i+1, want.Path, t.Object)
		}
	}
	var mismatches []*mismatch
	for _, cell := range t.Cells {
		wanted := wantedOf(cell, wants)
		if wanted == "" || wanted == cell.Outcome {
			continue
		}
		i := slices.IndexFunc(mismatches, func(m *mismatch) bool {
			return m.first.Path == cell.Path && m.first.Outcome == cell.Outcome && m.wanted == wanted
		})
		if i < 0 {
			i, mismatches = len(mismatches), append(mismatches, &mismatch{first: cell, wanted: wanted})
		}
		mismatches[i].users = append(mismatches[i].users, cell.User)
	}
	result := &reports.Result{
		Backend: backend.Envtest, Verdict: reports.Clean, Schedules: len(t.Cells), Findings: []reports.Finding{},
		DeletionTable: t.stored(), Notes: []string{t.String()},
	}
	for _, m := range mismatches {
		result.Verdict, result.Findings = reports.Violated, append(result.Findings, t.finding(m))
	}
	return result, nil
}

func wantedOf(cell Cell, wants []Want) Outcome {
	for _, user := range []string{cell.User, ""} {
		for _, want := range slices.Backward(wants) {
			if want.User == user && want.Path == cell.Path {
				return want.Outcome
			}
		}
	}
	return ""
}

func (t *Table) finding(m *mismatch) reports.Finding {
	cell, users := m.first, strings.Join(m.users, ", ")
	cause := fmt.Sprintf("%s %s %s: ", terms.BrokeContract, cell.Path, cell.Outcome)
	finding := reports.Finding{
		Kind: terms.BrokeContract, Object: t.Object, NoRace: true, Schedules: len(m.users), Steps: cell.Steps, Damaging: len(cell.Steps),
		// The users are part of it, so that a baseline does not cover one more of them.
		ID: cause + strings.Join(slices.Sorted(slices.Values(m.users)), ", "), LegacyID: cause + users,
	}
	var happened string
	switch cell.Outcome {
	case Deleted:
		finding.Title, happened = "goes through", fmt.Sprintf("%s is deleted", t.Object)
		finding.Fix.Advice = fmt.Sprintf("Make a policy deny this user's call in step %d, and check that its binding matches.", len(cell.Steps))
		if cell.Path == ByCRD {
			finding.Fix.Advice = "The objects of a deleted CRD pass no admission. Deny DELETE of the CRD itself, by policy or RBAC."
		}
	case Denied:
		finding.Title, happened = "is denied", "the server refuses"
		finding.Fix.Advice = "Allow the user in the policy or role that the server names, or narrow that policy's binding."
	case Hangs:
		finding.Title, happened = "hangs", fmt.Sprintf("the owner goes and %s stays", t.Object)
		if cell.Path.emptiesNamespace() {
			happened = "the namespace stays in Terminating"
		}
		finding.Fix.Advice = fmt.Sprintf("Let %s through the policy.", cell.Steps[len(cell.Steps)-1].User)
		if m.wanted == Denied {
			finding.Fix.Advice = "Make a policy deny this user's call in step 1, so that no deletion begins."
		}
	}
	finding.Title = fmt.Sprintf("deletion by the path %q %s", cell.Path, finding.Title)
	finding.Explanation = fmt.Sprintf("For %s, %s. The outcome wanted is %q.", users, happened, m.wanted)
	if cell.Reason != "" {
		finding.Explanation += "\n" + cell.Reason
	}
	return finding
}
