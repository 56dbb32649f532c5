package conformance

import (
	"os"
	"regexp"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type stored = unstructured.Unstructured

// A sampleKind has spec.replicas and status.replicas, and one more field in its spec.
type sampleKind struct {
	custom           bool
	apiVersion, kind string
	spec             object
	extra            string
	extraValue       any
}

var sampleKinds = []sampleKind{
	{apiVersion: "apps/v1", kind: "Deployment", extra: "paused", extraValue: true, spec: object{
		"selector": object{"matchLabels": object{"app": "demo"}},
		"template": object{"metadata": object{"labels": object{"app": "demo"}}, "spec": samplePodSpec},
	}},
	{custom: true, apiVersion: "example.com/v1", kind: "Widget", extra: "color", extraValue: "red", spec: object{}},
}

var samplePodSpec = object{"containers": []any{object{"name": "main", "image": "web"}}}

// A writer works on objects of one kind on one server.
type writer struct {
	*testing.T
	client.WithWatch
	sampleKind
	config *rest.Config
}

// onEachServerAndKind runs each test on servers that hold nothing of the test before.
func onEachServerAndKind(t *testing.T, tests map[string]func(writer)) {
	servers := startPair(t)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			defer servers.reset()
			for side, server := range map[string]*server{"real": servers.real, "fake": servers.fake} {
				c, err := client.NewWithWatch(server.config, client.Options{})
				check(t, err)
				for _, kind := range sampleKinds {
					t.Run(side+"/"+kind.kind, func(t *testing.T) { test(writer{t, c, kind, server.config}) })
				}
			}
		})
	}
}

// safeWritesRows returns the cells of each row of the page's tables that have this header.
func safeWritesRows(t *testing.T, header string) (rows [][]string) {
	t.Helper()
	page, err := os.ReadFile("../../docs/safe-writes.md")
	check(t, err)
	for _, table := range regexp.MustCompile(regexp.QuoteMeta(header)+`.*\n.*\n((?:\|.*\n)+)`).FindAllStringSubmatch(string(page), -1) {
		for line := range strings.Lines(table[1]) {
			rows = append(rows, strings.Split(strings.Trim(line, "| \n"), " | "))
		}
	}
	if len(rows) == 0 {
		t.Fatalf("the page has no table %q", header)
	}
	return rows
}

// guardedWrites each send one field of the metadata, as it was seen, with a change.
var guardedWrites = map[string]func(w writer, seen *stored, guard string) error{
	"delete": func(w writer, seen *stored, guard string) error {
		if guard == "uid" {
			return w.Delete(w.Context(), seen, client.Preconditions{UID: new(seen.GetUID())})
		}
		return w.Delete(w.Context(), seen, client.Preconditions{ResourceVersion: new(seen.GetResourceVersion())})
	},
	"update": func(w writer, seen *stored, guard string) error {
		return w.Update(w.Context(), w.whole(seen, guard, "spec"))
	},
	"update of the status": func(w writer, seen *stored, guard string) error {
		return w.Status().Update(w.Context(), w.whole(seen, guard, "status"))
	},
	"merge patch": func(w writer, seen *stored, guard string) error {
		return w.Patch(w.Context(), seen, w.sparse(types.MergePatchType, seen, guard, "spec"))
	},
	"merge patch of the status": func(w writer, seen *stored, guard string) error {
		return w.Status().Patch(w.Context(), seen, w.sparse(types.MergePatchType, seen, guard, "status"))
	},
	"apply": func(w writer, seen *stored, guard string) error {
		return w.Patch(w.Context(), seen, w.sparse(types.ApplyPatchType, seen, guard, "spec"), client.FieldOwner("test"), client.ForceOwnership)
	},
	"apply of the status": func(w writer, seen *stored, guard string) error {
		return w.Status().Patch(w.Context(), seen, w.sparse(types.ApplyPatchType, seen, guard, "status"), client.FieldOwner("test"), client.ForceOwnership)
	},
	"JSON patch, with a `test`": func(w writer, seen *stored, guard string) error {
		return w.Patch(w.Context(), seen, w.tested(seen, guard, object{"op": "add", "path": "/spec/replicas", "value": 3}))
	},
	"JSON patch of the status, with a `test`": func(w writer, seen *stored, guard string) error {
		return w.Status().Patch(w.Context(), seen, w.tested(seen, guard, object{"op": "add", "path": "/status", "value": object{"replicas": 3}}))
	},
}

func TestSafeWritesSaysWhichGuardsHold(t *testing.T) {
	tests := map[string]func(writer){}
	for _, row := range safeWritesRows(t, "| Write | UID | resourceVersion |") {
		for i, guard := range []string{"uid", "resourceVersion"} {
			write, promise := guardedWrites[row[0]], row[i+1]
			if write == nil || promise != "yes" && promise != "**built-in kinds only**" {
				t.Fatalf("no test knows the row %q", row)
			}
			tests[row[0]+" by "+guard] = func(w writer) {
				w.ok(write(w, w.create("unchanged"), guard))

				seen := w.create("web")
				successor := w.recreate(seen)
				err := write(w, seen, guard)
				if promise != "yes" && w.custom {
					w.ok(err)
					w.wantReplicas("status", 3)
					return
				}
				wantReason := metav1.StatusReasonConflict
				if strings.HasPrefix(row[0], "JSON") || guard == "uid" && (strings.HasPrefix(row[0], "merge") || strings.HasPrefix(row[0], "apply")) {
					wantReason = metav1.StatusReasonInvalid
				}
				w.want(apierrors.ReasonForError(err) == wantReason, "want %s, got %v", wantReason, err)
				if now := w.get("web"); now.GetResourceVersion() != successor.GetResourceVersion() {
					w.Errorf("the successor has changed: %v", now)
				}
			}
		}
	}
	if len(tests) != 2*len(guardedWrites) {
		t.Errorf("the page lists %d of %d writes", len(tests)/2, len(guardedWrites))
	}
	onEachServerAndKind(t, tests)
}

// whole is the body of an update. That of a custom resource must have a version, so with a UID it has the latest.
func (w writer) whole(seen *stored, guard, part string) *stored {
	o := withReplicas(seen, part, 3)
	if guard == "uid" {
		o.SetResourceVersion(w.get(o.GetName()).GetResourceVersion())
	} else {
		o.SetUID("")
	}
	return o
}

func (w writer) sparse(kind types.PatchType, seen *stored, guard, part string) client.Patch {
	return w.patch(kind, object{
		"apiVersion": w.apiVersion, "kind": w.kind, part: object{"replicas": 3},
		"metadata": object{"name": seen.GetName(), guard: seen.Object["metadata"].(object)[guard]},
	})
}

func (w writer) tested(seen *stored, guard string, operation object) client.Patch {
	return w.patch(types.JSONPatchType, []object{{"op": "test", "path": "/metadata/" + guard, "value": seen.Object["metadata"].(object)[guard]}, operation})
}

func (w writer) patch(kind types.PatchType, body any) client.Patch {
	return client.RawPatch(kind, (&server{t: w.T}).encode(call{body: body}))
}

func (w writer) named(name string) *stored {
	return &stored{Object: object{
		"apiVersion": w.apiVersion, "kind": w.kind, "spec": w.spec,
		"metadata": object{"namespace": "default", "name": name, "labels": object{"app": "demo"}},
	}}
}

func (w writer) create(name string, finalizers ...string) *stored {
	w.Helper()
	o := w.named(name).DeepCopy()
	o.SetFinalizers(finalizers)
	w.ok(w.Create(w.Context(), o))
	return o
}

func (w writer) recreate(o *stored) *stored {
	w.Helper()
	w.ok(w.Delete(w.Context(), o.DeepCopy()))
	return w.create(o.GetName())
}

func (w writer) get(name string) *stored {
	w.Helper()
	o := w.named(name).DeepCopy()
	w.ok(w.Get(w.Context(), client.ObjectKeyFromObject(o), o))
	return o
}

// edit changes an object as someone else would.
func (w writer) edit(name string, change func(*stored)) {
	w.Helper()
	o := w.get(name)
	change(o)
	w.ok(w.Update(w.Context(), o))
}

func (w writer) ok(err error) {
	w.Helper()
	check(w.T, err)
}

func (w writer) refused(err error) {
	w.Helper()
	w.want(apierrors.IsConflict(err) || apierrors.IsInvalid(err), "want the write refused, got %v", err)
}

func (w writer) want(holds bool, format string, args ...any) {
	w.Helper()
	if !holds {
		w.Fatalf(format, args...)
	}
}

func (w writer) wantReplicas(part string, want int64) {
	w.Helper()
	got, _, _ := unstructured.NestedInt64(w.get("web").Object, part, "replicas")
	w.want(got == want, "%s.replicas is %d, want %d", part, got, want)
}

func withReplicas(o *stored, part string, n int64) *stored {
	o = o.DeepCopy()
	if o.Object[part] == nil {
		o.Object[part] = object{}
	}
	o.Object[part].(object)["replicas"] = n
	return o
}
