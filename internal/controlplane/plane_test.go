package controlplane

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/klog/v2"
)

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

func TestStartWithoutATemporaryFolder(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	t.Setenv("TMPDIR", absent)
	_, err := Start(t.Context())
	wantError(t, err, "making a temporary folder", absent)
}

func TestRequestsLogNothing(t *testing.T) {
	p := &Plane{life: t.Context()}
	check(t, p.exclusively(t.Context(), func(ctx context.Context) error {
		if sink := klog.FromContext(ctx).GetSink(); sink != nil {
			t.Errorf("client-go would log to %T", sink)
		}
		return nil
	}))
}
