package check_test

import (
	"strings"
	"testing"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/check/checktest"
	mt "github.com/racer/racer/internal/model/modeltest"
)

type script = mt.Script

// row is a case and its whole verdict: breaches, such as "destroyed web", and then acquittals. An exact match has neither.
type row struct {
	checktest.Case
	want string
}

var (
	grounds = map[check.Ground]string{
		check.Blindness: "blind", check.Ending: "ending", check.Sleep: "asleep", check.Cleanup: "skipped", check.Order: "order", check.Randomness: "remade",
		check.Protection: "protected", check.Stranger: "stranger", check.Check: "check",
	}
	damages = map[check.Damage]string{check.Destroyed: "destroyed", check.Missing: "missing", check.Surplus: "surplus", check.Altered: "altered"}
)

func summary(verdict check.Verdict) string {
	var parts []string
	for _, breach := range verdict.Breaches {
		word := grounds[breach.Ground]
		if breach.Ground == check.Outcome {
			word = damages[breach.Comparison.Damage]
			if breach.Comparison.Overwrite != nil {
				word = "overwritten"
			}
		}
		parts = append(parts, strings.TrimSpace(word+" "+breach.Ref.Name+breach.Check))
	}
	for _, acquittal := range verdict.Acquittals {
		parts = append(parts, "acquitted: "+string(acquittal))
	}
	if verdict.Stuck {
		parts = append(parts, "stuck")
	}
	return strings.Join(parts, ", ")
}

func judgeAll(t *testing.T, rows map[string]row) {
	t.Helper()
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			if r.Given == nil {
				r.Given = mt.Given(mt.Object("web", ours, size("small")))
			}
			if _, verdict := r.Judge(); summary(verdict) != r.want {
				t.Errorf("got %q, want %q", summary(verdict), r.want)
			}
		})
	}
}

// The rows' objects and calls. Unless a row says otherwise, "web" is given, and is small and ours.
var (
	ours       = mt.Set("metadata.labels.app", "demo")
	disown     = mt.RivalEdits("web", mt.Unset("metadata.labels.app"))
	recreate   = mt.RivalRecreates("web", ours, size("small"))
	read       = mt.Get("web")
	prune      = mt.All(read, mt.Delete("web"))
	controller = mt.Controller()
)

func size(value string) mt.Edit { return mt.Set("data.size", value) }

func resize(name, value string) mt.Act { return mt.Patch(name, size(value)) }
