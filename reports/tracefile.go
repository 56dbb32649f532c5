package reports

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// Trace returns the stored form of finding i.
func (r *Result) Trace(i int) *Trace {
	t := &Trace{Version: TraceVersion, Scenario: r.Name, Backend: r.Backend, Finding: r.Findings[i], Origin: r.Origin}
	if t.Finding.Case != nil {
		t.Case = *t.Finding.Case
	}
	return t
}

// ShowsIn reports whether the result has the trace's finding.
func (t *Trace) ShowsIn(r *Result) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool {
		return slices.Contains(f.allIDs(), t.Finding.ID) || t.Finding.LegacyID == "" && f.LegacyID == t.Finding.ID
	})
}

const traceSuffix = ".trace.json"

// FileName returns a name for the trace's file that is safe on every system.
// It is the same for the same finding of a scenario, and differs otherwise.
func (t *Trace) FileName() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s%s%s", len(t.Scenario), t.Scenario, t.Finding.ID, t.Origin))
	words := []string{slug(t.Scenario, 60), slug(string(t.Finding.Kind), 20), fmt.Sprintf("%x", sum[:5])}
	return joinWords(words, "-") + traceSuffix
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

func slug(text string, limit int) string {
	text = strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return strings.TrimRight(text[:min(len(text), limit)], "-")
}

// Save writes the trace to path, as [WriteFile] does. Only its owner can read
// the file if the case may hold a Secret's value, as one that was loaded from an old trace does.
func (t *Trace) Save(path string) error {
	stored := *t
	stored.Version = TraceVersion
	stored.Finding.Steps = orEmpty(t.Finding.Steps)
	stored.Case.Given = orEmpty(t.Case.Given)
	stored.Case.Schedule = orEmpty(t.Case.Schedule)
	mode := fs.FileMode(0o644)
	if t.Case.Private || len(t.Case.Secrets) == 0 && t.Case.holdsSecret() {
		mode = 0o600
	}
	return writeFile(path, mode, func(w io.Writer) error { return writeJSON(w, stored) })
}

// LoadTrace reads a file that [Trace.Save] wrote, and sets its finding's Case.
func LoadTrace(path string) (*Trace, error) {
	doc, err := readDocument(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	t, err := doc.trace()
	if err != nil {
		return nil, inFile(path, err)
	}
	return t, nil
}

func (d *document) trace() (*Trace, error) {
	t := &Trace{}
	if err := d.decode(traceFile, t); err != nil {
		return nil, err
	}
	if err := checkKind(t.Finding.Kind); err != nil {
		return nil, err
	}
	if t.Case.Given == nil && t.Case.Schedule == nil {
		return nil, errors.New(`the trace has no "case" to replay`)
	}
	for i, event := range t.Case.Schedule {
		if kind := event.Move.Kind; !slices.Contains(AllMoveKinds(), kind) {
			return nil, fmt.Errorf("move %d is of the unknown kind %q: it may come from a newer racer", i+1, shorten(string(kind), 80))
		}
	}
	for _, object := range slices.Concat(t.Case.CRDs, t.Case.Given) {
		if !bytes.HasPrefix(object, []byte("{")) {
			return nil, errors.New(`"crds" and "given" may only list objects`)
		}
	}
	// Without its moves a trace would replay as clean. Only damage that needs no move has an empty list.
	if t.Case.Schedule == nil || len(t.Case.Schedule) == 0 && slices.ContainsFunc(t.Finding.Steps, needsMove) {
		return nil, errors.New(`the trace has lost its "schedule", so a replay would test nothing`)
	}
	t.Finding.Case = &t.Case
	return t, nil
}

func needsMove(s Step) bool { return s.Actor == Rival || s.Fault != "" || s.Stale != nil }

func (c *Case) holdsSecret() bool {
	values := append(slices.Clone(c.Given), c.Input)
	for _, event := range c.Schedule {
		if event.Move.Target.Kind == "Secret" || event.Gap.Object.Kind == "Secret" {
			return true
		}
		values = append(values, event.Move.Value)
	}
	return slices.ContainsFunc(values, func(raw json.RawMessage) bool {
		var value any
		return len(raw) > 0 && (json.Unmarshal(raw, &value) != nil || mayBeSecret(value))
	})
}

var secretManifest = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret`)

// mayBeSecret errs towards yes: the price is only a private file.
func mayBeSecret(value any) bool {
	switch value := value.(type) {
	case string:
		return secretManifest.MatchString(value)
	case []any:
		return slices.ContainsFunc(value, mayBeSecret)
	case map[string]any:
		kind, _ := value["kind"].(string)
		// A typed Secret is usually encoded without its kind.
		untyped := kind == "" && (value["stringData"] != nil || value["data"] != nil && value["metadata"] != nil)
		if untyped || kind == "Secret" || kind == "SecretList" {
			return true
		}
		for _, field := range value {
			if mayBeSecret(field) {
				return true
			}
		}
	}
	return false
}
