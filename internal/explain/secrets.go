package explain

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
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

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

func holdsSecret(ref kube.Ref, path fieldpath.Path) bool {
	return kube.KindOf(ref) == kube.SecretKind && (path.Below("data") || path.Below("stringData") || path.Below("metadata", "annotations", lastApplied))
}

// Secrets holds the values of Secrets, and the words that are no secret even if a Secret holds them. The zero value is empty.
type Secrets struct {
	// values is true for those that the scenario gave, and false for those that a run made.
	values map[string]bool
	// public holds the names and keys of given objects: whoever may list those can read them.
	public map[string]bool
	// labels holds the values of their labels, and made the names and keys that came about in runs. Either may be a copy of a secret.
	labels, made map[string]bool
}

// Any reports whether there is a value to hide.
func (s Secrets) Any() bool { return len(s.values) > 0 }

// And returns the secrets of both.
func (s Secrets) And(other Secrets) Secrets {
	all := Secrets{values: map[string]bool{}, public: map[string]bool{}, labels: map[string]bool{}, made: map[string]bool{}}
	for _, from := range []Secrets{s, other} {
		for value, given := range from.values {
			all.values[value] = all.values[value] || given
		}
		maps.Copy(all.public, from.public)
		maps.Copy(all.labels, from.labels)
		maps.Copy(all.made, from.made)
	}
	return all
}

// WithWorld returns the secrets with those of a world's objects and input, and those that its set-up has since replaced or deleted.
func (s Secrets) WithWorld(world model.World) Secrets {
	all := s.And(Secrets{})
	if world.SetUp != nil {
		all = all.With(world.SetUp)
	}
	for _, o := range world.Given {
		all.note(o, true)
	}
	var input any
	if utiljson.Unmarshal(world.Input, &input) == nil {
		all.noteWithin(input, true)
	}
	return all
}

// With returns the secrets with those that a run's Secrets held or were sent with.
func (s Secrets) With(h *model.History) Secrets {
	all := s.WithWorld(model.World{Given: slices.Collect(maps.Values(h.Start.Objects)), Input: h.Start.Input})
	for _, step := range h.Steps {
		for _, change := range step.Changes {
			all.note(change.After, false)
		}
		if kube.KindOf(step.Object) != kube.SecretKind {
			continue
		}
		var sent any
		if body, err := kube.AsJSON(step.Body); err == nil && utiljson.Unmarshal(body, &sent) == nil {
			all.noteSent(sent)
		}
	}
	return all
}

func (s Secrets) note(o *kube.Object, given bool) {
	if o == nil {
		return
	}
	s.noteWithin(o.Object, given)
	names := s.made
	if given {
		names = s.public
		for _, value := range o.GetLabels() {
			s.labels[value] = true
		}
	}
	s.public[o.GetKind()], s.public[o.GetAPIVersion()], names[o.GetNamespace()], names[o.GetName()] = true, true, true, true
	fieldpath.Walk(o.Object, func(path fieldpath.Path, _ any) bool {
		names[path.Last().Name] = true
		return !path.Below("metadata", "managedFields")
	})
}

// isSecret reports whether the fields are those of a Secret. A typed one is usually encoded without its kind.
func isSecret(fields map[string]any) bool {
	if kind, _ := fields["kind"].(string); kind != "" {
		version, _ := fields["apiVersion"].(string)
		return kind == kube.SecretKind.Kind && kube.GroupOf(version) == ""
	}
	data, _ := fields["data"].(map[string]any)
	for _, entry := range data {
		if _, ok := fromBase64(entry); !ok {
			return false
		}
	}
	return fields["stringData"] != nil || len(data) > 0 && fields["metadata"] != nil
}

func fromBase64(value any) (string, bool) {
	text, isText := value.(string)
	decoded, err := base64.StdEncoding.DecodeString(text)
	return string(decoded), isText && err == nil
}

// noteWithin notes each Secret that the value is or holds.
func (s Secrets) noteWithin(value any, given bool) {
	switch node := value.(type) {
	case []any:
		for _, item := range node {
			s.noteWithin(item, given)
		}
	case map[string]any:
		if isSecret(node) {
			s.noteValues(node, given)
			return
		}
		for _, field := range node {
			s.noteWithin(field, given)
		}
	}
}

// noteSent notes the body of a call on a Secret, which the server may have refused.
func (s Secrets) noteSent(body any) {
	operations, _ := body.([]any)
	for _, operation := range operations {
		fields, _ := operation.(map[string]any)
		path, _ := fields["path"].(string)
		value := fields["value"]
		field, key, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
		if key != "" {
			value = map[string]any{key: value}
		}
		s.noteValues(map[string]any{field: value}, false)
	}
	if fields, ok := body.(map[string]any); ok {
		s.noteValues(fields, false)
	}
}

// rivalsWord matches the values that the rival makes up.
var rivalsWord = regexp.MustCompile(`^rival-\w+$`)

func (s Secrets) noteValues(content map[string]any, given bool) {
	for _, field := range []string{"data", "stringData"} {
		entries, _ := content[field].(map[string]any)
		for _, entry := range entries {
			plain, _ := entry.(string)
			if decoded, ok := fromBase64(plain); ok && field == "data" {
				plain = decoded
			}
			if len(plain) >= shortestSecret && !rivalsWord.MatchString(plain) {
				s.values[plain] = s.values[plain] || given
			}
		}
	}
}

var (
	// ordinary matches the values that are as likely to be a word of racer's own, a user's name or a port.
	ordinary   = regexp.MustCompile(`^([A-Za-z]{1,7}|\d{1,5})\s*$`)
	lowerWord  = regexp.MustCompile(`^[a-z]{1,14}$`)
	separators = "-./_:"
)

// unmistakable returns the secrets less the ordinary ones.
func (s Secrets) unmistakable() Secrets {
	s.values = maps.Clone(s.values)
	maps.DeleteFunc(s.values, func(value string, _ bool) bool { return ordinary.MatchString(value) })
	return s
}

// namesBeside returns the names in which a value is there by chance, and not since it was copied.
func (s Secrets) namesBeside(value string) []string {
	names := slices.Collect(maps.Keys(s.public))
	if lowerWord.MatchString(value) || ordinary.MatchString(value) {
		names = slices.AppendSeq(names, maps.Keys(s.labels))
	}
	// A subject often puts the name of what it makes into a Secret.
	if !s.values[value] || ordinary.MatchString(value) {
		names = slices.AppendSeq(names, maps.Keys(s.made))
	}
	return names
}

// isWordOf reports whether the text is one or more whole words of the name.
func isWordOf(text, name string) bool {
	before, after, found := strings.Cut(name, text)
	return found && (before == "" || strings.ContainsAny(before[len(before)-1:], separators)) && (after == "" || strings.ContainsAny(after[:1], separators))
}
