package explain

import (
	"fmt"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

func nameRemadeValue(run *model.Masked, f *Finding) {
	f.Kind = terms.LostWrite
	if run.FoundTaken(f.Step) {
		// It writes on whatever has the name, which may as well be another's.
		f.Kind = terms.WroteReplacement
	}
}

func (t *teller) explainRemadeValue(f *Finding, deciding *model.Step) string {
	return fmt.Sprintf("Step %d%s replaced the random value in %s of %s by a new one. %s, it would have been made once; whoever has read the first is left with the wrong one.",
		f.Step.Number, basedOn(deciding), t.secrets.Replace(f.Fields[0].Name), f.Ref, otherwise(f))
}

func adviseOnRemadeValue(e *Evidence, _ *model.Step) string {
	if e.Finding.Ground != check.Randomness {
		return ""
	}
	return "make the value only if the object that holds it has none, and write with that object's resourceVersion. If a create finds the name taken, read what is there and keep it."
}
