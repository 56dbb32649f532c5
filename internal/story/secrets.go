package story

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
)

const hidden = "<secret>"

// shortestSecret is the shortest value that is also hidden outside its own
// field. Shorter ones would turn up by chance in every sentence.
const shortestSecret = 4

func holdsSecret(ref kube.Ref, path fieldpath.Path) bool {
	return kube.KindOf(ref) == kube.SecretKind && (path.Below("data") || path.Below("stringData") ||
		path.Below("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"))
}

// secretsIn returns a replacer for every value that a Secret held or was sent with, plain or encoded.
func secretsIn(h *history.History) *strings.Replacer {
	found := map[string]bool{}
	add := func(content map[string]any) {
		for _, field := range []string{"data", "stringData"} {
			entries, _ := content[field].(map[string]any)
			for _, entry := range entries {
				plain, _ := entry.(string)
				if decoded, err := base64.StdEncoding.DecodeString(plain); err == nil && field == "data" {
					plain = string(decoded)
				}
				if len(plain) >= shortestSecret && !strings.HasPrefix(plain, "rival-") {
					quoted := fieldpath.Encode(plain)
					for _, form := range []string{plain, strings.TrimSpace(plain), quoted[1 : len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(plain))} {
						found[form] = true
					}
				}
			}
		}
	}
	for ref, o := range h.Start.Objects {
		if kube.KindOf(ref) == kube.SecretKind {
			add(o.Object)
		}
	}
	for _, step := range h.Steps {
		if kube.KindOf(step.Object) != kube.SecretKind {
			continue
		}
		var sent map[string]any
		if body, err := kube.AsJSON(step.Body); err == nil && utiljson.Unmarshal(body, &sent) == nil {
			add(sent)
		}
		for _, change := range step.Changes {
			if change.After != nil {
				add(change.After.Object)
			}
		}
	}
	delete(found, "")
	var pairs []string
	// The longest first, so that a value which holds another goes whole.
	for _, value := range slices.SortedFunc(maps.Keys(found), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, value, hidden)
	}
	return strings.NewReplacer(pairs...)
}
