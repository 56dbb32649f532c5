// Package finalizerlist is the story of a controller that adds its finalizer with a merge patch.
//
// A merge patch replaces a list whole, so it drops any finalizer that was added
// since the read. The fix is an optimistic lock.
//
// Source: https://github.com/tigera/operator/pull/4492
package finalizerlist

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{{
		Name:         "finalizer-list/unlocked",
		Description:  "adds its finalizer with a merge patch",
		Given:        []client.Object{account()},
		Subject:      addFinalizer(),
		Expect:       []reports.Kind{reports.LostWrite},
		ExpectDeeper: []reports.Kind{reports.WroteReplacement},
	}, {
		Name:        "finalizer-list/locked",
		Description: "the same patch with an optimistic lock",
		Given:       []client.Object{account()},
		Subject:     addFinalizer(client.MergeFromWithOptimisticLock{}),
	}}
}

func account() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "network-agent"}}
}

func addFinalizer(options ...client.MergeFromOption) func(context.Context, *harness.Env) error {
	return func(ctx context.Context, env *harness.Env) error {
		read := account()
		if err := env.Client.Get(ctx, client.ObjectKeyFromObject(read), read); err != nil {
			return client.IgnoreNotFound(err)
		}
		changed := read.DeepCopy()
		if read.DeletionTimestamp != nil || !controllerutil.AddFinalizer(changed, "network.example/cleanup") {
			return nil
		}
		return env.Client.Patch(ctx, changed, client.MergeFromWithOptions(read, options...))
	}
}
