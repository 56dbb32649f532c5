// Package indexpatch is the story of a controller that removes its finalizer
// with a JSON patch, by the index at which it saw it.
//
// If an earlier entry goes first, that index is someone else's finalizer. The
// fix is a test operation, which fails the patch unless the entry is still there.
//
// Source: https://github.com/prometheus-operator/prometheus-operator/pull/8323
package indexpatch

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

const mine = "monitoring.example/cleanup"

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	byIndex := scenario("by-index", "removes its finalizer by its index", func(path string) []byte {
		return fmt.Appendf(nil, `[{"op": "remove", "path": %q}]`, path)
	}, reports.Unfinished)
	byIndex.ExpectDeeper = []reports.Kind{reports.LostWrite, reports.WroteReplacement}
	return []harness.Scenario{
		byIndex,
		scenario("tested", "tests the entry before it removes it", func(path string) []byte {
			return fmt.Appendf(nil, `[{"op": "test", "path": %[1]q, "value": %[2]q}, {"op": "remove", "path": %[1]q}]`, path, mine)
		}),
	}
}

func scenario(name, description string, remove func(path string) []byte, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name:        "index-patch/" + name,
		Description: description,
		Given: []client.Object{&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: "rules", Finalizers: []string{"audit.example/log", mine, "backup.example/upload"},
		}}},
		Subject: func(ctx context.Context, env *harness.Env) error {
			configMaps := env.Clientset.CoreV1().ConfigMaps("default")
			rules, err := configMaps.Get(ctx, "rules", metav1.GetOptions{})
			if err != nil {
				return client.IgnoreNotFound(err)
			}
			if i := slices.Index(rules.Finalizers, mine); i >= 0 {
				_, err = configMaps.Patch(ctx, rules.Name, types.JSONPatchType, remove(fmt.Sprint("/metadata/finalizers/", i)), metav1.PatchOptions{})
			}
			return err
		},
		Expect: expect,
	}
}
