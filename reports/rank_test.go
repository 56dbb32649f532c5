package reports_test

import (
	"slices"
	"testing"

	"github.com/racer/racer/reports"
)

func TestFindingsThatAreLikelyToHarmComeFirst(t *testing.T) {
	want := []reports.Finding{
		{ID: "a fault loses an object", Takes: reports.TakesFault, Loses: reports.LosesObject},
		{ID: "a fault loses data", Takes: reports.TakesFault, Loses: reports.LosesData},
		{ID: "the user recreates their own", Takes: reports.TakesRecreate, Loses: reports.LosesObject},
		{ID: "a fault spoils a status", Takes: reports.TakesFault, Loses: reports.LosesStatus},
		{ID: "the user's edit spoils a status", Takes: reports.TakesEdit, Loses: reports.LosesStatus},
		{ID: "someone edits a child", Takes: reports.TakesEdit, Loses: reports.LosesObject, OnOwnObjects: true},
		{ID: "a stranger", Takes: reports.TakesStranger, Loses: reports.LosesObject},
		{ID: "an edit of a child spoils a status", Takes: reports.TakesEdit, Loses: reports.LosesStatus, OnOwnObjects: true},
		{ID: "a recreate spoils a status", Takes: reports.TakesRecreate, Loses: reports.LosesStatus},
	}
	result := &reports.Result{Findings: slices.Clone(want)}
	slices.Reverse(result.Findings)
	result.SortFindings()
	for i, f := range result.Findings {
		if f.ID != want[i].ID {
			t.Errorf("place %d has %q, want %q", i+1, f.ID, want[i].ID)
		}
	}
}
