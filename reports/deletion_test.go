package reports_test

import (
	"strings"
	"testing"

	"github.com/racer/racer/reports"
)

func guardResult(namespace, user string) *reports.Result {
	table := &reports.DeletionTable{Object: reports.Ref{Kind: "Secret", Namespace: namespace, Name: "vault"}, Deletions: []reports.Deletion{
		{User: user, Path: "delete", Outcome: "deleted"}, {User: user, Path: "namespace", Outcome: "denied", Reason: "not " + user},
	}}
	return &reports.Result{Name: "guard", Verdict: reports.Clean, Schedules: 2, DeletionTable: table, Notes: []string{table.String()}}
}

func TestATableWarnsOfANamespaceThatNobodyCanDelete(t *testing.T) {
	for namespace, want := range map[string]bool{"default": true, "team": false} {
		if text := guardResult(namespace, "dev").String(); strings.Contains(text, "nobody can delete") != want {
			t.Errorf("in %s:\n%s", namespace, text)
		}
	}
}

func TestThePageShowsATableOnceAndItsUsersAsText(t *testing.T) {
	page := written(t, reportOf(guardResult("team", hostile)).WriteHTML)
	checkInert(t, "text", guardResult("team", hostile).String())
	if !strings.Contains(page, `<td class="deleted">deleted</td>`) || strings.Contains(page, "<dt>Note") || strings.Contains(page, "<script") {
		t.Error(page)
	}
}
