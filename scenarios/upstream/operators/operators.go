// Package operators runs other projects' whole controllers, each in a real manager.
//
// Each file holds one project: what its main does, a small world, and the changes that are raced.
package operators

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// All returns every scenario. It asks the go command where the projects' CRDs are, so it works only within this module.
func All() ([]harness.Scenario, error) {
	ray, rayErr := moduleDir("github.com/ray-project/kuberay/ray-operator")
	queue, queueErr := moduleDir("sigs.k8s.io/kueue")
	if err := errors.Join(rayErr, queueErr); err != nil {
		return nil, err
	}
	return slices.Concat(
		kubeRay(filepath.Join(ray, "config", "crd", "bases")),
		kueue(filepath.Join(queue, "config", "components", "crd", "bases")),
	), nil
}

func moduleDir(module string) (string, error) {
	list := exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}", module)
	list.Stderr = os.Stderr
	dir, err := list.Output()
	if err != nil {
		return "", fmt.Errorf("finding the source of %s (run this in scenarios/upstream): %w", module, err)
	}
	return strings.TrimSpace(string(dir)), nil
}

// change is what a user does once the controllers have settled.
type change = func(context.Context, *harness.Env) error

// story completes a project's scenario. With no change, the first reconciles of the given objects are raced.
func story(name, description string, s harness.Scenario, do change, expect ...reports.Kind) harness.Scenario {
	s.Name, s.Description, s.Change, s.Expect = name, description, do, expect
	s.Faults, s.GarbageCollector, s.Workloads = true, true, true
	return s
}

func patch(object client.Object, operations string) change {
	return func(ctx context.Context, env *harness.Env) error {
		return env.Client.Patch(ctx, object.DeepCopyObject().(client.Object), client.RawPatch(types.JSONPatchType, []byte(operations)))
	}
}

func schemeWith(add func(*runtime.Scheme) error) *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(errors.Join(scheme.AddToScheme(s), add(s)))
	return s
}

func inDefault(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

func podOf(image string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: image}}}}
}
