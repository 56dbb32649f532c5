package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// teller words one history.
type teller struct {
	*model.History
	mask model.Mask
	// letters names objects by who made them, so a story and its control agree.
	letters map[string]string
	known   Secrets
	secrets hider
	// whole leaves out no step.
	whole bool
}

func newTeller(h *model.History, mask model.Mask, known Secrets) *teller {
	known = known.With(h)
	return &teller{History: h, mask: mask, letters: map[string]string{}, known: known, secrets: known.hider()}
}

// of returns a teller for another history that uses the same letters.
func (t *teller) of(other *model.History) *teller {
	twin := newTeller(other, t.mask, t.known)
	twin.letters, twin.whole = t.letters, t.whole
	return twin
}

func (t *teller) letter(uid types.UID) string {
	identity := string(uid)
	if life := t.LifeOf(uid); life != nil {
		identity = fmt.Sprint(life.Ref, life.Origin)
		for earlier := t.LifeOf(life.Replaces); earlier != nil; earlier = t.LifeOf(earlier.Replaces) {
			if earlier.Origin == life.Origin {
				identity += "'"
			}
		}
	}
	if _, ok := t.letters[identity]; !ok {
		n := len(t.letters)
		t.letters[identity] = string(rune('A' + n%26))
		if n >= 26 {
			t.letters[identity] += fmt.Sprint(n / 26)
		}
	}
	return t.letters[identity]
}

// versions matches resource versions in the server's messages.
var versions = regexp.MustCompile(`(?i)(ResourceVersion in (?:the precondition|record) \(|"resourceVersion\\*":\\*")\d+`)

// text makes any text fit for a story.
func (t *teller) text(text string) string {
	text = model.ReplaceUIDs(t.secrets.Replace(text), func(uid types.UID) string { return "uid " + t.letter(uid) })
	return model.MaskTimes(versions.ReplaceAllString(t.Names.Replace(text, false), "${1}<version>"))
}

func (t *teller) attempt(attempt model.Attempt) reports.Attempt {
	var told reports.Attempt
	if attempt.Err != nil {
		told.Error = t.text(attempt.Err.Error())
	}
	if len(attempt.Output) > 0 {
		// As one text, since a Secret value may span lines.
		told.Output = strings.Split(t.text(strings.Join(attempt.Output, "\n")), "\n")
	}
	return told
}

const (
	maxFields      = 24
	maxValueLength = 200
)

// diff returns the fields in which two states of an object differ.
func (t *teller) diff(ref kube.Ref, before, after *kube.Object) []reports.FieldDiff {
	// Secrets are hidden only afterwards, or a changed one would look unchanged.
	text := func(s string) string { return t.withSecrets().text(s) }
	return t.fields(ref, fieldpath.Diff(model.Content(before, text), model.Content(after, text)))
}

func (t *teller) withSecrets() *teller {
	open := *t
	open.secrets = hider{}
	return &open
}

func (t *teller) fields(ref kube.Ref, differences []fieldpath.Difference) []reports.FieldDiff {
	var told []reports.FieldDiff
	for len(differences) > 0 && len(told) < maxFields {
		d := differences[0]
		entry, n := wholeEntry(differences)
		if entry != nil {
			d = joined(entry, differences[:n])
		}
		told = append(told, reports.FieldDiff{Path: t.secrets.Replace(d.Name), Before: t.value(ref, d.Path, d.Before), After: t.value(ref, d.Path, d.After)})
		differences = differences[n:]
	}
	return told
}

// wholeEntry returns the list entry that the first n differences add or remove, or nil and 1.
func wholeEntry(differences []fieldpath.Difference) (entry fieldpath.Path, n int) {
	for i, segment := range differences[0].Path {
		if segment.Type != fieldpath.Keyed {
			continue
		}
		entry = differences[0].Path[:i+1]
		n = slices.IndexFunc(differences, func(d fieldpath.Difference) bool { return !d.Path.Under(entry) })
		if n < 0 {
			n = len(differences)
		}
		// An entry's key can only come or go with it.
		if slices.ContainsFunc(differences[:n], func(d fieldpath.Difference) bool { return slices.Equal(d.Path, entry.Child(segment.Name)) }) {
			return entry, n
		}
	}
	return nil, 1
}

func joined(entry fieldpath.Path, differences []fieldpath.Difference) fieldpath.Difference {
	var fields []string
	for _, d := range differences {
		if inner := d.Path[len(entry):].String(); inner != entry.Last().Name {
			fields = append(fields, inner+": "+d.Before+d.After)
		}
	}
	whole := fieldpath.Difference{Path: entry, Name: entry.String(), After: "{" + strings.Join(fields, ", ") + "}"}
	if differences[0].After == "" {
		whole.Before, whole.After = whole.After, ""
	}
	return whole
}

func (t *teller) value(ref kube.Ref, path fieldpath.Path, value string) string {
	switch {
	case value == "":
		return ""
	case holdsSecret(ref, path):
		return `"` + hidden + `"`
	case t.mask.Varying(ref, path) && !strings.Contains(value, "rival-"):
		return model.Varies
	}
	value = t.secrets.Replace(value)
	if runes := []rune(value); len(runes) > maxValueLength {
		return string(runes[:maxValueLength]) + "…"
	}
	return value
}
