package deletion

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

func sampleTable() *Table {
	steps := []reports.Step{{Number: 1, User: "a"}, {Number: 2, User: "collector"}}
	return &Table{Object: kube.Ref{Kind: "Member", Namespace: "blue", Name: "m"}, Cells: []Cell{
		{User: "a", Path: ByDelete, Outcome: Denied, Steps: steps[:1]},
		{User: "operator", Path: ByDelete, Outcome: Deleted, Steps: steps[:1]},
		{User: "a", Path: ByOwnerNoSA, Outcome: Hangs, Steps: steps},
		{User: "operator", Path: ByOwnerNoSA, Outcome: Hangs, Steps: steps},
	}}
}

func TestJudge(t *testing.T) {
	for name, c := range map[string]struct {
		wants []Want
		ids   []string
	}{
		"a user's own want beats a later one for all": {wants: []Want{{"operator", ByDelete, Deleted}, {"", ByDelete, Denied}}},
		"cells with no want are not judged":           {wants: []Want{{"a", ByDelete, Denied}}},
		"too open":                                    {[]Want{{"", ByDelete, Denied}}, []string{"broke-contract delete deleted: operator"}},
		"too strict":                                  {[]Want{{"", ByDelete, Deleted}}, []string{"broke-contract delete denied: a"}},
		"one cause is one finding":                    {[]Want{{"", ByOwnerNoSA, Deleted}}, []string{"broke-contract owner-no-sa hangs: a, operator"}},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := sampleTable().Judge(c.wants)
			if err != nil {
				t.Fatal(err)
			}
			var ids []string
			for _, finding := range result.Findings {
				ids = append(ids, finding.ID)
			}
			if diff := cmp.Diff(c.ids, ids); diff != "" || (result.Verdict == reports.Clean) != (c.ids == nil) {
				t.Errorf("verdict %s, findings (-want +got):\n%s", result.Verdict, diff)
			}
		})
	}
}

func TestAFindingKeepsItsIDInAnyOrderOfUsers(t *testing.T) {
	table := sampleTable()
	slices.Reverse(table.Cells)
	result, err := table.Judge([]Want{{"", ByOwnerNoSA, Deleted}})
	if err != nil {
		t.Fatal(err)
	}
	if f := result.Findings[0]; f.ID != "broke-contract owner-no-sa hangs: a, operator" || f.LegacyID != "broke-contract owner-no-sa hangs: operator, a" {
		t.Errorf("got %q, and %q for old baselines", f.ID, f.LegacyID)
	}
}

func TestAWantOnAPathThatWasNotTriedIsAnError(t *testing.T) {
	if _, err := sampleTable().Judge([]Want{{"", ByCRD, Denied}}); err == nil || !strings.Contains(err.Error(), "crd does not apply") {
		t.Errorf("got %v", err)
	}
}

func TestTheTableAsText(t *testing.T) {
	const want = `who can delete Member blue/m, by which path
user      delete   owner-no-sa
a         denied   hangs
operator  deleted  hangs
no-sa: kube-controller-manager runs without --use-service-account-credentials
hangs: the user's delete is accepted, and the controller that must finish it is denied`
	if diff := cmp.Diff(want, sampleTable().String()); diff != "" {
		t.Error(diff)
	}
}
