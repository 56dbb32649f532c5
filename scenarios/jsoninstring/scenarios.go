// Package jsoninstring is the story of a registry that is kept as JSON in one string.
//
// Each member reads the registry, adds itself and sends a merge patch. To the
// server the string is one value, so an entry that was added meanwhile is lost.
// The fix is an optimistic lock. A document with a single author needs none.
package jsoninstring

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the flawed member, the fixed one, and the sole author of a document.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("unlocked", "adds itself to the document that it read", rewrite(join), reports.LostWrite),
		scenario("locked", "adds itself under an optimistic lock", rewrite(join, client.MergeFromWithOptimisticLock{})),
		scenario("sole-author", "replaces the document, whatever it held", rewrite(replace)),
	}
}

const key = "members.json"

func scenario(name, description string, subject func(context.Context, *harness.Env) error, expect ...reports.Kind) harness.Scenario {
	given := registry()
	given.Data = map[string]string{key: `{"east": "10.0.0.1"}`}
	return harness.Scenario{
		Name: "json-in-string/" + name, Description: description, Expect: expect,
		Given: []client.Object{given}, Subject: subject,
		OnlyMoves: []reports.MoveKind{reports.MoveEdit},
	}
}

func registry() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "registry"}}
}

func rewrite(change func(members map[string]string), options ...client.MergeFromOption) func(context.Context, *harness.Env) error {
	return func(ctx context.Context, env *harness.Env) error {
		seen, members := registry(), map[string]string{}
		if err := env.Client.Get(ctx, client.ObjectKeyFromObject(seen), seen); err != nil {
			return err
		}
		if err := json.Unmarshal([]byte(seen.Data[key]), &members); err != nil {
			return err
		}
		change(members)
		document, err := json.Marshal(members)
		if err != nil {
			return err
		}
		changed := seen.DeepCopy()
		changed.Data[key] = string(document)
		return env.Client.Patch(ctx, changed, client.MergeFromWithOptions(seen, options...))
	}
}

func join(members map[string]string) { members["west"] = "10.0.0.2" }

func replace(members map[string]string) {
	clear(members)
	join(members)
}
