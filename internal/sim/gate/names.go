package gate

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/racer/racer/internal/kube"
)

// suffixLetters are those of the server's generated names, in order.
const suffixLetters = "2456789bcdfghjklmnpqrstvwxz"

// named returns the create with the name that the server would have drawn at
// random. The gate's names ascend, so that lists have one order in every run.
func (r *Run) named(in *Request) *Request {
	var content map[string]any
	body, err := kube.AsJSON(in.Body)
	if err != nil || utiljson.Unmarshal(body, &content) != nil {
		return in
	}
	prefix, ref := in.generateName[:min(len(in.generateName), names.MaxGeneratedNameLength)], in.target
	for ref.Name == "" || r.history.Start.Objects[ref] != nil {
		suffix := []byte("b2222")
		if r.OtherNames {
			suffix[0] = 'c'
		}
		for i, n := len(suffix)-1, r.generated[prefix]; n > 0; i, n = i-1, n/len(suffixLetters) {
			suffix[i] = suffixLetters[n%len(suffixLetters)]
		}
		r.generated[prefix]++
		ref.Name = prefix + string(suffix)
	}
	if unstructured.SetNestedField(content, ref.Name, "metadata", "name") != nil {
		return in
	}
	named := &Request{Call: in.Call, request: in.request, as: in.as}
	named.Body, named.ContentType = kube.JSON(content), "application/json"
	return named
}
