package process

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

const kubeFolder = ".kube"

func kubeconfigIn(home string) string { return filepath.Join(home, kubeFolder, "config") }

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
	if values["HOMEPATH"] != "" {
		drive := filepath.VolumeName(home)
		kept = append(kept, "HOMEDRIVE="+drive, "HOMEPATH="+home[len(drive):])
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
