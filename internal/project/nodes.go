package project

import (
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/internal/input/install"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/sim/workloads"
)

var namesNode = regexp.MustCompile(`node(ref)?(name)?s?$`)

// nodesFor returns the nodes that the samples name, or else one, with the labels that they select.
// No project ships a node, and one that manages nodes has nothing to do without.
func (p *Project) nodesFor(group []*sample) (nodes []manifest.Object) {
	if len(group) == 0 || !slices.ContainsFunc(p.operator().Rules, writesNodes) {
		return nil
	}
	labels := map[string]string{}
	for _, one := range group {
		maps.Copy(labels, selectedLabels(one.Unstructured))
	}
	for _, name := range namesIn(group, "Node", namesNode, workloads.NodeName) {
		nodes = append(nodes, manifest.Object{Unstructured: workloads.Node(name, labels), Origin: group[0].Origin})
	}
	return nodes
}

// writesNodes goes by the word: a role that allows everything says nothing of what the operator is for.
func writesNodes(rule install.Rule) bool {
	return (slices.Contains(rule.Resources, "nodes") || slices.Contains(rule.Resources, "nodes/status")) &&
		slices.ContainsFunc(rule.Verbs, func(verb string) bool { return slices.Contains([]string{"update", "patch", "delete", "*"}, verb) })
}

// selectedLabels returns those that any nodeSelector of the object asks for, be that a map or a label selector.
func selectedLabels(o *kube.Object) map[string]string {
	labels := map[string]string{}
	walk(o.Object, &structure{}, func(at fieldPath, value any, _ *structure) bool {
		if selector, ok := value.(map[string]any); ok && at[len(at)-1] == "nodeSelector" {
			for _, keys := range [][]string{nil, {"matchLabels"}} {
				found, _, _ := unstructured.NestedStringMap(selector, keys...)
				maps.Copy(labels, found)
			}
		}
		return true
	})
	return labels
}
