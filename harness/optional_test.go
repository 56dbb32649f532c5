package harness_test

import (
	"context"
	"crypto/tls"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/racer/racer/reports"
)

func TestAKindThatWasLackingIsFoundOnceItsCRDIsMade(t *testing.T) {
	scenario := controlling(controller.Options{}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
		_, err := c.RESTMapper().RESTMapping(schema.GroupKind{Group: "optional.example.com", Kind: "Gadget"}, "v1")
		if !meta.IsNoMatchError(err) {
			return markSeen(ctx, c, o)
		}
		crd := &unstructured.Unstructured{}
		if err := crd.UnmarshalJSON([]byte(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
			"metadata": {"name": "gadgets.optional.example.com"},
			"spec": {"group": "optional.example.com", "scope": "Cluster", "names": {"kind": "Gadget", "plural": "gadgets"},
				"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`)); err != nil {
			return err
		}
		if err := c.Create(ctx, crd); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		return err
	})
	scenario.OnlyMoves = movesOf(reports.MoveCrash)
	wantKinds(t, explore(t, scenario))
}

func TestACertWatcherLetsTimePass(t *testing.T) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	path := filepath.Join(t.TempDir(), "tls.pem")
	if err != nil || os.WriteFile(path, append(certificate, key...), 0o600) != nil {
		t.Fatal("no certificate:", err)
	}
	scenario := controlling(controller.Options{}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
		time.Sleep(time.Second)
		return markSeen(ctx, c, o)
	})
	register := scenario.Manager
	scenario.OnlyMoves, scenario.Manager = movesOf(reports.MoveCrash), func(mgr manager.Manager) error {
		watcher, err := certwatcher.New(path, path)
		if err != nil {
			return err
		}
		if err := mgr.Add(watcher); err != nil {
			return err
		}
		if served, _ := watcher.GetCertificate(&tls.ClientHelloInfo{}); served == nil {
			t.Error("it has no certificate")
		}
		return register(mgr)
	}
	wantKinds(t, explore(t, scenario))
}
