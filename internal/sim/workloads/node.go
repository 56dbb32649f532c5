package workloads

import (
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/racer/racer/internal/kube"
)

// NodeName is that of the node which a cluster without any gets.
const NodeName = "racer-node"

// provideNode makes that node.
func (p *plan) provideNode() {
	if !p.Nodeless {
		return
	}
	p.changes = append(p.changes, kube.Request{Method: http.MethodPost, Ref: kube.Ref{Kind: nodeKind.Kind, Name: NodeName}, Version: "v1", Body: kube.JSON(Node(NodeName, nil))})
}

// Node returns one that has long been ready, with a kubelet's labels and the given ones.
func Node(name string, more map[string]string) *kube.Object {
	node := &kube.Object{Object: fields{
		"apiVersion": "v1", "kind": nodeKind.Kind,
		"status": fields{
			"conditions": []any{fields{"type": "Ready", "status": "True", "reason": "KubeletReady", "lastTransitionTime": "2020-01-01T00:00:00Z"}},
			"addresses":  []any{fields{"type": "InternalIP", "address": "10.0.0.1"}, fields{"type": "Hostname", "address": name}},
		},
	}}
	node.SetName(name)
	node.SetLabels(labels.Merge(labels.Set{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}, more))
	return node
}

// schedule binds a pod to a node, if any will have it.
func (p *plan) schedule(pod object) {
	if node := p.nodeFor(pod.part("spec")); node != "" {
		p.changes = append(p.changes, kube.Request{Method: http.MethodPost, Ref: kube.RefOf(pod.Unstructured), Version: "v1", Subresource: "binding", Body: kube.JSON(fields{
			"apiVersion": "v1", "kind": "Binding", "metadata": fields{"name": pod.GetName(), "uid": pod.GetUID()}, "target": fields{"kind": nodeKind.Kind, "name": node},
		})})
	}
}

// nodeFor returns the name of the emptiest node that will have a pod with that spec, or "".
func (p *plan) nodeFor(spec fields) string {
	p.provideNode()
	// Nobody said what the nodes are like, so the one that there is stands for whichever the pod asks for.
	if nodes := p.index(nodeKind).all; len(nodes) == 1 && nodes[0].GetName() == NodeName {
		spec = fields{"tolerations": spec["tolerations"]}
	}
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
