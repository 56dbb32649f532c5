package search

import (
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

func TestAnOperatorThatWritesNothingButItsSample(t *testing.T) {
	sample := func(warning string, acts ...mt.Act) sampleRuns {
		// What it makes as it starts, such as a lock, is no work on the sample.
		run := append(mt.Script{mt.Create("lock"), mt.By(terms.User, mt.Create("db")), mt.Patch("db", mt.Finalizers("x"))}, acts...).Play()
		run.UserSteps = []model.UserStep{{From: 1, To: 2}}
		if warning != "" {
			run.Warnings = []string{warning}
		}
		return sampleRuns{runs: []*model.History{run}}
	}
	role := func(verb string) *model.Operator {
		return &model.Operator{AsShipped: true, Rules: []model.Rule{{PolicyRule: rbacv1.PolicyRule{Resources: []string{"pods"}, Verbs: []string{verb}}}}}
	}
	asBinary, child := mt.With(func(s *model.Step) { s.External = true }, mt.Get("db")), mt.Create("child")
	for name, c := range map[string]struct {
		operator     *model.Operator
		samples      []sampleRuns
		reason, note string
	}{
		"it warns":                      {role("list"), []sampleRuns{sample("no class")}, `warns: "no class"`, ""},
		"it warns, and works":           {role("list"), []sampleRuns{sample("no class", child)}, "", ""},
		"it works on another sample":    {role("list"), []sampleRuns{sample("no class"), sample("", child)}, "", `warns: "no class"`},
		"it warns in one's own test":    {&model.Operator{}, []sampleRuns{sample("no class")}, "", ""},
		"a binary may create pods":      {role("create"), []sampleRuns{sample("", asBinary)}, "create pods", ""},
		"a binary creates something":    {role("create"), []sampleRuns{sample("", asBinary), sample("", asBinary, child)}, "", ""},
		"a binary only reads pods":      {role("list"), []sampleRuns{sample("", asBinary)}, "", ""},
		"a linked one shows its errors": {role("create"), []sampleRuns{sample("")}, "", ""},
	} {
		reason, notes := stalls(c.operator, c.samples)
		for got, want := range map[*string]string{&reason: c.reason, new(strings.Join(notes, "\n")): c.note} {
			if !strings.Contains(*got, want) || want == "" && *got != "" {
				t.Errorf("%s: got %q, want %q", name, *got, want)
			}
		}
	}
}
