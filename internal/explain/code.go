package explain

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// codeFor returns controller-runtime code for the guard; seen is the object as the deciding read returned it.
// A command need not be written in Go, and gets none.
func codeFor(guard terms.Guard, step *model.Step) string {
	writer := "c"
	if step.Subresource == "status" {
		writer = "c.Status()"
	}
	version := guard == terms.GuardResourceVersion
	switch {
	case step.External:
		return ""
	case step.Subresource == "eviction" && version:
		return "eviction.DeleteOptions = &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &seen.UID, ResourceVersion: &seen.ResourceVersion}}"
	case step.Subresource == "eviction":
		return "eviction.DeleteOptions = &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &seen.UID}}"
	case step.Deletes() && version:
		return "c.Delete(ctx, seen, client.Preconditions{UID: new(seen.GetUID()), ResourceVersion: new(seen.GetResourceVersion())})"
	case step.Deletes():
		return "c.Delete(ctx, seen, client.Preconditions{UID: new(seen.GetUID())})"
	case gate.IsJSONPatch(&step.Call):
		test := map[terms.Guard]string{
			terms.GuardUID:             `"/metadata/uid", "value": seen.GetUID()`,
			terms.GuardPatchTest:       `path, "value": valueSeenAtPath`,
			terms.GuardResourceVersion: `"/metadata/resourceVersion", "value": seen.GetResourceVersion()`,
		}[guard]
		return `operations = append([]map[string]any{{"op": "test", "path": ` + test + `}}, operations...)`
	case step.Verb == terms.Patch && version:
		return writer + ".Patch(ctx, changed, client.MergeFromWithOptions(seen, client.MergeFromWithOptimisticLock{}))"
	case step.Verb == terms.Patch && hasVersion(step):
		// Its lock has to stay, and only a new read can have got it past that.
		return "if current.GetUID() != seen.GetUID() { // after each new read; keep the lock\n\treturn nil\n}"
	case step.Verb == terms.Patch:
		return "base := seen.DeepCopy()\nbase.SetUID(\"\") // so that the patch carries the UID\n" + writer + ".Patch(ctx, changed, client.MergeFrom(base))"
	case version:
		return "changed.SetUID(seen.GetUID())\nchanged.SetResourceVersion(seen.GetResourceVersion())"
	}
	return "changed.SetUID(seen.GetUID())"
}

func hasVersion(patch *model.Step) bool {
	var sent metav1.PartialObjectMetadata
	return json.Unmarshal(patch.Body, &sent) == nil && sent.ResourceVersion != ""
}
