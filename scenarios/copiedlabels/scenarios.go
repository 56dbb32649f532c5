// Package copiedlabels is the story of a label that an operator copies to its children.
//
// An uninstaller deletes all that bears its label. Some operator has passed that
// label on to an object of its own, which goes too. The fix is to leave alone
// whatever has a controller.
package copiedlabels

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed uninstaller and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("by-label", "deletes all that bears its label", uninstaller{}, reports.BrokeContract),
		scenario("not-controlled", "deletes what bears its label and has no controller", uninstaller{sparesControlled: true}),
	}
}

var ours = map[string]string{"app": "shop"}

type uninstaller struct{ sparesControlled bool }

func scenario(name, description string, u uninstaller, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "copied-labels/" + name, Description: description, Expect: expect,
		Given:   []client.Object{&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop", Labels: ours}}},
		Subject: u.uninstall, ProtectStrangers: true, Own: []harness.Selector{{Name: "shop"}},
	}
}

func (u uninstaller) uninstall(ctx context.Context, env *harness.Env) error {
	var secrets corev1.SecretList
	if err := env.Client.List(ctx, &secrets, client.InNamespace("default"), client.MatchingLabels(ours)); err != nil {
		return err
	}
	for _, secret := range secrets.Items {
		if u.sparesControlled && metav1.GetControllerOf(&secret) != nil {
			continue
		}
		if err := database.DeleteAsRead(ctx, env.Client, &secret); err != nil {
			return err
		}
	}
	return nil
}
