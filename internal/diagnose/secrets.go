package diagnose

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

const hidden = "<secret>"

// shortestSecret is the shortest value that is also hidden outside its own
// field, and shortestLine the shortest line of one. Shorter ones would turn up by chance.
const (
	shortestSecret = 4
	shortestLine   = 8
)

func holdsSecret(ref kube.Ref, path fieldpath.Path) bool {
	return kube.KindOf(ref) == kube.SecretKind && (path.Below("data") || path.Below("stringData") ||
		path.Below("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"))
}

// Secrets holds the values of Secrets, and the words that are no secret even if a Secret holds them. The zero value is empty.
type Secrets struct {
	values map[string]bool
	// public holds the names, labels and keys of objects: whoever may list those can read them.
	public map[string]bool
}

// Any reports whether there is a value to hide.
func (s Secrets) Any() bool { return len(s.values) > 0 }

// With returns the secrets with those that a run's Secrets held or were sent with.
func (s Secrets) With(h *model.History) Secrets {
	all := Secrets{values: map[string]bool{}, public: map[string]bool{}}
	maps.Copy(all.values, s.values)
	maps.Copy(all.public, s.public)
	for ref, o := range h.Start.Objects {
		all.note(ref, o)
	}
	for _, step := range h.Steps {
		for _, change := range step.Changes {
			all.note(change.Ref, change.After)
		}
		if kube.KindOf(step.Object) != kube.SecretKind {
			continue
		}
		var sent map[string]any
		if body, err := kube.AsJSON(step.Body); err == nil && utiljson.Unmarshal(body, &sent) == nil {
			all.noteValues(sent)
		}
	}
	return all
}

func (s Secrets) note(ref kube.Ref, o *kube.Object) {
	if o == nil {
		return
	}
	if kube.KindOf(ref) == kube.SecretKind {
		s.noteValues(o.Object)
	}
	s.public[o.GetKind()], s.public[o.GetAPIVersion()], s.public[o.GetNamespace()], s.public[o.GetName()] = true, true, true, true
	for key, value := range o.GetLabels() {
		s.public[key], s.public[value] = true, true
	}
	fieldpath.Walk(o.Object, func(path fieldpath.Path, _ any) bool {
		s.public[path.Last().Name] = true
		return !path.Below("metadata", "managedFields")
	})
}

func (s Secrets) noteValues(content map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		entries, _ := content[field].(map[string]any)
		for _, entry := range entries {
			plain, _ := entry.(string)
			if decoded, err := base64.StdEncoding.DecodeString(plain); err == nil && field == "data" {
				plain = string(decoded)
			}
			if len(plain) >= shortestSecret && !strings.HasPrefix(plain, "rival-") {
				s.values[plain] = true
			}
		}
	}
}

// separators part the words of a name.
const separators = "-./_:"

// isPublic reports whether the text is a whole word of a name, a label or a key.
func (s Secrets) isPublic(text string) bool {
	for name := range s.public {
		before, after, found := strings.Cut(name, text)
		if found && (before == "" || strings.ContainsAny(before[len(before)-1:], separators)) && (after == "" || strings.ContainsAny(after[:1], separators)) {
			return true
		}
	}
	return false
}

// replacer hides each form of each value. It leaves alone a public word that merely holds one, as "administrator" holds "admin".
func (s Secrets) replacer() *strings.Replacer {
	shownAs := map[string]string{}
	for plain := range s.values {
		for _, form := range formsOf(plain) {
			if form != "" && !s.isPublic(form) {
				shownAs[form] = hidden
			}
		}
	}
	forms := slices.Collect(maps.Keys(shownAs))
	for name := range s.public {
		for _, word := range strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
			if shownAs[word] == "" && slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(word, form) }) {
				shownAs[word] = word
			}
		}
	}
	var pairs []string
	// The longest first, so that a value which holds another goes whole.
	for _, form := range slices.SortedFunc(maps.Keys(shownAs), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, form, shownAs[form])
	}
	return strings.NewReplacer(pairs...)
}

// formsOf returns the texts that give a value away: the whole, plain or encoded; each line, which a
// log may print apart; and what is left of a line once its UIDs and times have been rewritten.
func formsOf(plain string) []string {
	forms := []string{plain, strings.TrimSpace(plain)}
	remains := strings.ReplaceAll(model.MaskTimes(model.UIDPattern.ReplaceAllString(plain, "\n")), "<time>", "\n")
	for line := range strings.Lines(plain + "\n" + remains) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			forms = append(forms, line)
		}
	}
	// Twice, since a field can hold JSON, and a story quotes the field.
	for range 2 {
		for _, form := range forms {
			for _, quoted := range []string{fieldpath.Encode(form), string(kube.JSON(form)), strconv.Quote(form)} {
				forms = append(forms, quoted[1:len(quoted)-1])
			}
		}
		slices.Sort(forms)
		forms = slices.Compact(forms)
	}
	return append(forms, base64.StdEncoding.EncodeToString([]byte(plain)))
}
