package install

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/racer/racer/internal/kube"
)

// downward returns a value of the downward API.
func (p *pod) downward(field *corev1.ObjectFieldSelector, amount *corev1.ResourceFieldSelector) (string, error) {
	switch {
	case field != nil:
		return p.field(field.FieldPath)
	case amount != nil:
		return p.amount(amount), nil
	}
	return "", nil
}

var subscript = regexp.MustCompile(`^(.*)\['(.*)'\]$`)

func (p *pod) field(path string) (string, error) {
	w := p.workload
	entries := map[string]map[string]string{"metadata.labels": w.Spec.Template.Labels, "metadata.annotations": w.Spec.Template.Annotations}
	if parts := subscript.FindStringSubmatch(path); parts != nil {
		return entries[parts[1]][parts[2]], nil
	}
	switch path {
	case "metadata.labels", "metadata.annotations":
		var lines []string
		for _, key := range slices.Sorted(maps.Keys(entries[path])) {
			lines = append(lines, key+"="+strconv.Quote(entries[path][key]))
		}
		return strings.Join(lines, "\n"), nil
	case "metadata.name":
		return w.Name + "-0", nil
	case "metadata.namespace":
		return w.Namespace, nil
	case "metadata.uid":
		return string(kube.StandInUID(w.Name)), nil
	case "spec.serviceAccountName":
		return w.serviceAccount(), nil
	case "spec.nodeName":
		return "node", nil
	case "status.podIP", "status.podIPs", "status.hostIP", "status.hostIPs":
		return "127.0.0.1", nil
	}
	return "", fmt.Errorf("the pods of %s: the downward API has no field %q", w.Name, path)
}

// allocatable stands for the node's, which is the limit of a container that has none.
var allocatable = corev1.ResourceList{
	corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi"), corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
}

func (p *pod) amount(selector *corev1.ResourceFieldSelector) string {
	resources := p.container.Resources
	for _, c := range p.workload.Spec.Template.Spec.Containers {
		if c.Name == selector.ContainerName {
			resources = c.Resources
		}
	}
	bound, name, _ := strings.Cut(selector.Resource, ".")
	lists := []corev1.ResourceList{resources.Limits, allocatable}
	if bound == "requests" {
		lists = []corev1.ResourceList{resources.Requests, resources.Limits}
	}
	for _, list := range lists {
		if quantity, ok := list[corev1.ResourceName(name)]; ok {
			return strconv.FormatFloat(math.Ceil(float64(quantity.MilliValue())/float64(cmp.Or(selector.Divisor.MilliValue(), 1000))), 'f', 0, 64)
		}
	}
	return "0"
}
