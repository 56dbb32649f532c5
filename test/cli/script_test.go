//go:build unix

// Package cli_test runs the command line through the scripts in testdata/script.
package cli_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/racer/racer/harness/cli"
	"github.com/racer/racer/internal/controlplane"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"racer":    func() { cli.Main(passing()...) },
		"troubled": func() { cli.Main(troubled()...) },
		"twins":    func() { cli.Main(pruner("twin", true), pruner("twin", false)) },
		"managed":  func() { cli.Main(managed()) },
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestScripts runs testdata/script. In every script, whatever usually names a
// cluster names a decoy, which must get no request.
func TestScripts(t *testing.T) {
	folders := map[string]string{}
	for _, tool := range []string{"kube-apiserver", "kubectl", "helm"} {
		path, err := controlplane.FindBinary(tool)
		check(t, err)
		folders[tool] = filepath.Dir(path)
	}
	decoy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the decoy got %s %s from %s", r.Method, r.URL, r.UserAgent())
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(decoy.Close)
	host, port, _ := strings.Cut(decoy.Listener.Addr().String(), ":")
	home := t.TempDir()
	kubeconfig := filepath.Join(home, ".kube", "config")
	check(t, os.Mkdir(filepath.Dir(kubeconfig), 0o700))
	check(t, os.WriteFile(kubeconfig, []byte(`{"apiVersion": "v1", "kind": "Config", "current-context": "decoy",
		"clusters": [{"name": "decoy", "cluster": {"server": "`+decoy.URL+`"}}],
		"contexts": [{"name": "decoy", "context": {"cluster": "decoy"}}]}`), 0o600))

	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			own, rest, _ := strings.Cut(env.Getenv("PATH"), ":")
			env.Vars = append(env.Vars,
				"PATH="+strings.Join([]string{own, folders["kubectl"], folders["helm"], rest}, ":"), "KUBEBUILDER_ASSETS="+folders["kube-apiserver"],
				"GORACE=atexit_sleep_ms=0", "HOME="+home, "KUBECONFIG="+kubeconfig, "USE_EXISTING_CLUSTER=true",
				"KUBERNETES_MASTER="+decoy.URL, "KUBERNETES_SERVICE_HOST="+host, "KUBERNETES_SERVICE_PORT="+port,
				"HELM_KUBEAPISERVER="+decoy.URL, "HELM_KUBECONTEXT=decoy")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "follow": follow},
	})
}

// exits STATUS COMMAND... runs the command and checks its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

var replayLine = regexp.MustCompile(`Replay: (.*)`)

// follow STATUS gives a shell the first replay command on stdout, and checks its exit status.
func follow(ts *testscript.TestScript, _ bool, args []string) {
	line := replayLine.FindStringSubmatch(ts.ReadFile("stdout"))
	if line == nil {
		ts.Fatalf("there is no replay command on stdout")
		return
	}
	exits(ts, false, []string{args[0], "sh", "-c", line[1]})
}
