// Package keepmark is the story of an object that is marked to be kept just before it goes.
//
// An uninstaller spares what bears helm's keep mark, and deletes the rest by UID.
// A mark that is set after it has looked does not change the UID. The fix is to
// send the resourceVersion too. A tool that promises to heed no mark needs neither.
package keepmark

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the flawed uninstaller, the fixed one, and one that heeds no mark.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("by-uid", "looks for the keep mark, then deletes by UID", uninstaller{heedsMark: true}, reports.DeletedUnowned),
		scenario("by-version", "looks for the keep mark, then deletes the version that it saw", uninstaller{heedsMark: true, sendsVersion: true}),
		scenario("heedless", "deletes by UID, mark or no mark", uninstaller{}),
	}
}

type uninstaller struct{ heedsMark, sendsVersion bool }

func scenario(name, description string, u uninstaller, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "keep-mark/" + name, Description: description, Expect: expect,
		Given: []client.Object{credentials()}, Subject: u.uninstall,
	}
}

func credentials() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "credentials"}}
}

func (u uninstaller) uninstall(ctx context.Context, env *harness.Env) error {
	secret := credentials()
	if err := env.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret); err != nil {
		return client.IgnoreNotFound(err)
	}
	if u.heedsMark && secret.Annotations["helm.sh/resource-policy"] == "keep" {
		return nil
	}
	conditions := client.Preconditions{UID: &secret.UID}
	if u.sendsVersion {
		conditions.ResourceVersion = &secret.ResourceVersion
	}
	return client.IgnoreNotFound(env.Client.Delete(ctx, secret, conditions))
}
