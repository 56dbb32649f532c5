package gate

import (
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/racer/racer/internal/kinds"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// readStale answers a read from an earlier state of this run's own history, so
// it works on either backend and never shows what was not once true.
func (r *Run) readStale(in *Request, view *model.View) (kube.Reply, error) {
	h := r.history
	if in.Verb == terms.Get {
		o := h.Before(view.Before, in.Object)
		if o == nil {
			return kube.ErrorReply(apierrors.NewNotFound(in.resource.GroupResource(), in.target.Name)), nil
		}
		return kube.JSONReply(http.StatusOK, in.asAsked(o)), nil
	}
	request := in.outgoing(r.ctx)
	query := request.URL.Query()
	query.Del("limit")
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Accept", "application/json")
	reply, err := kube.Exchange(r.gate.cluster, request)
	if err != nil || !reply.OK() {
		return reply, err
	}
	var live unstructured.UnstructuredList
	if err := live.UnmarshalJSON(reply.Body); err != nil {
		return reply, err
	}
	served := map[kube.Ref]*kube.Object{}
	for i := range live.Items {
		served[kube.RefOf(&live.Items[i])] = &live.Items[i]
	}
	for _, ref := range h.Changed() {
		if !kube.Covers(in.Object, ref) {
			continue
		}
		delete(served, h.Names.Real(ref))
		if o := h.Before(view.Before, ref); o != nil && selects(query, in.converted(o)) {
			served[kube.RefOf(o)] = o
		}
	}
	items := []any{}
	for _, ref := range kube.SortedRefs(served) {
		items = append(items, in.asAsked(served[ref]))
	}
	live.SetResourceVersion(r.revisionAt(view.Before))
	list := live.Object
	list["items"] = items
	if in.wantsMetadata() {
		list["apiVersion"], list["kind"] = "meta.k8s.io/v1", "PartialObjectMetadataList"
	}
	return kube.JSONReply(http.StatusOK, list), nil
}

func (in *Request) wantsMetadata() bool {
	return strings.Contains(in.request.Header.Get("Accept"), "as=PartialObjectMetadata")
}

func (in *Request) asAsked(o *kube.Object) map[string]any {
	o = in.converted(o)
	if in.wantsMetadata() {
		return map[string]any{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": o.Object["metadata"]}
	}
	content := maps.Clone(o.Object)
	content["apiVersion"] = in.resource.GroupVersion().String()
	return content
}

// selects applies selectors that the server has just accepted.
func selects(query url.Values, o *kube.Object) bool {
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	if labelErr != nil || fieldErr != nil {
		return false
	}
	values := fields.Set{}
	for _, requirement := range byField.Requirements() {
		values[requirement.Field] = kinds.FieldValue(o.GroupVersionKind().GroupKind(), o, requirement.Field)
	}
	return byLabel.Matches(labels.Set(o.GetLabels())) && byField.Matches(values)
}

// revisionAt returns a resourceVersion that the cluster was at just before the step with that index.
func (r *Run) revisionAt(index int) string {
	newest := uint64(1)
	for _, o := range r.history.Start.Objects {
		newest = max(newest, revisionOf(o))
	}
	for _, step := range r.history.Steps[:index] {
		for _, change := range step.Changes {
			newest = max(newest, revisionOf(change.After))
		}
	}
	return strconv.FormatUint(newest, 10)
}

// revisionOf is 0 for no object. Versions are numbers on both backends.
func revisionOf(o *kube.Object) uint64 {
	revision, _ := strconv.ParseUint(versionOf(o), 10, 64)
	return revision
}
