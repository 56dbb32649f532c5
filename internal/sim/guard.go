package sim

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// Guard has the gate add a condition to calls, to see whether that would have helped.
type Guard struct {
	Kind  terms.Guard
	Calls []GuardedCall
}

// GuardedCall is a call to guard, and the read whose object it is to insist on.
// The same call in later attempts insists on what those read last.
type GuardedCall struct {
	Damaging, Deciding model.Gap
	// Site is where the damaging call is made.
	Site string
	// thread is the line of work that made the damaging call.
	thread int
}

// apply reports whether it has added the guard to the call.
func (g *Guard) apply(h *model.History, q *gate.Request) bool {
	call := &q.Call
	i := slices.IndexFunc(g.Calls, func(c GuardedCall) bool {
		// A worker in a sandbox cannot see where the project's folder begins.
		return c.Damaging.Alike() == call.Alike() && path.Base(c.Site) == path.Base(call.Site())
	})
	if i < 0 {
		return false
	}
	guarded := &g.Calls[i]
	if call.Gap == guarded.Damaging {
		guarded.thread = q.Thread
	}
	seen := guarded.seen(h, q)
	if seen == nil {
		return false
	}
	body, err := kube.AsJSON(call.Body)
	if err != nil {
		return false
	}
	if gate.IsJSONPatch(call) {
		body = g.guardOperations(body, seen)
	} else {
		body = g.guardFields(body, call, seen)
	}
	if body == nil {
		return false
	}
	if call.Verb != terms.Patch && call.Verb != terms.Apply {
		call.ContentType = "application/json"
	}
	call.Body = body
	return true
}

// seen returns the object as the subject knew it when it decided. Within the
// guarded attempt that is the deciding read, however often it has read since.
func (c *GuardedCall) seen(h *model.History, q *gate.Request) *kube.Object {
	for _, shown := range []func(*model.Step, kube.Ref) *kube.Object{h.ShownWhole, h.ShownBy} {
		for _, step := range slices.Backward(h.Steps) {
			if step.Subject != q.Subject || q.Thread == c.thread && step.Gap != c.Deciding {
				continue
			}
			if o := shown(step, q.Object); o != nil {
				return o
			}
		}
	}
	return nil
}

func (g *Guard) guardFields(body []byte, call *model.Call, seen *kube.Object) []byte {
	content, parent := map[string]any{}, []string{"metadata"}
	if g.Kind == terms.GuardPatchTest || string(body) != "null" && utiljson.Unmarshal(body, &content) != nil {
		return nil
	}
	if call.Subresource == "eviction" {
		parent = []string{"deleteOptions", "preconditions"}
	} else if call.Deletes() {
		content["kind"], content["apiVersion"], parent = "DeleteOptions", "v1", []string{"preconditions"}
	}
	conditions := map[string]string{"uid": string(seen.GetUID())}
	if g.Kind == terms.GuardResourceVersion {
		conditions["resourceVersion"] = seen.GetResourceVersion()
	}
	for name, value := range conditions {
		if value == "" || unstructured.SetNestedField(content, value, append(parent, name)...) != nil {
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
	case terms.GuardResourceVersion:
		pointers = []string{"/metadata/resourceVersion"}
	case terms.GuardPatchTest:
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
