package controlplane

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func acquire(t testing.TB) *Plane {
	t.Helper()
	p := must(Shared(t.Context()))(t)
	t.Cleanup(must(p.Acquire(t.Context()))(t))
	return p
}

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
func serverIDs(t testing.TB, p *Plane) map[string]int {
	ids := map[string]int{}
	dir := filepath.Join(p.watchdog.dir, "running")
	for _, file := range must(os.ReadDir(dir))(t) {
		text := must(os.ReadFile(filepath.Join(dir, file.Name())))(t)
		ids[file.Name()[:strings.LastIndex(file.Name(), "-")]] = must(strconv.Atoi(strings.TrimSpace(string(text))))(t)
	}
	return ids
}
