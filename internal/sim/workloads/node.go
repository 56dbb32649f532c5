package workloads

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// nodeFor returns the name of the emptiest node that will have a pod with that spec, or "".
func (p *plan) nodeFor(spec fields) string {
	name, fewest := "", 0
	for _, node := range p.index(nodeKind).all {
		if node.terminating() || node.flag("spec", "unschedulable") || !selects(spec, node) || repels(node, spec, false) {
			continue
		}
		pods := count(p.index(podKind).all, func(pod object) bool { return pod.node() == node.GetName() })
		if name == "" || pods < fewest {
			name, fewest = node.GetName(), pods
		}
	}
	return name
}

// selects reports whether a pod's node name, node selector and required node affinity allow the node.
func selects(spec fields, node object) bool {
	if name := at[string](spec, "nodeName"); name != "" && name != node.GetName() {
		return false
	}
	terms := entries(spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	return includes(node.labels(), at[fields](spec, "nodeSelector")) && (len(terms) == 0 || slices.ContainsFunc(terms, func(term fields) bool {
		byLabel, byField := entries(term, "matchExpressions"), entries(term, "matchFields")
		// An empty term matches no node.
		return len(byLabel)+len(byField) > 0 && meets(node.labels(), byLabel) && meets(labelSet{"metadata.name": node.GetName()}, byField)
	}))
}

var operators = map[string]selection.Operator{
	"In": selection.In, "NotIn": selection.NotIn, "Exists": selection.Exists, "DoesNotExist": selection.DoesNotExist,
	"Gt": selection.GreaterThan, "Lt": selection.LessThan,
}

func meets(set labelSet, expressions []fields) bool {
	for _, expression := range expressions {
		var values []string
		for _, value := range at[[]any](expression, "values") {
			text, _ := value.(string)
			values = append(values, text)
		}
		requirement, err := labels.NewRequirement(at[string](expression, "key"), operators[at[string](expression, "operator")], values)
		if err != nil || !requirement.Matches(set) {
			return false
		}
	}
	return true
}

// repels reports whether the node has a taint that keeps a new pod with that
// spec off it or, with running, that drives out one that is there.
//
// The taints that Kubernetes itself sets for a node's health do not count. A real
// server marks every new node as not ready, and no kubelet is there to prove it wrong.
func repels(node object, spec fields, running bool) bool {
	return slices.ContainsFunc(entries(node.Object, "spec", "taints"), func(taint fields) bool {
		applies := taint["effect"] == "NoExecute" || taint["effect"] == "NoSchedule" && !running
		return applies && !strings.HasPrefix(at[string](taint, "key"), "node.kubernetes.io/") &&
			!slices.ContainsFunc(entries(spec, "tolerations"), func(toleration fields) bool { return tolerates(toleration, taint) })
	})
}

func tolerates(toleration, taint fields) bool {
	for _, name := range []string{"key", "effect"} {
		if wanted := at[string](toleration, name); wanted != "" && wanted != taint[name] {
			return false
		}
	}
	return toleration["operator"] == "Exists" || at[string](toleration, "value") == at[string](taint, "value")
}
