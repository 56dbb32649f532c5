package rival

import (
	"net/http"
	"slices"
	"strings"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// Releases returns the requests with which the rival lets go of the terminating objects that its finalizers hold.
func Releases(h *model.History) []kube.Request {
	var requests []kube.Request
	for _, ref := range h.Changed() {
		o := h.Current(ref)
		if !kube.Terminating(o) {
			continue
		}
		held := o.GetFinalizers()
		kept := slices.DeleteFunc(slices.Clone(held), func(finalizer string) bool { return strings.HasPrefix(finalizer, keyPrefix) })
		if len(kept) < len(held) {
			patch := map[string]map[string][]string{"metadata": {"finalizers": kept}}
			requests = append(requests, kube.Request{Method: http.MethodPatch, Ref: kube.RefOf(o), Body: kube.JSON(patch)})
		}
	}
	return requests
}
