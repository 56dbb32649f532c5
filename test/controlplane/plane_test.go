//go:build unix

package controlplane_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/racer/racer/internal/controlplane"
)

func TestTheEnvironmentCannotPointElsewhere(t *testing.T) {
	var connections atomic.Int32
	decoy := httptest.NewUnstartedServer(http.NotFoundHandler())
	decoy.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	decoy.Start()
	defer decoy.Close()
	host, port, err := net.SplitHostPort(decoy.Listener.Addr().String())
	check(t, err)

	dir := t.TempDir()
	kubeconfig, ran := filepath.Join(dir, "kubeconfig"), filepath.Join(dir, "ran")
	check(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Config", "current-context": "c",
		"contexts": [{"name": "c", "context": {"cluster": "c"}}], "clusters": [{"name": "c", "cluster": {"server": %q}}]}`, decoy.URL), 0o600))
	impostor := install(t, dir, "impostor", "touch "+shellQuote(ran))
	for name, value := range map[string]string{
		"USE_EXISTING_CLUSTER": "true", "KUBECONFIG": kubeconfig, "KUBERNETES_MASTER": decoy.URL,
		"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port,
		"TEST_ASSET_ETCD": impostor, "TEST_ASSET_KUBE_APISERVER": impostor, "TEST_ASSET_KUBECTL": impostor,
		"ETCD_DISCOVERY": decoy.URL, "HTTP_PROXY": decoy.URL, "HTTPS_PROXY": decoy.URL,
	} {
		t.Setenv(name, value)
	}

	p := connect(must(controlplane.Start(t.Context()))(t))
	defer p.Stop()
	defer must(p.Acquire(t.Context()))(t)()
	defer must(p.StartControllerManager(t.Context(), controlplane.ControllerManagerOptions{}))(t)()
	must(p.client.CoreV1().ConfigMaps("default").Create(t.Context(), configMap("a"), metav1.CreateOptions{}))(t)

	if connections.Load() > 0 {
		t.Error("something connected to the decoy")
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("a TEST_ASSET binary was run")
	}
}

func TestAFailedStartShowsTheLogAndLeavesNothing(t *testing.T) {
	for _, broken := range []string{etcdBinary, apiServerBinary} {
		t.Run(broken, func(t *testing.T) {
			assets, temp := t.TempDir(), t.TempDir()
			install(t, assets, etcdBinary, "exec "+shellQuote(must(controlplane.FindBinary(etcdBinary))(t))+` "$@"`)
			install(t, assets, apiServerBinary, "")
			install(t, assets, broken, "echo out of cheese >&2; exit 1")
			t.Setenv(assetsVariable, assets)
			t.Setenv("TMPDIR", temp)
			_, err := controlplane.Start(t.Context())
			wantError(t, err, "the log of "+broken, "out of cheese")
			wantEmpty(t, temp)
		})
	}
}

func TestStartGivesUpWithItsContext(t *testing.T) {
	for _, limit := range []time.Duration{0, 300 * time.Millisecond} {
		assets, temp := t.TempDir(), t.TempDir()
		install(t, assets, etcdBinary, "sleep 1000; exit") // A shim whose child must be killed too.
		install(t, assets, apiServerBinary, "")
		t.Setenv(assetsVariable, assets)
		t.Setenv("TMPDIR", temp)
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		if _, err := controlplane.Start(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}
		wantEmpty(t, temp)
	}
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if left := must(os.ReadDir(dir))(t); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAcquireIsExclusiveAndResets(t *testing.T) {
	ctx := t.Context()
	p := connect(must(controlplane.Shared(ctx))(t))
	maps := p.client.CoreV1().ConfigMaps("default")
	release := must(p.Acquire(ctx))(t)
	must(maps.Create(ctx, configMap("a"), metav1.CreateOptions{}))(t)

	wantHeld := func() {
		t.Helper()
		brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		if _, err := p.Acquire(brief); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("acquired a held plane: %v", err)
		}
	}
	wantHeld()
	release()
	defer must(p.Acquire(ctx))(t)()
	release() // This must not free the new holder's lease.
	wantHeld()
	if _, err := maps.Get(ctx, "a", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, want the last holder's object gone", err)
	}
}

func TestSharedStartsAnewAfterADeath(t *testing.T) {
	ctx := t.Context()
	first := must(controlplane.Shared(ctx))(t)
	if must(controlplane.Shared(ctx))(t) != first {
		t.Fatal("a living plane was replaced")
	}
	check(t, must(os.FindProcess(serverIDs(t)[etcdBinary]))(t).Kill())
	_, err := first.Snapshot(ctx)
	for err == nil { // The signal takes a moment.
		_, err = first.Snapshot(ctx)
	}
	await(t, "the death to be known", func() bool {
		_, err := first.Acquire(ctx)
		return err != nil && strings.Contains(err.Error(), "etcd has died")
	})

	second := must(controlplane.Shared(ctx))(t)
	must(second.Snapshot(ctx))(t)
	controlplane.StopShared()
	_, err = second.Snapshot(ctx)
	wantError(t, err, "has been stopped")
	if left := must(fs.Glob(os.DirFS(os.TempDir()), "racer-controlplane-*"))(t); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestInformersWorkWithoutTheWatchCache(t *testing.T) {
	p := acquire(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	factory := informers.NewSharedInformerFactoryWithOptions(p.client, 0, informers.WithNamespace("default"))
	defer factory.Shutdown()
	defer cancel()
	added := make(chan string, 2)
	must(factory.Core().V1().ConfigMaps().Informer().AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { added <- object.(*corev1.ConfigMap).Name },
	}))(t)
	for _, name := range []string{"before", "after"} {
		must(p.client.CoreV1().ConfigMaps("default").Create(ctx, configMap(name), metav1.CreateOptions{}))(t)
		factory.Start(ctx.Done())
		select {
		case got := <-added:
			if got != name {
				t.Fatalf("got %s, want %s", got, name)
			}
		case <-ctx.Done():
			t.Fatalf("the informer never saw %s", name)
		}
	}
}
