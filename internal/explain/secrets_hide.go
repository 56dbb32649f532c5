package explain

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"fmt"
	"html"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

// hider hides the values of Secrets in text. The zero value hides nothing.
type hider struct{ forms *strings.Replacer }

// hider leaves alone a public word that merely holds a value, as "administrator" holds "admin".
func (s Secrets) hider() hider {
	if !s.Any() {
		return hider{}
	}
	shownAs, spared := map[string]string{hidden: hidden}, []string{}
	for plain := range s.values {
		names := s.namesBeside(plain)
		for _, form := range formsOf(plain) {
			if form == "" || slices.ContainsFunc(names, func(name string) bool { return isWordOf(form, name) }) {
				continue
			}
			shownAs[form] = hidden
			for _, name := range names {
				if strings.Contains(name, form) {
					words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(separators, r) })
					spared = append(spared, slices.DeleteFunc(words, func(word string) bool { return !strings.Contains(word, form) })...)
				}
			}
		}
	}
	for _, word := range spared {
		shownAs[word] = cmp.Or(shownAs[word], word)
	}
	return hider{longestFirst(shownAs)}
}

// longestFirst returns a replacer under which a text that holds another goes whole.
func longestFirst(replacements map[string]string) *strings.Replacer {
	var pairs []string
	for _, text := range slices.SortedFunc(maps.Keys(replacements), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, text, replacements[text])
	}
	return strings.NewReplacer(pairs...)
}

// deepestEncoding is how many layers of encoding are looked through.
const deepestEncoding = 3

// Replace returns the text with each value hidden.
func (h hider) Replace(text string) string { return h.replace(text, deepestEncoding) }

func (h hider) finds(text string) bool { return h.Replace(text) != text }

func (h hider) replace(text string, depth int) string {
	if h.forms == nil {
		return text
	}
	if text = h.forms.Replace(text); depth == 0 {
		return text
	}
	for _, encoding := range encodings {
		text = encoding.pattern.ReplaceAllStringFunc(text, func(encoded string) string {
			for _, decoded := range encoding.decode(encoded) {
				switch shown := h.replace(decoded, depth-1); {
				case shown == decoded:
				case encoding.readable:
					return shown
				default:
					return hidden
				}
			}
			return encoded
		})
	}
	return text
}

var (
	// credentials match the parts of a value that are secret by themselves: in a URL, and in a file of settings.
	credentials = regexp.MustCompile(`://[^:/\s]*:([^@/\s]{4,})@|(?i:password|passwd|token|secret|secret\w*key|api_?key|auth)["']?\s*[:=]\s*["']?([^\s"',;]{6,})`)
	loopback    = regexp.MustCompile(`127\.0\.0\.1:\d+`)
)

// formsOf returns the texts that give a value away: the whole; each line, which a log may print apart; what is
// left of a line once its UIDs, times and ports have been rewritten; and its digests, from which it could be guessed.
func formsOf(plain string) []string {
	forms := []string{plain, strings.TrimSpace(plain)}
	remains := strings.ReplaceAll(model.MaskTimes(model.UIDPattern.ReplaceAllString(loopback.ReplaceAllString(plain, "\n"), "\n")), "<time>", "\n")
	for line := range strings.Lines(plain + "\n" + remains) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			forms = append(forms, line)
		}
	}
	for _, match := range credentials.FindAllStringSubmatch(plain, -1) {
		if part := match[1] + match[2]; !ordinary.MatchString(part) {
			forms = append(forms, part)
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
	encoded := base64.StdEncoding.EncodeToString([]byte(plain))
	for _, data := range [][]byte{[]byte(plain), []byte(plain + "\n"), []byte(encoded)} {
		forms = append(forms, fmt.Sprintf("%s", md5.Sum(data)), fmt.Sprintf("%s", sha1.Sum(data)), fmt.Sprintf("%s", sha256.Sum256(data)), fmt.Sprintf("%s", sha512.Sum512(data)))
	}
	return append(forms,
		encoded, base32.StdEncoding.EncodeToString([]byte(plain)), url.QueryEscape(plain), url.PathEscape(plain), html.EscapeString(plain),
		strings.Trim(fmt.Sprintf("%d", []byte(plain)), "[]"), strings.ReplaceAll(plain, "'", "''"), strings.ReplaceAll(plain, "'", `'\''`),
	)
}

// Hide returns the texts with each value hidden.
func (s Secrets) Hide(texts ...string) []string {
	h, shown := s.hider(), make([]string, len(texts))
	for i, text := range texts {
		shown[i] = h.Replace(text)
	}
	return shown
}

// HideIn hides the values in all the text of a result, since one can get into a name, a path or a note.
// Ordinary words are left, which stories hide where they quote the subject.
func (s Secrets) HideIn(result *reports.Result) {
	if h := s.unmistakable().hider(); h.forms != nil {
		name := result.Name
		h.replaceIn(reflect.ValueOf(result))
		result.Name = name
	}
}

func (h hider) replaceIn(value reflect.Value) {
	switch kind := value.Kind(); {
	case value.Type() == reflect.TypeFor[reports.Case](), value.Type() == reflect.TypeFor[terms.Source]():
	case value.Type() == reflect.TypeFor[string]() && value.CanSet():
		value.SetString(h.Replace(value.String()))
	case kind == reflect.Pointer && !value.IsNil():
		h.replaceIn(value.Elem())
	case kind == reflect.Slice:
		for i := range value.Len() {
			h.replaceIn(value.Index(i))
		}
	case kind == reflect.Struct:
		for i := range value.NumField() {
			h.replaceIn(value.Field(i))
		}
	}
}
