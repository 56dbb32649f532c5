package model

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
)

// UIDPattern matches the UIDs that API servers assign.
var UIDPattern = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}`)

// UIDLength is the length of a match of UIDPattern.
const UIDLength = 36

var timePattern = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?( ?(Z|[+-]\d\d:?\d\d))?( [A-Z]{3,4})?( m=[+-][\d.]+)?`)

const maskedTime = "<time>"

// FarFuture and FarPast are where the rival moves a timestamp. They are fixed, so a stored
// move means the same on any day, and are never masked, so the verdict tells them from the present.
var (
	FarFuture = time.Date(2099, time.June, 15, 0, 0, 0, 0, time.UTC)
	FarPast   = time.Date(2001, time.June, 15, 0, 0, 0, 0, time.UTC)
)

// isFar reports whether a timestamp lies within days of one of those.
func isFar(timestamp string) bool {
	day, err := time.Parse(time.DateOnly, timestamp[:len(time.DateOnly)])
	return err == nil && min(day.Sub(FarFuture).Abs(), day.Sub(FarPast).Abs()) < 7*24*time.Hour
}

// IsTime reports whether a value is or holds a timestamp.
func IsTime(value any) bool {
	switch v := value.(type) {
	case string:
		return MaskTimes(v) != v || timePattern.MatchString(v)
	case int64:
		return isRecentEpoch(v)
	}
	return false
}

// isPresent allows for the days that can pass in a run in virtual time.
func isPresent(t time.Time) bool {
	const day = 24 * time.Hour
	ahead := time.Until(t)
	return ahead > -day && ahead < 30*day
}

// isRecentEpoch recognises the present as Unix seconds, milliseconds, microseconds or nanoseconds.
func isRecentEpoch(n int64) bool {
	for ; n > 1e9; n /= 1000 {
		if n < 1<<33 && isPresent(time.Unix(n, 0)) {
			return true
		}
	}
	return false
}

// clockPattern matches what may be a Unix time, or a date with the time of day, in a name.
var clockPattern = regexp.MustCompile(`20\d\d-?\d\d-?\d\d([-.tT]?\d\d){1,3}\d*[zZ]?|\d{10,19}`)

// MaskClock replaces the present moment in a name or a value that was made from the clock.
func MaskClock(text string) string {
	if countDigits(text) < 10 {
		return text
	}
	return clockPattern.ReplaceAllStringFunc(text, func(digits string) string {
		n, _ := strconv.ParseInt(digits, 10, 64)
		compact := strings.ReplaceAll(digits, "-", "")
		day, err := time.Parse("20060102", compact[:8])
		if isRecentEpoch(n) || err == nil && (isPresent(day) || isPresent(day.AddDate(0, 0, 1))) {
			return maskedTime
		}
		return digits
	})
}

func countDigits(text string) (n int) {
	for i := range len(text) {
		if text[i] >= '0' && text[i] <= '9' {
			n++
		}
	}
	return n
}

// MaskTimes replaces the timestamps in a text.
func MaskTimes(text string) string {
	if len(text) < 10 {
		return text
	}
	if strings.Count(text, ":") >= 2 {
		text = timePattern.ReplaceAllStringFunc(text, func(timestamp string) string {
			if isFar(timestamp) {
				return timestamp
			}
			return maskedTime
		})
	}
	return MaskClock(text)
}

// ReplaceUIDs rewrites each UID within a text.
func ReplaceUIDs(text string, name func(types.UID) string) string {
	if len(text) < UIDLength || strings.Count(text, "-") < 4 {
		return text
	}
	return UIDPattern.ReplaceAllStringFunc(text, func(uid string) string { return name(types.UID(uid)) })
}

// StableText rewrites what differs between runs by chance: UIDs, generated names, pods' addresses and times.
func (h *History) StableText(text string) string {
	if len(h.addresses) > 0 && strings.Count(text, ".") >= 3 {
		text = addressPattern.ReplaceAllStringFunc(text, func(address string) string {
			if pod, known := h.addresses[address]; known {
				family, _ := Family(pod)
				return "<address of " + family.String() + ">"
			}
			return address
		})
	}
	return MaskTimes(h.Names.Replace(ReplaceUIDs(text, h.stableUID), true))
}

var addressPattern = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+`)

func (h *History) noteAddress(change Change) {
	if change.After == nil {
		return
	}
	if address, _, _ := unstructured.NestedString(change.After.Object, "status", "podIP"); address != "" {
		if h.addresses == nil {
			h.addresses = map[string]kube.Ref{}
		}
		h.addresses[address] = change.Ref
	}
}

func (h *History) stableUID(uid types.UID) string {
	life := h.LifeOf(uid)
	if life == nil {
		return string(uid)
	}
	family, _ := Family(life.Ref)
	return "<uid of " + life.Origin.String() + " " + family.String() + ">"
}

// unjudgedMetadata is bookkeeping, or is part of the object's identity.
var unjudgedMetadata = []string{
	"name", "namespace", "generateName", "uid", "resourceVersion", "generation",
	"creationTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink",
}

// Content returns the leaves of an object that runs are compared by, with its strings passed through text.
func Content(o *kube.Object, text func(string) string) fieldpath.Leaves {
	if o == nil {
		return nil
	}
	content := make(map[string]any, len(o.Object))
	for name, value := range o.Object {
		content[name] = value
	}
	delete(content, "apiVersion")
	delete(content, "kind")
	if o.GroupVersionKind().GroupKind() == kube.CRDKind {
		// A real server writes this by itself, some time later.
		delete(content, "status")
	}
	metadata := map[string]any{}
	if stored, ok := o.Object["metadata"].(map[string]any); ok {
		for name, value := range stored {
			metadata[name] = value
		}
	}
	for _, name := range unjudgedMetadata {
		delete(metadata, name)
	}
	content["metadata"] = metadata
	content = fieldpath.MapStrings(content, text).(map[string]any)
	maskCounters(content, o.GetGeneration())
	return fieldpath.Flatten(content)
}

// PlainlyAlike reports whether two objects have the same content before anything is masked, which is quick to tell.
// Those that do not may still be alike.
func PlainlyAlike(a, b *kube.Object) bool {
	plain := func(o *kube.Object) *kube.Object {
		content := maps.Clone(o.Object)
		metadata, _ := content["metadata"].(map[string]any)
		metadata = maps.Clone(metadata)
		for _, name := range unjudgedMetadata {
			delete(metadata, name)
		}
		content["metadata"] = metadata
		return &kube.Object{Object: content}
	}
	// Whether a status is current is judged by the generation.
	_, hasStatus := a.Object["status"]
	return (!hasStatus || a.GetGeneration() == b.GetGeneration()) && kube.Same(plain(a), plain(b))
}

// maskCounters rewrites numbers that depend on the clock or on how many writes there were.
func maskCounters(value any, generation int64) {
	switch node := value.(type) {
	case []any:
		for _, child := range node {
			maskCounters(child, generation)
		}
	case map[string]any:
		for name, child := range node {
			switch n, isNumber := child.(int64); {
			case !isNumber:
				maskCounters(child, generation)
			case name == "observedGeneration" && n == generation:
				node[name] = "<current>"
			case name == "observedGeneration":
				node[name] = "<behind>"
			case isRecentEpoch(n):
				node[name] = maskedTime
			}
		}
	}
}

// Timeless rewrites a text that is to be stored and sent again: its UIDs,
// generated names and times become valid values that are the same in every run.
func Timeless(h *History, text string) string {
	text = ReplaceUIDs(text, func(uid types.UID) string {
		if h.LifeOf(uid) == nil {
			return string(uid)
		}
		return string(kube.StandInUID(h.stableUID(uid)))
	})
	for _, ref := range h.Names.longestFirst {
		text = strings.ReplaceAll(text, ref.Name, strings.Replace(h.Names.stable[ref].Name, "*", "x", 1))
	}
	if _, err := time.Parse(time.RFC3339, text); err == nil && !isFar(text) {
		// MicroTime fields insist on their fraction.
		if strings.Contains(text, ".") {
			return "2000-01-01T00:00:00.000000Z"
		}
		return "2000-01-01T00:00:00Z"
	}
	return text
}
