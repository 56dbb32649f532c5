package install

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/input/manifest"
)

const (
	chartFile   = "Chart.yaml"
	helmTimeout = 2 * time.Minute
)

// helmTemplate renders a chart as a release of the chart's name, in the namespace NAME-system.
func helmTemplate(chart string, options Options) ([]manifest.Object, error) {
	program, err := exec.LookPath("helm")
	if err != nil {
		return nil, fmt.Errorf("%s is a Helm chart, which needs helm 3.16 or later: %w", chart, err)
	}
	release, err := releaseName(chart)
	if err != nil {
		return nil, err
	}
	namespace := release + "-system"
	args, err := helmArgs(chart, release, namespace, options)
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "racer-helm-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)

	ctx, cancel := context.WithTimeout(context.Background(), helmTimeout)
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	// The user's clusters, plugins and repositories are none of its business.
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "none"),
		"HELM_CACHE_HOME=" + home, "HELM_CONFIG_HOME=" + home, "HELM_DATA_HOME=" + home,
	}
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: helm cannot render it: %s", chart, cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	objects, err := parseOutput(chart, "helm", output)
	for _, o := range objects {
		o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
	}
	return slices.DeleteFunc(objects, func(o manifest.Object) bool {
		hook := o.GetAnnotations()["helm.sh/hook"]
		return hook != "" && !strings.Contains(hook, "install")
	}), err
}

func helmArgs(chart, release, namespace string, options Options) ([]string, error) {
	// Absolute paths cannot be taken for addresses.
	absolute, err := filepath.Abs(chart)
	if err != nil {
		return nil, err
	}
	args := []string{
		"template", release, absolute, "--namespace=" + namespace, "--include-crds",
		fmt.Sprintf("--kube-version=1.%d.0", manifest.OldestMinor),
		"--skip-schema-validation", // A schema may refer to others on the web.
	}
	for _, file := range options.Values {
		if !isFile(file) {
			return nil, fmt.Errorf("%s: there is no such file of values", file)
		}
		if absolute, err = filepath.Abs(file); err != nil {
			return nil, err
		}
		// helm reads the flag as a row of CSV.
		args = append(args, `--values="`+strings.ReplaceAll(absolute, `"`, `""`)+`"`)
	}
	for _, pair := range options.Set {
		args = append(args, "--set="+pair)
	}
	return args, nil
}

var notInReleaseName = regexp.MustCompile(`[^a-z0-9]+`)

func releaseName(chart string) (string, error) {
	path := filepath.Join(chart, chartFile)
	data, err := manifest.ReadFile(path)
	if err != nil {
		return "", err
	}
	var metadata struct {
		Name string `json:"name"`
	}
	if err := yaml.Unmarshal(data, &metadata); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	const longest = 53
	name := notInReleaseName.ReplaceAllString(strings.ToLower(metadata.Name), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), longest)], "-"), "operator"), nil
}
