package conformance

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// safeRules holds what each rule of docs/safe-writes.md needs a server to do, under the first scenario that breaks the rule.
var safeRules = map[string]func(writer){
	"remembered-object/by-name": func(w writer) {
		seen := w.create("web")
		w.recreate(seen)
		w.refused(w.Delete(w.Context(), seen, client.Preconditions{UID: new(seen.GetUID())}))
		w.ok(w.Delete(w.Context(), seen))
	},
	"owner-by-name/by-name": func(w writer) {
		owner := w.create("web")
		reference := w.createChild(owner).GetOwnerReferences()[0]
		w.recreate(owner)
		w.refused(w.Delete(w.Context(), w.named(reference.Name), client.Preconditions{UID: &reference.UID}))
		w.ok(w.Delete(w.Context(), w.named(reference.Name)))
	},
	"evicted-successor/by-name": func(w writer) {
		// Only a pod can be evicted.
		w.sampleKind = sampleKind{apiVersion: "v1", kind: "Pod", spec: samplePodSpec}
		seen := w.create("web")
		w.recreate(seen)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
		w.refused(w.SubResource("eviction").Create(w.Context(), pod, &policyv1.Eviction{DeleteOptions: metav1.NewPreconditionDeleteOptions(string(seen.GetUID()))}))
		w.ok(w.SubResource("eviction").Create(w.Context(), pod, &policyv1.Eviction{}))
	},
	"prune-recreated/uid": func(w writer) {
		seen := w.create("web")
		w.edit("web", func(o *stored) { o.SetLabels(nil) })
		w.refused(w.deleteAsSeen(seen))
		w.ok(w.Delete(w.Context(), seen, client.Preconditions{UID: new(seen.GetUID())}))
	},
	"prune-recreated/gives-up": func(w writer) {
		seen := w.create("web")
		w.edit("web", annotate)
		err := w.deleteAsSeen(seen)
		w.want(apierrors.IsConflict(err), "want a 409, got %v", err)
		w.ok(w.deleteAsSeen(&w.labelled(1)[0]))
	},
	"prune-recreated/fails-on-404": func(w writer) {
		seen := w.create("web")
		w.ok(w.deleteAsSeen(seen))
		err := w.deleteAsSeen(seen)
		w.want(apierrors.IsNotFound(err), "want a 404, got %v", err)
	},

	"apply-stale/fresh-version": func(w writer) {
		seen := w.create("web")
		w.edit("web", annotate)
		changed := withReplicas(seen, "spec", 3)
		w.refused(w.Update(w.Context(), changed))
		changed.SetResourceVersion(w.get("web").GetResourceVersion())
		w.ok(w.Update(w.Context(), changed))
		w.want(len(w.get("web").GetAnnotations()) == 0, "a later version kept the other's change")
	},
	"retry-old-body/resends": func(w writer) {
		seen := w.create("web")
		w.edit("web", annotate)
		err := w.Patch(w.Context(), withReplicas(seen, "spec", 3), locked(seen))
		w.want(apierrors.IsConflict(err), "want a 409, got %v", err)
		seen = w.get("web")
		w.ok(w.Patch(w.Context(), withReplicas(seen, "spec", 3), locked(seen)))
		w.wantReplicas("spec", 3)
		w.want(len(w.get("web").GetAnnotations()) == 1, "the other's change is lost")
	},
	"patch-disjoint/update": func(w writer) {
		w.create("web")
		w.edit("web", func(o *stored) { o.Object["spec"].(object)[w.extra] = w.extraValue })
		readWithout := func() (seen *stored, was bool) {
			seen = w.get("web")
			_, was = seen.Object["spec"].(object)[w.extra]
			unstructured.RemoveNestedField(seen.Object, "spec", w.extra)
			return seen, was
		}
		seen, _ := readWithout()
		w.ok(w.Patch(w.Context(), withReplicas(seen, "spec", 2), locked(seen)))
		seen, kept := readWithout()
		w.want(kept, "the patch erased spec.%s", w.extra)
		w.ok(w.Update(w.Context(), withReplicas(seen, "spec", 3)))
		_, kept = readWithout()
		w.want(!kept, "the update kept spec.%s", w.extra)
	},
	"finalizer-list/unlocked": func(w writer) {
		seen := w.create("web")
		w.edit("web", func(o *stored) { o.SetFinalizers([]string{theirFinalizer}) })
		changed := seen.DeepCopy()
		changed.SetFinalizers([]string{myFinalizer})
		w.refused(w.Patch(w.Context(), changed, locked(seen)))
		w.ok(w.Patch(w.Context(), changed, client.MergeFrom(seen)))
		w.wantFinalizers(myFinalizer)
	},
	"index-patch/by-index": func(w writer) {
		seen := w.create("web", myFinalizer)
		w.edit("web", func(o *stored) { o.SetFinalizers([]string{theirFinalizer, myFinalizer}) })
		test, remove := object{"op": "test", "path": "/metadata/finalizers/0", "value": myFinalizer}, object{"op": "remove", "path": "/metadata/finalizers/0"}
		w.refused(w.Patch(w.Context(), seen, w.patch(types.JSONPatchType, []object{test, remove})))
		w.ok(w.Patch(w.Context(), seen, w.patch(types.JSONPatchType, []object{remove})))
		w.wantFinalizers(myFinalizer)
	},
	"late-write/unlocked": func(w writer) {
		seen := w.create("web")
		late := withReplicas(seen, "spec", 2)
		w.ok(w.Patch(w.Context(), withReplicas(seen, "spec", 3), locked(seen)))
		w.refused(w.Patch(w.Context(), late, locked(seen)))
		w.ok(w.Patch(w.Context(), late, client.MergeFrom(seen)))
		w.wantReplicas("spec", 2)
	},
	"status-on-successor/by-name": func(w writer) {
		seen := w.create("web")
		w.recreate(seen)
		w.refused(w.Status().Patch(w.Context(), withReplicas(seen, "status", 3), locked(seen)))
		w.ok(w.Status().Patch(w.Context(), withReplicas(seen, "status", 3), client.MergeFrom(seen)))
		w.wantReplicas("status", 3)
	},
	"apply-revives/version": func(w writer) {
		seen := w.create("web")
		w.ok(w.deleteAsSeen(seen))
		withUID, withVersion := w.named("web"), w.named("web")
		withUID.SetUID(seen.GetUID())
		withVersion.SetResourceVersion(seen.GetResourceVersion())
		w.refused(w.Patch(w.Context(), seen, w.patch(types.ApplyPatchType, withUID), client.FieldOwner("test")))
		w.labelled(0)
		w.ok(w.Patch(w.Context(), seen, w.patch(types.ApplyPatchType, withVersion), client.FieldOwner("test")))
		w.labelled(1)
	},

	"taken-name/assumes":       readsTheOwnerOfATakenName,
	"adopt-then-delete/silent": readsTheOwnerOfATakenName,
	"adopt-then-delete/two-apps-unlocked": func(w writer) {
		seen := w.create("web")
		adoptedBy := func(app string) *stored {
			o := seen.DeepCopy()
			o.SetLabels(map[string]string{"app": app})
			return o
		}
		w.ok(w.Patch(w.Context(), adoptedBy("first"), locked(seen)))
		w.refused(w.Patch(w.Context(), adoptedBy("second"), locked(seen)))
		w.ok(w.Patch(w.Context(), adoptedBy("second"), client.MergeFrom(seen)))
	},
	"adopt-then-delete/orphan-keeps-label": func(w writer) {
		w.createChild(w.create("web"))
		w.edit("child", func(o *stored) { o.SetOwnerReferences(nil) })
		w.labelled(2)
		w.edit("child", func(o *stored) { o.SetLabels(nil) })
		w.labelled(1)
	},
	"own-write-unseen/generated-name": func(w writer) {
		for range 2 {
			o := w.named("").DeepCopy()
			o.SetGenerateName("web-")
			w.ok(w.Create(w.Context(), o))
		}
		w.labelled(2)
		w.create("web")
		w.wantTaken("web")
	},

	"newly-referenced/silent-user": func(w writer) {
		announced, silent := w.create("web"), w.create("other")
		w.edit("web", annotate)
		w.refused(w.deleteAsSeen(announced))
		w.createChild(silent)
		w.ok(w.deleteAsSeen(silent))
	},
	"stale-size/trust-cache": func(w writer) {
		cached := w.create("web")
		child := w.createChild(cached)
		w.edit("web", annotate)
		w.want(w.get("web").GetResourceVersion() != cached.GetResourceVersion(), "a live read does not show the change")
		w.ok(w.deleteAsSeen(child))
	},
	"remade-child/always": func(w writer) {
		owner := w.create("web")
		w.ok(w.Delete(w.Context(), owner.DeepCopy(), client.PropagationPolicy(metav1.DeletePropagationForeground)))
		w.want(w.get("web").GetDeletionTimestamp() != nil, "the owner does not show that it is being deleted")
		w.createChild(owner)
	},
	"untracked-target/tracks-found": func(w writer) {
		from := &client.ListOptions{Namespace: "default", Raw: &metav1.ListOptions{ResourceVersion: w.create("other").GetResourceVersion()}}
		watcher, err := w.Watch(w.Context(), w.emptyList(), from, client.MatchingFields{"metadata.name": "web"})
		w.ok(err)
		defer watcher.Stop()
		w.create("web")
		event := <-watcher.ResultChan()
		w.want(event.Type == "ADDED" && event.Object.(*stored).GetName() == "web", "got %v", event)
	},
	"lost-reply/confirmed-only": func(w writer) {
		config := rest.CopyConfig(w.config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return losingReplies{next} })
		c, err := client.New(config, client.Options{Mapper: w.RESTMapper()})
		w.ok(err)
		err = c.Create(w.Context(), w.named("web").DeepCopy())
		w.want(errors.Is(err, io.ErrUnexpectedEOF), "want the reply lost, got %v", err)
		w.labelled(1)
	},
}

// rulesOfCodeAlone ask nothing of a server. The catalog's tests run their scenarios on both.
var rulesOfCodeAlone = []string{"list-order/as-listed", "crash-between-writes/one-shot"}

func TestEachRuleOfSafeWritesHolds(t *testing.T) {
	tests := map[string]func(writer){}
	for _, row := range safeWritesRows(t, "| Rule | Broken | Kept |") {
		name, _, _ := strings.Cut(strings.TrimPrefix(row[1], "`"), "`")
		if rule := safeRules[name]; rule != nil {
			tests[name] = rule
		} else if !slices.Contains(rulesOfCodeAlone, name) {
			t.Errorf("no test runs the rule %q", row[0])
		}
	}
	if len(tests) != len(safeRules) {
		t.Errorf("the page has %d of the %d rules", len(tests), len(safeRules))
	}
	tests["a lock refuses a patch that changes nothing"] = func(w writer) {
		seen := w.create("web")
		w.edit("web", annotate)
		w.refused(w.Patch(w.Context(), seen.DeepCopy(), locked(seen)))
	}
	onEachServerAndKind(t, tests)
}

const myFinalizer, theirFinalizer = "example.com/mine", "example.com/theirs"

func readsTheOwnerOfATakenName(w writer) {
	owner := w.create("web")
	w.createChild(owner)
	w.wantTaken("child")
	w.want(metav1.IsControlledBy(w.get("child"), owner), "the child does not name its owner")
	w.want(!metav1.IsControlledBy(w.get("child"), w.recreate(owner)), "the child has passed to a namesake")
}

func annotate(o *stored) { o.SetAnnotations(map[string]string{"edited": "yes"}) }

func locked(seen *stored) client.Patch {
	return client.MergeFromWithOptions(seen, client.MergeFromWithOptimisticLock{})
}

func (w writer) deleteAsSeen(seen *stored) error {
	return w.Delete(w.Context(), seen.DeepCopy(), client.Preconditions{UID: new(seen.GetUID()), ResourceVersion: new(seen.GetResourceVersion())})
}

func (w writer) createChild(owner *stored) *stored {
	w.Helper()
	child := w.named("child").DeepCopy()
	w.ok(controllerutil.SetControllerReference(owner, child, w.Scheme()))
	w.ok(w.Create(w.Context(), child))
	return child
}

func (w writer) emptyList() *unstructured.UnstructuredList {
	return &unstructured.UnstructuredList{Object: object{"apiVersion": w.apiVersion, "kind": w.kind + "List"}}
}

// labelled lists by label, and fails unless it finds that many.
func (w writer) labelled(want int) []stored {
	w.Helper()
	list := w.emptyList()
	w.ok(w.List(w.Context(), list, client.MatchingLabels{"app": "demo"}))
	w.want(len(list.Items) == want, "%d objects have the label, want %d", len(list.Items), want)
	return list.Items
}

func (w writer) wantTaken(name string) {
	w.Helper()
	err := w.Create(w.Context(), w.named(name).DeepCopy())
	w.want(apierrors.IsAlreadyExists(err), "want AlreadyExists, got %v", err)
}

func (w writer) wantFinalizers(want ...string) {
	w.Helper()
	got := w.get("web").GetFinalizers()
	w.want(slices.Equal(got, want), "the finalizers are %q, want %q", got, want)
}

type losingReplies struct{ next http.RoundTripper }

func (l losingReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	return nil, errors.Join(io.ErrUnexpectedEOF, response.Body.Close())
}
