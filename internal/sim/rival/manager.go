package rival

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// sameManager is the variant of an edit that is applied under the subject's field manager, as another
// part of the same program would. The subject's next apply removes the field, with no conflict.
const sameManager = "as the subject's field manager"

// sameManagerMoves set the fields that the subject's apply leaves out. An apply that follows
// no read gets none: it removes the field just the same when the rival goes first.
func sameManagerMoves(s *site) []model.Move {
	var found []model.Move
	for _, step := range s.writes {
		if step.Verb != terms.Apply || step.Manager == "" || step.Index <= s.first {
			continue
		}
		for _, move := range editMoves(s) {
			move.Name, move.Variant = step.Manager, sameManager
			path, err := fieldpath.Parse(move.Path)
			known := slices.ContainsFunc(found, func(other model.Move) bool { return other.Key() == move.Key() })
			if err == nil && !known && s.leavesOut(step, path) {
				found = append(found, move)
			}
		}
	}
	return found
}

// leavesOut reports whether the apply could have set the field, and nobody has.
func (s *site) leavesOut(apply *model.Step, path fieldpath.Path) bool {
	_, present := path.Get(s.state.Object)
	inList := slices.ContainsFunc(path, func(segment fieldpath.Segment) bool { return segment.Type != fieldpath.Field })
	return !present && !inList && len(s.subjectValues(path)) == 0 && path.Below("status") == (apply.Subresource == "status")
}

// playSameManager applies the new field together with all that the manager has, so that nothing else goes.
func playSameManager(ctx context.Context, r *Rival, move model.Move) error {
	current := r.History.Current(move.Target)
	if current == nil {
		return errAbsent
	}
	path, err := fieldpath.Parse(move.Path)
	if err != nil {
		return err
	}
	subresource, err := r.subresourceOf(move.Target, path)
	if err != nil {
		return err
	}
	body := &kube.Object{Object: map[string]any{}}
	for _, entry := range current.GetManagedFields() {
		if entry.Manager == move.Name && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == subresource && entry.FieldsV1 != nil {
			body.Object, _ = managed(current.DeepCopy().Object, decodeValue(kube.JSON(entry.FieldsV1))).(map[string]any)
		}
	}
	body.SetGroupVersionKind(current.GroupVersionKind())
	body.SetName(current.GetName())
	body.SetNamespace(current.GetNamespace())
	if !path.Set(body.Object, decodeValue(move.Value)) {
		return errNoField
	}
	api := r.API
	api.Server = applying{api.Server, move.Name}
	return api.Call(ctx, kube.Request{
		Method: http.MethodPatch, Ref: kube.RefOf(current), Version: current.GroupVersionKind().Version, Subresource: subresource, Body: kube.JSON(body.Object),
	})
}

// managed returns the part of a value that a set of managed fields names. In the set,
// "f:" leads to a field, "k:" to the list entry with those keys and "v:" to that with the value.
func managed(value, set any) any {
	members, _ := set.(map[string]any)
	if len(members) == 0 {
		return value
	}
	switch node := value.(type) {
	case map[string]any:
		part := map[string]any{}
		for name, child := range node {
			if below, ok := members["f:"+name]; ok {
				part[name] = managed(child, below)
			}
		}
		return part
	case []any:
		part := []any{}
		for _, entry := range node {
			for member, below := range members {
				if keys, ok := keysOf(entry, member); ok {
					kept := managed(entry, below)
					for name, key := range keys {
						kept.(map[string]any)[name] = key
					}
					part = append(part, kept)
				}
			}
		}
		return part
	}
	return value
}

// keysOf reports whether the member of a set names the list entry, and by which keys.
func keysOf(entry any, member string) (map[string]any, bool) {
	form, text, _ := strings.Cut(member, ":")
	named := decodeValue([]byte(text))
	if form == "v" {
		return nil, fieldpath.Encode(named) == fieldpath.Encode(entry)
	}
	keys, _ := named.(map[string]any)
	fields, isMap := entry.(map[string]any)
	for name, key := range keys {
		if fieldpath.Encode(fields[name]) != fieldpath.Encode(key) {
			return nil, false
		}
	}
	return keys, form == "k" && isMap
}

// applying turns each patch into a forced apply under a field manager.
type applying struct {
	server  http.RoundTripper
	manager string
}

func (a applying) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Content-Type", string(types.ApplyPatchType))
	request.URL.RawQuery = url.Values{"fieldManager": {a.manager}, "force": {"true"}}.Encode()
	return a.server.RoundTrip(request)
}
