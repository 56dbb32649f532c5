package collector_test

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

// A story is an owner graph and what a user then does to it.
type story struct {
	nodes []node
	steps []step
}

type node struct {
	kind       string
	elsewhere  bool // In a second namespace.
	finalizers []string
	owners     []edge
}

type edge struct {
	owner int
	block bool
}

type step struct {
	verb   verb
	node   int
	policy metav1.DeletionPropagation
}

type verb string

const (
	deleteNode      verb = "delete"
	recreateNode    verb = "recreate"
	releaseNode     verb = "release" // Remove the finalizer that stands for another controller's.
	deleteNamespace verb = "delete the namespace"
)

// oneIn is true about once in n draws. rapid's integers lean to the ends of
// their range, so it asks for the middle.
func oneIn(t *rapid.T, n int, label string) bool {
	return rapid.IntRange(0, n-1).Draw(t, label) == n/2
}

var stories = rapid.Custom(func(t *rapid.T) story {
	var s story
	size := rapid.IntRange(3, 7).Draw(t, "size")
	for i := range size {
		n := node{kind: "ConfigMap"}
		if oneIn(t, 6, "cluster-scoped") {
			n.kind = "ClusterRole"
		} else {
			n.elsewhere = oneIn(t, 12, "elsewhere")
		}
		if oneIn(t, 3, "held") {
			n.finalizers = append(n.finalizers, hold)
		}
		if oneIn(t, 6, "has a policy") {
			n.finalizers = append(n.finalizers, rapid.SampledFrom([]string{metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}).Draw(t, "policy"))
		}
		// Owners come earlier, which gives chains, but for a few that close cycles.
		owners := rapid.SliceOfNDistinct(rapid.IntRange(0, max(i-1, 0)), min(i, 1), min(i, 2), rapid.ID).Draw(t, "owners")
		if oneIn(t, 5, "cycle") {
			owners = append(owners, rapid.IntRange(i, size-1).Draw(t, "later owner"))
		}
		for _, owner := range owners {
			n.owners = append(n.owners, edge{owner, !oneIn(t, 3, "does not block")})
		}
		s.nodes = append(s.nodes, n)
	}
	for range rapid.IntRange(2, 5).Draw(t, "steps") {
		next := step{
			verb: rapid.SampledFrom([]verb{deleteNode, deleteNode, releaseNode, recreateNode}).Draw(t, "verb"),
			node: rapid.IntRange(0, size-1).Draw(t, "node"),
		}
		if next.verb == deleteNode {
			next.policy = rapid.SampledFrom([]metav1.DeletionPropagation{
				metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan, metav1.DeletePropagationBackground,
			}).Draw(t, "policy")
		}
		s.steps = append(s.steps, next)
	}
	if oneIn(t, 5, "namespace") {
		s.steps = append(s.steps, step{verb: deleteNamespace})
	}
	return s
})

func (s story) String() string {
	var text strings.Builder
	for i, n := range s.nodes {
		fmt.Fprintf(&text, "node %d: %+v\n", i, n)
	}
	for i, next := range s.steps {
		fmt.Fprintf(&text, "step %d: %+v\n", i+1, next)
	}
	return text.String()
}

// dangles tells whether a node names an owner in another namespace.
func (s story) dangles(i int) bool {
	n := s.nodes[i]
	return slices.ContainsFunc(n.owners, func(e edge) bool {
		owner := s.nodes[e.owner]
		return namespaced[n.kind] && namespaced[owner.kind] && n.elsewhere != owner.elsewhere
	})
}
