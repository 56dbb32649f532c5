//go:build unix

// Package controlplane_test starts, restores and ends real servers.
package controlplane_test

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/racer/racer/internal/controlplane"
)

const (
	assetsVariable = "KUBEBUILDER_ASSETS"

	etcdBinary              = "etcd"
	apiServerBinary         = "kube-apiserver"
	controllerManagerBinary = "kube-controller-manager"
)

// TestMain gives the planes a temporary folder of their own, in which the tests find their files.
func TestMain(m *testing.M) {
	if os.Getenv(endingVariable) != "" {
		m.Run() // The parent has done so, and wants to see what a child leaves behind.
		return
	}
	temp, err := os.MkdirTemp("", "racer-test-")
	if err := errors.Join(err, os.Setenv("TMPDIR", temp)); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(temp)
	defer controlplane.StopShared()
	m.Run()
}

// A plane is a control plane with an administrator's clients.
type plane struct {
	*controlplane.Plane
	client kubernetes.Interface
	crds   apiextensions.CustomResourceDefinitionInterface
	// pristine is the state in which acquire handed it out.
	pristine *controlplane.Snapshot
}

func connect(p *controlplane.Plane) *plane {
	return &plane{Plane: p, client: kubernetes.NewForConfigOrDie(p.Config()), crds: apiextensions.NewForConfigOrDie(p.Config()).CustomResourceDefinitions()}
}

func acquire(t testing.TB) *plane {
	t.Helper()
	p := connect(must(controlplane.Shared(t.Context()))(t))
	t.Cleanup(must(p.Acquire(t.Context()))(t))
	p.pristine = must(p.Snapshot(t.Context()))(t)
	return p
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	condition := func(context.Context) (bool, error) { return done(), nil }
	if err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, 2*time.Minute, true, condition); err != nil {
		t.Fatalf("wait for %s: %v", what, err)
	}
}

// install writes a shell script that stands in for a binary.
func install(t *testing.T, dir, name, script string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700))
	return path
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"key": "value"}}
}

func namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// serverIDs returns the process id of each running server, by its binary's name.
func serverIDs(t testing.TB) map[string]int {
	ids := map[string]int{}
	temp := os.DirFS(os.TempDir())
	for _, file := range must(fs.Glob(temp, "racer-controlplane-*/running/*"))(t) {
		name, text := path.Base(file), must(fs.ReadFile(temp, file))(t)
		ids[name[:strings.LastIndex(name, "-")]] = must(strconv.Atoi(strings.TrimSpace(string(text))))(t)
	}
	return ids
}
