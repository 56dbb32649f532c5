package fakes_test

import (
	"encoding/json"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestWritersOwnOnlyWhatTheirSubresourceWrites(t *testing.T) {
	c, ctx := start(t).Client(), t.Context()
	const manifest = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "default", "name": "web", "labels": {"a": "b"}},
		"spec": {"replicas": 1, "paused": true}, "status": {"replicas": 1}}`
	deployment, apply := parse(t, manifest), client.RawPatch(types.ApplyPatchType, []byte(manifest))
	check(t, c.Patch(ctx, deployment, apply, client.FieldOwner("main")))
	check(t, c.Status().Patch(ctx, deployment, apply, client.FieldOwner("status")))
	scale := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"replicas": 2}}`))
	check(t, c.SubResource("scale").Patch(ctx, deployment.DeepCopy(), scale, client.FieldOwner("scale")))
	check(t, c.Get(ctx, client.ObjectKeyFromObject(deployment), deployment))

	got := map[string]string{}
	for _, entry := range deployment.GetManagedFields() {
		fields, err := json.Marshal(entry.FieldsV1)
		check(t, err)
		got[entry.Manager] = string(fields)
	}
	want := map[string]string{
		"main":   `{"f:metadata":{"f:labels":{"f:a":{}}},"f:spec":{"f:paused":{}}}`,
		"status": `{"f:status":{"f:replicas":{}}}`,
		"scale":  `{"f:spec":{"f:replicas":{}}}`,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got the owners %v, want %v", got, want)
	}
}

func TestACRDHasFieldOwners(t *testing.T) {
	c, ctx, crd := start(t).Client(), t.Context(), widgetCRD(t)
	apply := func(manager string) error {
		manifest, err := json.Marshal(crd)
		check(t, err)
		return c.Patch(ctx, crd.DeepCopy(), client.RawPatch(types.ApplyPatchType, manifest), client.FieldOwner(manager))
	}
	check(t, apply("first"))
	crd.Labels = map[string]string{"a": "b"}
	check(t, apply("second"))
	crd.Spec.Versions[1].Deprecated = true
	expect(t, "a change to another's field", apierrors.IsConflict, apply("second"))
}

func TestOneClientBothCreatesAndAppliesAKind(t *testing.T) {
	c, ctx := start(t).Client(), t.Context()
	check(t, c.Create(ctx, configMap("x")))
	applied := corev1apply.ConfigMap("x", "default").WithData(map[string]string{"more": "data"})
	check(t, c.Apply(ctx, applied, client.FieldOwner("test")))
	// Before v0.24, controller-runtime does not copy the reply into applied.
	var stored corev1.ConfigMap
	check(t, c.Get(ctx, client.ObjectKeyFromObject(configMap("x")), &stored))
	if want := map[string]string{"key": "value", "more": "data"}; !maps.Equal(stored.Data, want) {
		t.Errorf("got %v, want %v", stored.Data, want)
	}
}
