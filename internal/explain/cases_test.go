package explain_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/racer/racer/internal/check/checktest"
	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

type (
	race   = checktest.Case
	script = mt.Script
)

// Unless a case says otherwise, "web" is given, and is small and ours.
var (
	ours     = mt.Set("metadata.labels.app", "demo")
	disown   = mt.RivalEdits("web", mt.Unset("metadata.labels.app"))
	grow     = mt.RivalEdits("web", size("large"))
	recreate = mt.RivalRecreates("web", ours, size("small"))
	vanish   = mt.RivalDeletes("web")
	read     = mt.Get("web")
	remove   = mt.Delete("web")
	shrink   = mt.Patch("web", size("tiny"))
	child    = mt.Create("child")
	job      = mt.Create("job-*")
	retry    = mt.Retry(errors.New("it failed"))
)

func size(value string) mt.Edit { return mt.Set("data.size", value) }

// The cases that several tests share.
var (
	deletesDisowned    = race{Run: script{read, disown, remove}, First: script{disown, read}, Last: script{read, remove, disown}}
	deletesReplacement = race{Run: script{read, recreate, remove}, First: script{recreate, read}}
	overwrites         = race{Run: script{read, grow, shrink}, First: script{grow, read}}
	marksReplacement   = race{Run: script{read, recreate, mt.PatchStatus("web", "Ready")}, First: script{recreate, read}}
	revives            = race{Run: script{read, vanish, mt.Create("web")}, First: script{vanish, read}}
	duplicates         = race{Run: script{mt.Faulty(terms.MoveLostReply, job), retry, job}, Undisturbed: script{job}}
	leaks              = race{Run: script{mt.Faulty(terms.MoveLostReply, child), retry, read}, Undisturbed: script{child, mt.Delete("child")}}
	dropsError         = race{Run: script{read, mt.Faulty(terms.MoveServerError, shrink)}, Undisturbed: script{read, shrink}}
	dropsConflict      = race{Run: script{read, grow, mt.Refused(remove)}, First: script{grow, read, remove}, Last: script{read, remove, grow}}
	skipsAfterFault    = race{Run: script{mt.Faulty(terms.MoveLostReply, shrink), retry, read}, Undisturbed: script{shrink, child}}
	sleeps             = race{
		Run:   script{mt.Controller(), read, grow, mt.Restart(read, child)},
		First: script{grow, read, child},
	}
)

func ends(ending model.Ending) race {
	return race{Run: script{read, disown, shrink, mt.Ends(ending)}, First: script{disown, read, shrink}}
}

func classify(c race) (*model.Masked, []explain.Finding) {
	if c.Given == nil {
		c.Given = mt.Given(mt.Object("web", ours, size("small")))
	}
	run, verdict := c.Judge()
	found, _ := explain.Classify(run, verdict.Breaches, &c.Scenario)
	return run, found
}

// evidence returns the case's one finding.
func evidence(t *testing.T, c race) *explain.Evidence {
	t.Helper()
	run, found := classify(c)
	if len(found) != 1 {
		t.Fatalf("want one finding, got %q", summary(found))
	}
	return &explain.Evidence{Run: run, Finding: &found[0]}
}

// summary gives each finding's kind and object, and the number of the step that is blamed.
func summary(found []explain.Finding) string {
	var parts []string
	for _, f := range found {
		text := string(f.Kind) + " " + f.Ref.Name + f.Check
		if f.Step != nil {
			text += fmt.Sprint(" at ", f.Step.Index+1)
		}
		if f.Allowed != "" {
			text += " (allowed)"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ", ")
}

type row struct {
	race
	want string
}

func classifyAll(t *testing.T, rows map[string]row) {
	t.Helper()
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			if _, found := classify(r.race); summary(found) != r.want {
				t.Errorf("got %q, want %q", summary(found), r.want)
			}
		})
	}
}
