package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/racer/racer/fakes"
	"github.com/racer/racer/internal/controlplane"
)

// command is a command line, and a piece of what it prints.
type command struct {
	line, prints string
	fails        bool
}

var toolSessions = map[string][]command{
	"client-side apply": {
		{line: "kubectl apply -f testdata/app.yaml -f testdata/extra.yaml", prints: "widget.example.com/web created"},
		{line: "kubectl apply -f testdata/app.yaml", prints: "configmap/web unchanged"},
		{line: `kubectl patch deploy web -p {"spec":{"template":{"spec":{"containers":[{"name":"side","image":"side:1"}]}}}}`, prints: "patched"},
		{line: "kubectl scale deploy web --replicas 3", prints: "scaled"},
		{line: "kubectl apply -f testdata/app.yaml --prune -l app=demo", prints: "configmap/extra pruned"},
		{line: "kubectl get deploy web -o jsonpath={.spec.replicas},{.spec.template.spec.containers[*].name}", prints: "1,side main"},
		{line: "kubectl get wd", prints: "web    red"},
		{line: "kubectl get all", prints: "web"},
		{line: "kubectl delete -f testdata/app.yaml", prints: `configmap "web" deleted`},
		{line: "kubectl get cm web", prints: "NotFound", fails: true},
	},
	"server-side apply": {
		{line: "kubectl apply --server-side --prune --applyset set -n default -f testdata/app.yaml -f testdata/extra.yaml", prints: "serverside-applied"},
		{line: "kubectl apply --server-side --prune --applyset set -n default -f testdata/app.yaml", prints: "configmap/extra pruned"},
		{line: "kubectl scale deploy web --replicas 3", prints: "scaled"},
		{line: "kubectl apply --server-side -f testdata/app.yaml", prints: ".spec.replicas", fails: true},
		{line: "kubectl delete crd widgets.example.com", prints: "deleted"},
	},
	"helm": {
		{line: "helm install demo testdata/chart -n team --create-namespace", prints: "STATUS: deployed"},
		{line: "kubectl get cm -n team -o name", prints: "configmap/extra"},
		{line: "helm upgrade demo testdata/chart -n team --set extra=false", prints: "REVISION: 2"},
		{line: "kubectl get cm extra -n team", prints: "NotFound", fails: true},
		{line: "kubectl get widget web -n team -o jsonpath=replicas={.spec.replicas}", prints: "replicas=2"},
		{line: "helm uninstall demo -n team", prints: "uninstalled"},
	},
}

func TestKubectlAndHelmWorkWithDefaultFlags(t *testing.T) {
	for name, commands := range toolSessions {
		t.Run(name, func(t *testing.T) {
			server, err := fakes.New(fakes.WithCRDPaths("../../fakes/testdata/crds"))
			check(t, err)
			defer server.Close()
			kubeconfig, err := server.Kubeconfig()
			check(t, err)
			home := t.TempDir()
			path := filepath.Join(home, "kubeconfig")
			check(t, os.WriteFile(path, kubeconfig, 0o600))

			for _, c := range commands {
				words := strings.Fields(c.line)
				program, err := controlplane.FindBinary(words[0])
				check(t, err)
				cmd := exec.CommandContext(t.Context(), program, words[1:]...)
				cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + path, "KUBECTL_APPLYSET=true"}
				output, err := cmd.CombinedOutput()
				if (err != nil) != c.fails || !strings.Contains(string(output), c.prints) || strings.Contains(string(output), "openapi") {
					t.Fatalf("%s: %v, want %q in:\n%s", c.line, err, c.prints, output)
				}
			}
			if unsupported := server.Unsupported(); len(unsupported) > 0 {
				t.Errorf("the tools met %q", unsupported)
			}
		})
	}
}
