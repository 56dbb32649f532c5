package runner

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// Guard has the gate add a condition to a call, to see whether that would have helped.
type Guard struct {
	Kind reports.Guard
	// Damaging is the call to guard, and Deciding the read whose object it is to insist on.
	// The same call in later attempts insists on what those read last.
	Damaging, Deciding reports.Gap
	// Applied is set once the guard has been added.
	Applied bool

	attempt int
}

func (g *Guard) apply(h *history.History, call *history.Call) {
	alike := call.Gap
	alike.Occurrence = g.Damaging.Occurrence
	if alike != g.Damaging || call.Occurrence < g.Damaging.Occurrence {
		return
	}
	if call.Gap == g.Damaging {
		g.attempt = len(h.Attempts)
	}
	seen := g.seen(h, call.Object)
	if seen == nil {
		return
	}
	body, err := kube.AsJSON(call.Body)
	if err != nil {
		return
	}
	if gate.IsJSONPatch(call) {
		body = g.guardOperations(body, seen)
	} else if body = g.guardFields(body, call, seen); body != nil && call.Verb != reports.Patch && call.Verb != reports.Apply {
		call.ContentType = "application/json"
	}
	if body != nil {
		call.Body, g.Applied = body, true
	}
}

// seen returns the object as the subject knew it when it decided. Within the
// guarded attempt that is the deciding read, however often it has read since.
func (g *Guard) seen(h *history.History, ref kube.Ref) *kube.Object {
	for _, step := range slices.Backward(h.Steps) {
		if len(h.Attempts) == g.attempt && step.Gap != g.Deciding {
			continue
		}
		if o := h.ShownBy(step, ref); o != nil {
			return o
		}
	}
	return nil
}

func (g *Guard) guardFields(body []byte, call *history.Call, seen *kube.Object) []byte {
	content, parent := map[string]any{}, "metadata"
	if g.Kind == reports.GuardPatchTest || call.Subresource == "eviction" || string(body) != "null" && utiljson.Unmarshal(body, &content) != nil {
		return nil
	}
	if call.Deletes() {
		content["kind"], content["apiVersion"], parent = "DeleteOptions", "v1", "preconditions"
	}
	conditions := map[string]string{"uid": string(seen.GetUID())}
	if g.Kind == reports.GuardResourceVersion {
		conditions["resourceVersion"] = seen.GetResourceVersion()
	}
	for name, value := range conditions {
		if value == "" || unstructured.SetNestedField(content, value, parent, name) != nil {
			return nil
		}
	}
	return kube.JSON(content)
}

type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	From  string          `json:"from,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}

func (g *Guard) guardOperations(body []byte, seen *kube.Object) []byte {
	var operations, tests []operation
	if json.Unmarshal(body, &operations) != nil {
		return nil
	}
	pointers := []string{"/metadata/uid"}
	switch g.Kind {
	case reports.GuardResourceVersion:
		pointers = []string{"/metadata/resourceVersion"}
	case reports.GuardPatchTest:
		pointers = nil
		for _, op := range operations {
			pointers = append(pointers, op.Path)
		}
	}
	for _, pointer := range pointers {
		if value, ok := resolve(seen.Object, pointer); ok {
			tests = append(tests, operation{Op: "test", Path: pointer, Value: json.RawMessage(fieldpath.Encode(value))})
		}
	}
	if len(tests) == 0 {
		return nil
	}
	return kube.JSON(append(tests, operations...))
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

func resolve(value any, pointer string) (any, bool) {
	for _, token := range strings.Split(pointer, "/")[1:] {
		switch node := value.(type) {
		case map[string]any:
			value = node[unescapePointer.Replace(token)]
		case []any:
			i, err := strconv.Atoi(token)
			if err != nil || i < 0 || i >= len(node) {
				return nil, false
			}
			value = node[i]
		default:
			return nil, false
		}
	}
	return value, value != nil
}
