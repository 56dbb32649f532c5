package explain

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// placeholder matches what a case holds in place of the nth of its secrets.
var placeholder = regexp.MustCompile(`\{secret (\d+)\}`)

// standIn is what the rival writes in place of a value that the subject made, and that no scenario can supply.
const standIn = "rival-secret"

// secretManifest matches text that holds a Secret, in YAML or JSON.
var secretManifest = regexp.MustCompile(`(?s)kind\W+Secret\W.*[dD]ata\W*:|[dD]ata\W*:.*kind\W+Secret(\W|$)`)

// field is a place in the scenario's world that gives a secret away.
type field struct {
	source reports.SecretSource
	// text is empty for a map that has a secret among its keys.
	text string
}

// withholder takes the secrets out of one case.
type withholder struct {
	all, unmistakable hider
	fields            []field
	// pieces are what a move can have copied from the world, the longest first, and pieceFrom says from where.
	pieces    []string
	pieceFrom map[string]reports.SecretSource
	sources   []reports.SecretSource
}

// Withhold replaces all that gives a secret away in a case by placeholders, which name fields of the world that
// the case was shrunk from. Shrinking only takes away, so a whole field can be put back however it encodes the secret.
func (s Secrets) Withhold(c *reports.Case, whole model.World) {
	s = s.WithWorld(whole)
	w := &withholder{all: s.hider(), unmistakable: s.unmistakable().hider(), pieceFrom: map[string]reports.SecretSource{}}
	for _, o := range whole.Given {
		w.survey(kube.RefOf(o), o.Object)
	}
	w.survey(kube.Ref{}, decodeJSON(whole.Input))
	w.pieces = slices.SortedFunc(maps.Keys(w.pieceFrom), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })

	for i, data := range c.Given {
		content, _ := decodeJSON(data).(map[string]any)
		c.Given[i] = w.inWorld(kube.RefOf(&kube.Object{Object: content}), data)
	}
	c.Input = w.inWorld(kube.Ref{}, c.Input)
	for i := range c.Schedule {
		gap, move := &c.Schedule[i].Gap, &c.Schedule[i].Move
		for _, text := range []*string{&gap.Object.Name, &gap.Selector, &move.Target.Name, &move.Path} {
			if w.unmistakable.finds(*text) {
				*text = w.inMove(*text)
			}
		}
		move.Value = w.rewrite(move.Value, w.valueOfMove)
	}
	c.Secrets = w.sources
}

func decodeJSON(data json.RawMessage) (value any) {
	if utiljson.Unmarshal(data, &value) != nil {
		return nil
	}
	return value
}

// rewrite leaves the JSON as it is unless a part of it gives a secret away.
func (w *withholder) rewrite(data json.RawMessage, replace func(path []string, value any) any) json.RawMessage {
	changed := false
	value := w.walk(decodeJSON(data), nil, false, func(path []string, value any) any {
		changed = true
		return replace(path, value)
	})
	if !changed {
		return data
	}
	return kube.JSON(value)
}

// walk returns a copy in which each part that gives a secret away is replaced. In a Secret's own fields, all do.
func (w *withholder) walk(value any, path []string, own bool, replace func(path []string, value any) any) any {
	switch node := value.(type) {
	case string:
		if plain, _ := fromBase64(node); own && node != "" && !rivalsWord.MatchString(plain) || w.all.finds(node) || secretManifest.MatchString(node) || placeholder.MatchString(node) {
			return replace(path, node)
		}
	case []any:
		copied := make([]any, len(node))
		for i, item := range node {
			copied[i] = w.walk(item, append(slices.Clip(path), strconv.Itoa(i)), own, replace)
		}
		return copied
	case map[string]any:
		keys := slices.Sorted(maps.Keys(node))
		if slices.ContainsFunc(keys, w.unmistakable.finds) {
			return replace(path, node)
		}
		copied, secret := make(map[string]any, len(node)), isSecret(node)
		for _, key := range keys {
			copied[key] = w.walk(node[key], append(slices.Clip(path), key), own || secret && (key == "data" || key == "stringData"), replace)
		}
		return copied
	}
	return value
}

func (w *withholder) survey(ref kube.Ref, content any) {
	w.walk(content, nil, false, func(path []string, value any) any {
		text, _ := value.(string)
		source := reports.SecretSource{Object: ref, Path: path}
		w.fields = append(w.fields, field{source, text})
		w.notePiece(text, source)
		if plain, ok := fromBase64(text); ok {
			source.Decoded = true
			w.notePiece(plain, source)
		}
		return value
	})
}

func (w *withholder) notePiece(text string, source reports.SecretSource) {
	if _, known := w.pieceFrom[text]; !known && w.all.finds(text) {
		w.pieceFrom[text] = source
	}
}

func (w *withholder) placeholderFor(source reports.SecretSource) string {
	i := slices.IndexFunc(w.sources, func(known reports.SecretSource) bool {
		return known.Object == source.Object && known.Decoded == source.Decoded && known.Escaped == source.Escaped && slices.Equal(known.Path, source.Path)
	})
	if i < 0 {
		i, w.sources = len(w.sources), append(w.sources, source)
	}
	return fmt.Sprintf("{secret %d}", i+1)
}

// inWorld withholds from a given object, or with no ref from the input.
func (w *withholder) inWorld(ref kube.Ref, data json.RawMessage) json.RawMessage {
	return w.rewrite(data, func(path []string, value any) any {
		text, _ := value.(string)
		source := reports.SecretSource{Object: ref, Path: path}
		alike := slices.DeleteFunc(slices.Clone(w.fields), func(f field) bool { return f.source.Object != ref || f.text != text })
		// Shrinking may have moved it up a list.
		if len(alike) > 0 && !slices.ContainsFunc(alike, func(f field) bool { return slices.Equal(f.source.Path, path) }) {
			source = alike[0].source
		}
		return w.placeholderFor(source)
	})
}

func (w *withholder) valueOfMove(path []string, value any) any {
	text, isText := value.(string)
	if !isText {
		return fieldpath.MapStrings(value, w.inMove)
	}
	if i := slices.IndexFunc(w.fields, func(f field) bool { return f.text == text }); i >= 0 {
		return w.placeholderFor(w.fields[i].source)
	}
	plain, encoded := fromBase64(text)
	inData := len(path) > 1 && (path[len(path)-2] == "data" || path[len(path)-2] == "binaryData")
	switch {
	case encoded && json.Valid([]byte(plain)) && strings.HasPrefix(plain, "{"):
		return base64.StdEncoding.EncodeToString([]byte("{}"))
	case encoded && (inData || w.unmistakable.finds(plain)):
		return base64.StdEncoding.EncodeToString([]byte(standIn))
	case !w.all.finds(text):
		return standIn
	}
	return w.inMove(text)
}

// inMove withholds from text that the rival has made of what it saw.
func (w *withholder) inMove(text string) string {
	for _, piece := range w.pieces {
		for _, form := range []string{piece, escaped(piece)} {
			if before, after, found := strings.Cut(text, form); found {
				source := w.pieceFrom[piece]
				source.Escaped = form != piece
				return w.inMove(before) + w.placeholderFor(source) + w.inMove(after)
			}
		}
	}
	return placeholder.ReplaceAllString(strings.ReplaceAll(w.unmistakable.Replace(text), hidden, standIn), standIn)
}

// escaped returns the text as it stands between the quotes of JSON.
func escaped(text string) string {
	quoted := fieldpath.Encode(text)
	return quoted[1 : len(quoted)-1]
}
