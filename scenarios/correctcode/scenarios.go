// Package correctcode holds code that looks racy and is not.
//
// Each subject overwrites, deletes or skips a guard, but ends as it would have
// if it and the rival had taken turns. A checker that asks only whether a write
// was lost, or whether a call had a precondition, raises a false alarm on these.
package correctcode

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/harness"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario { return slices.Concat(writers(), deleters()) }

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name}
}

func settings(color string) *corev1.ConfigMap {
	made := &corev1.ConfigMap{ObjectMeta: named("settings"), Data: map[string]string{"color": color}}
	made.Labels = map[string]string{"app": "demo"}
	return made
}
