package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
)

// errAbsent marks a part that is optional, so its absence is no fault.
var errAbsent = errors.New("it is not on PATH")

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say which backends work here, and how to get the rest",
		Long: `Start each backend, and look for the programs that some scenarios need.
The exit status is 3 if something is there and does not work.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			fmt.Fprintf(a.stdout, "%s %s, %s/%s, %s\n\n", programName(), versionText(), runtime.GOOS, runtime.GOARCH, counted(runtime.GOMAXPROCS(0), "core"))
			for _, part := range []struct {
				name, use string
				examine   func() (string, error)
			}{
				{"fake", "the default backend", func() (string, error) { return startBackend(cmd.Context(), harness.Fake) }},
				{"envtest", "--backend envtest and --confirm", func() (string, error) { return startBackend(cmd.Context(), harness.Envtest) }},
				{"kube-controller-manager", "scenarios with the real garbage collector", func() (string, error) {
					return controlplane.FindBinary("kube-controller-manager")
				}},
				{"kubectl", "commands that call it", func() (string, error) { return findOnPath("kubectl") }},
				{"helm", "commands that call it", func() (string, error) { return findOnPath("helm") }},
			} {
				found, err := part.examine()
				label := "ok"
				if err != nil {
					label, found = "missing", "for "+part.use+"\n"+err.Error()
					if !errors.Is(err, controlplane.ErrMissing) && !errors.Is(err, errAbsent) {
						label, a.status = "broken", inconclusive
					}
				}
				if _, err := fmt.Fprintf(a.stdout, "%-8s %s: %s\n", label, part.name, strings.ReplaceAll(inert(found), "\n", "\n         ")); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// startBackend returns the version of the API server.
func startBackend(ctx context.Context, name harness.Backend) (string, error) {
	cluster, err := backend.Open(ctx, string(name))
	if err != nil {
		return "", err
	}
	defer cluster.Close()
	client, err := discovery.NewDiscoveryClientForConfig(&rest.Config{Host: kube.Host, Transport: cluster})
	if err != nil {
		return "", err
	}
	info, err := client.ServerVersion()
	if err != nil {
		return "", err
	}
	return "Kubernetes " + info.GitVersion, nil
}

func findOnPath(name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	path, err := controlplane.FindBinary(name)
	if err == nil {
		err = fmt.Errorf("%w; add the folder of %s", errAbsent, path)
	}
	return "", err
}

// findControlPlane returns one error, with advice, where every scenario would return its own.
func findControlPlane() error {
	_, err := controlplane.FindServers()
	return err
}
