//go:build unix

package controlplane_test

import (
	"context"
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/controlplane"
)

func TestTheControllerManagerActsAsAsked(t *testing.T) {
	for user, options := range map[string]controlplane.ControllerManagerOptions{
		"system:kube-controller-manager":                              {},
		"system:serviceaccount:kube-system:generic-garbage-collector": {UseServiceAccountCredentials: true},
	} {
		t.Run(user, func(t *testing.T) {
			p := acquire(t)
			ctx := t.Context()
			maps := p.client.CoreV1().ConfigMaps("default")
			createPolicy(t, p, rule(admissionv1.Delete, "configmaps"), fmt.Sprintf("request.userInfo.username == %q", user))
			check(t, p.Settle(ctx))
			stop := must(p.StartControllerManager(ctx, options))(t)
			defer stop()

			garbage := configMap("garbage")
			garbage.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: "gone"}}
			must(maps.Create(ctx, garbage, metav1.CreateOptions{}))(t)
			await(t, "the garbage to go", func() bool {
				_, err := maps.Get(ctx, garbage.Name, metav1.GetOptions{})
				return apierrors.IsNotFound(err)
			})

			stop()
			if id, running := serverIDs(t)[controllerManagerBinary]; running {
				t.Errorf("process %d is still registered", id)
			}
		})
	}
}

func TestABrokenControllerManagerShowsItsLog(t *testing.T) {
	p := acquire(t)
	assets := t.TempDir()
	install(t, assets, controllerManagerBinary, "echo out of cheese >&2; exit 3")
	t.Setenv(assetsVariable, assets)
	_, err := p.StartControllerManager(t.Context(), controlplane.ControllerManagerOptions{})
	wantError(t, err, "exit status 3", "out of cheese")
}

func TestWorkEndsWhenTheControllerManagerDoes(t *testing.T) {
	p := acquire(t)
	assets := t.TempDir()
	install(t, assets, controllerManagerBinary, "echo out of cheese >&2; exit 3")
	t.Setenv(assetsVariable, assets)
	err := p.WithControllerManager(t.Context(), controlplane.ControllerManagerOptions{}, func(ctx context.Context) error {
		<-ctx.Done()
		return context.Cause(ctx)
	})
	wantError(t, err, "exit status 3", "out of cheese")
}
