package correctcode

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
)

func writers() []harness.Scenario {
	return []harness.Scenario{{
		Name:        "correct-code/same-value",
		Description: "an unlocked patch that sets the same value, whatever it read",
		Given:       []client.Object{settings("blue")},
		Subject:     patchColor,
	}, {
		Name:        "correct-code/set-once",
		Description: "an unlocked patch that sets, once, a field that is the subject's alone",
		Given:       []client.Object{settings("blue")},
		Subject:     assignOnce,
		SubjectOnly: []harness.Selector{{Kind: "ConfigMap", Fields: []string{"data.shard"}}},
	}, {
		Name:        "correct-code/replace",
		Description: "a replace that overwrites, whether or not it saw the change",
		Given:       []client.Object{settings("blue")},
		Subject:     replace,
	}, {
		Name:        "correct-code/forced-apply",
		Description: "a forced apply of its own fields",
		Given:       []client.Object{settings("blue")},
		Subject:     forceApply,
	}, {
		Name:        "correct-code/recreate-child",
		Description: "creates a desired object again when it is missing",
		Subject:     ensure,
	}, {
		Name:        "correct-code/revert-drift",
		Description: "puts back the data that it wants",
		Given:       []client.Object{settings("blue")},
		Subject:     ensure,
	}, {
		Name:        "correct-code/shared-object",
		Description: "takes AlreadyExists as success, for an object that is meant to be shared",
		Subject:     joinSharedAccount,
	}, {
		Name:        "correct-code/another-attempt",
		Description: "appends to a list and fails on a 409 or 404, so entries may end in another order",
		Given:       []client.Object{&corev1.ServiceAccount{ObjectMeta: named("builder"), ImagePullSecrets: []corev1.LocalObjectReference{{Name: "base"}}}},
		Subject:     addPullSecret,
	}}
}

var settingsKey = client.ObjectKeyFromObject(settings(""))

func patchColor(ctx context.Context, env *harness.Env) error {
	return patchData(ctx, env.Client, func(data map[string]string) { data["color"] = "green" })
}

func assignOnce(ctx context.Context, env *harness.Env) error {
	return patchData(ctx, env.Client, func(data map[string]string) {
		if data["shard"] == "" {
			data["shard"] = "7"
		}
	})
}

func patchData(ctx context.Context, c client.Client, change func(map[string]string)) error {
	var read corev1.ConfigMap
	if err := c.Get(ctx, settingsKey, &read); err != nil {
		return client.IgnoreNotFound(err)
	}
	changed := read.DeepCopy()
	if changed.Data == nil {
		changed.Data = map[string]string{}
	}
	change(changed.Data)
	return c.Patch(ctx, changed, client.MergeFrom(&read))
}

func replace(ctx context.Context, env *harness.Env) error {
	if err := env.Client.Get(ctx, settingsKey, &corev1.ConfigMap{}); err != nil {
		return client.IgnoreNotFound(err)
	}
	return env.Client.Update(ctx, settings("green"))
}

func forceApply(ctx context.Context, env *harness.Env) error {
	desired := corev1ac.ConfigMap(settingsKey.Name, settingsKey.Namespace).WithData(map[string]string{"color": "green"})
	if err := env.Client.Get(ctx, settingsKey, &corev1.ConfigMap{}); client.IgnoreNotFound(err) != nil {
		return err
	}
	_, err := env.Clientset.CoreV1().ConfigMaps(settingsKey.Namespace).Apply(ctx, desired, metav1.ApplyOptions{FieldManager: "demo", Force: true})
	return err
}

func ensure(ctx context.Context, env *harness.Env) error {
	desired, current := settings("green"), &corev1.ConfigMap{}
	err := env.Client.Get(ctx, settingsKey, current)
	if apierrors.IsNotFound(err) {
		return env.Client.Create(ctx, desired)
	}
	if err != nil || maps.Equal(current.Data, desired.Data) {
		return err
	}
	current.Data = desired.Data
	return env.Client.Update(ctx, current)
}

func joinSharedAccount(ctx context.Context, env *harness.Env) error {
	if err := env.Client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: named("shared")}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	desired := corev1ac.ConfigMap(settingsKey.Name, settingsKey.Namespace).WithData(map[string]string{"account": "shared"})
	return env.Client.Apply(ctx, desired, client.FieldOwner("demo"), client.ForceOwnership)
}

func addPullSecret(ctx context.Context, env *harness.Env) error {
	account := &corev1.ServiceAccount{}
	if err := env.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "builder"}, account); err != nil {
		return client.IgnoreNotFound(err)
	}
	mine := corev1.LocalObjectReference{Name: "registry"}
	if slices.Contains(account.ImagePullSecrets, mine) {
		return nil
	}
	account.ImagePullSecrets = append(account.ImagePullSecrets, mine)
	return env.Client.Update(ctx, account)
}
