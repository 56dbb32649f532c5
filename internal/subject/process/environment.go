package process

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const kubeFolder = ".kube"

func kubeconfigIn(home string) string { return filepath.Join(home, kubeFolder, "config") }

// makeHome makes a home folder for one attempt, since many programs read
// ~/.kube/config whatever KUBECONFIG says. All else in it is a link into the
// real one, so that version managers, plugins and settings still work.
func makeHome(home string, config clientcmdapi.Config) error {
	content, err := clientcmd.Write(config)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(home, kubeFolder), 0o700); err != nil {
		return err
	}
	if actual, err := os.UserHomeDir(); err == nil {
		entries, _ := os.ReadDir(actual)
		for _, entry := range entries {
			// This fails for .kube, which is there already, and on a system without links.
			_ = os.Symlink(under(actual, entry.Name()), filepath.Join(home, entry.Name()))
		}
	}
	return os.WriteFile(kubeconfigIn(home), content, 0o600)
}

// clusterPrefixes start the variables with which client-go, helm, Terraform and Ansible find a cluster.
var clusterPrefixes = []string{"KUBERNETES_", "HELM_KUBE", "HELM_DRIVER_SQL", "KUBE_", "K8S_AUTH_"}

// Cleared reports whether a variable is kept from commands, because it could lead them to another cluster.
func Cleared(name string) bool {
	name = strings.ToUpper(name)
	return strings.Contains(name, "KUBECONFIG") || name == "USE_EXISTING_CLUSTER" ||
		slices.ContainsFunc(clusterPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// environment returns the inherited variables, made safe. Of two with one name, the later counts.
func environment(inherited []string, home string) []string {
	var kept []string
	values := map[string]string{}
	for _, pair := range inherited {
		if name, value, _ := strings.Cut(pair, "="); !Cleared(name) {
			kept, values[name] = append(kept, pair), value
		}
	}
	kubeconfig := kubeconfigIn(home)
	// Go never sends loopback traffic through a proxy; curl and Python do.
	direct := strings.TrimPrefix(cmp.Or(values["no_proxy"], values["NO_PROXY"])+",127.0.0.1", ",")
	if direct == "*,127.0.0.1" {
		direct = "*"
	}
	return append(kept,
		"HOME="+home, "USERPROFILE="+home,
		"KUBECONFIG="+kubeconfig, "KUBE_CONFIG_PATH="+kubeconfig, "K8S_AUTH_KUBECONFIG="+kubeconfig,
		"KUBECACHEDIR="+filepath.Join(home, kubeFolder, "cache"), "HELM_CACHE_HOME="+filepath.Join(home, kubeFolder, "helm"),
		// A kuberc can add flags, such as --server, to every kubectl command.
		"KUBERC=off",
		"NO_PROXY="+direct, "no_proxy="+direct,
	)
}
