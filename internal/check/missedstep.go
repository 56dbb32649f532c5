package check

import (
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/model"
)

// keepToTheUsersValues is for a controller that has missed one of two edits. Having seen both may leave any history,
// such as a revision, a claim or a condition. But which of the user's values is in force must not depend on it.
func (v *Verdict) keepToTheUsersValues(undisturbed *model.Masked) {
	values := map[string]bool{}
	for _, edit := range undisturbed.LastTwoEdits() {
		for _, d := range undisturbed.Diff(edit) {
			values[d.Before], values[d.After] = true, true
		}
	}
	isHistory := func(d fieldpath.Difference) bool {
		return d.Before == "" || d.After == "" || !values[d.Before] && !values[d.After] || d.Path.Below("status") ||
			slices.ContainsFunc(d.Path, func(s fieldpath.Segment) bool { return s.Name == "metadata" })
	}
	for i, b := range v.Breaches {
		if b.Ground == Outcome {
			v.Breaches[i].Fields = slices.DeleteFunc(b.Fields, isHistory)
		}
	}
	v.excuse(ByNormalForm, func(b Breach) bool { return b.Ground == Outcome && len(b.Fields) == 0 })
}
