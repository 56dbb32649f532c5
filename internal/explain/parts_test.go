package explain

import (
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/kube"
)

// The API server logs an entry without its key as a fault of its own, on the user's terminal.
func TestAListEntryKeepsItsKey(t *testing.T) {
	const head = `{"apiVersion":"a.example/v1","kind":"Widget","metadata":{"name":"web"},"status":{"conditions":`
	var whole any
	if err := utiljson.Unmarshal([]byte(head+`[{"reason":"Probed","type":"Ready"}]}}`), &whole); err != nil {
		t.Fatal(err)
	}
	dropParts(whole, func(smaller any) bool {
		hasEntry := len(kube.JSON(smaller)) > len(head+`[]}}`)
		if hasEntry {
			whole = smaller
		}
		return hasEntry
	})
	if got, want := string(kube.JSON(whole)), head+`[{"type":"Ready"}]}}`; got != want {
		t.Errorf("it shrank to %s, want %s", got, want)
	}
}
