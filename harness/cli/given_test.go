package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/input/scenariofile"
	"github.com/racer/racer/reports"
)

// The reader's own tests cover the encodings. These forms need the server's help: they have
// a namespace that nobody created, a custom resource before its CRD, and UIDs of another cluster.
func TestEveryFormOfGivenObjectsGivesTheSameResult(t *testing.T) {
	crd := string(must(os.ReadFile(samples + "crd.yaml")))
	clean := crd + `---
{apiVersion: v1, kind: Namespace, metadata: {name: team}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: big, namespace: team}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: team
  ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: big}]
`
	dump := `apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: web
      namespace: team
      uid: 11111111-1111-4111-8111-111111111111
      resourceVersion: "812"
      creationTimestamp: "2024-05-01T10:00:00Z"
      managedFields: [{manager: kubectl, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {}}]
      ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: big, uid: 22222222-2222-4222-8222-222222222222}]
  - apiVersion: example.com/v1
    kind: Widget
    metadata: {name: big, namespace: team, uid: 22222222-2222-4222-8222-222222222222, generation: 4}
    status: {phase: Ready}
---
# Source: demo/crds/widgets.yaml
` + crd

	explore := func(text string) *reports.Result {
		file := &scenariofile.File{Command: scenariofile.Words{"sh"}, Given: []scenariofile.Manifest{{Path: "-"}}}
		s := scenarioOf(must(file.Scenario(strings.NewReader(text))))
		// It deletes the child only if the child names its owner's UID.
		s.Subject = func(ctx context.Context, env *harness.Env) error {
			var list corev1.ConfigMapList
			if err := env.Client.List(ctx, &list, client.InNamespace("team")); err != nil || len(list.Items) == 0 {
				return err
			}
			widget := s.Given[slices.IndexFunc(s.Given, func(o client.Object) bool { return o.GetName() == "big" })].DeepCopyObject().(client.Object)
			if err := env.Client.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil {
				return client.IgnoreNotFound(err)
			}
			if owners := list.Items[0].OwnerReferences; len(owners) == 0 || owners[0].UID != widget.GetUID() {
				return nil
			}
			return client.IgnoreNotFound(env.Client.Delete(ctx, &list.Items[0]))
		}
		return must(harness.Explore(t.Context(), s))
	}
	want := explore(clean)
	if !slices.Contains(want.Kinds(), reports.DeletedReplacement) {
		t.Fatalf("from the clean file:\n%s", want)
	}
	for _, text := range []string{dump, "\ufeff" + strings.ReplaceAll(dump, "\n", "\r\n")} {
		if got := explore(text); !slices.Equal(got.Kinds(), want.Kinds()) || got.Coverage.Gaps != want.Coverage.Gaps {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
