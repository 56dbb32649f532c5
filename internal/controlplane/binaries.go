package controlplane

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// ErrMissing is wrapped by every error that says a binary could not be found.
var ErrMissing = errors.New("a control-plane binary is missing")

const (
	etcdBinary              = "etcd"
	apiServerBinary         = "kube-apiserver"
	controllerManagerBinary = "kube-controller-manager"

	assetsVariable = "KUBEBUILDER_ASSETS"

	setupEnvtestAdvice = `  with setup-envtest:
    export KUBEBUILDER_ASSETS="$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@latest use -p path)"
`
	micromambaAdvice = `  with micromamba, from conda-forge:
    micromamba create -y -p ~/.cache/racer/controlplane -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd kubernetes-helm
    export KUBEBUILDER_ASSETS=~/.cache/racer/controlplane/bin`
)

// Servers holds the paths of the programs that a plane is made of, by their names.
type Servers map[string]string

// FindServers looks them up with [FindBinary].
func FindServers() (_ Servers, err error) {
	found := Servers{}
	for _, name := range []string{apiServerBinary, etcdBinary} {
		if found[name], err = FindBinary(name); err != nil {
			return nil, err
		}
	}
	return found, nil
}

var chosen Servers

// Use has a process that lacks the user's environment take those that another has found. It must come before any start.
func (s Servers) Use() { chosen = s }

// FindBinary returns the absolute path of a program such as etcd or kubectl. It
// looks in KUBEBUILDER_ASSETS, then in setup-envtest's store, then on PATH.
//
// A KUBEBUILDER_ASSETS that lacks etcd or kube-apiserver is an error: whoever
// set it chose a version, and must not get another one unawares.
func FindBinary(name string) (string, error) {
	if path := chosen[name]; path != "" {
		return path, nil
	}
	if assets := os.Getenv(assetsVariable); assets != "" {
		if path, ok := executableIn(assets, name); ok {
			return path, nil
		}
		if name == etcdBinary || name == apiServerBinary {
			return "", missing(name, fmt.Sprintf("%s is set to %q, which has no executable %s", assetsVariable, assets, name))
		}
	}
	for _, release := range storedReleases() {
		if path, ok := executableIn(release, name); ok {
			return path, nil
		}
	}
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	return "", missing(name, fmt.Sprintf("%s is not in %s, in setup-envtest's store or on PATH", name, assetsVariable))
}

func missing(name, cause string) error {
	advice := micromambaAdvice
	if name == etcdBinary || name == apiServerBinary || name == "kubectl" {
		advice = setupEnvtestAdvice + "  or" + advice[1:]
	}
	return fmt.Errorf("%w: %s. Get it\n%s", ErrMissing, cause, advice)
}

func executableIn(dir, name string) (string, bool) {
	path, err := filepath.Abs(filepath.Join(dir, name))
	if err == nil {
		path, err = exec.LookPath(path)
	}
	return path, err == nil
}

// storedReleases lists setup-envtest's folders for this platform, newest first.
func storedReleases() []string {
	store, err := envtest.SetupEnvtestDefaultBinaryAssetsDirectory()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(store) // Most machines have no store.
	var dirs []string
	versions := map[string]*version.Version{}
	for _, entry := range entries {
		name, ours := strings.CutSuffix(entry.Name(), "-"+runtime.GOOS+"-"+runtime.GOARCH)
		if parsed, err := version.ParseSemantic(name); ours && err == nil {
			dir := filepath.Join(store, entry.Name())
			dirs, versions[dir] = append(dirs, dir), parsed
		}
	}
	slices.SortFunc(dirs, func(a, b string) int {
		if versions[a].GreaterThan(versions[b]) {
			return -1
		}
		return 1
	})
	return dirs
}
