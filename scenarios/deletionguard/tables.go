package deletionguard

import (
	"github.com/racer/racer/harness"
)

// guarded is a member, owned by its cluster, under the guard.
func guarded(g guard) harness.DeletionGuard {
	cluster, m := named(clusterKind, home, "etcd"), member(home, first)
	m.SetOwnerReferences(ownedBy(cluster))
	return harness.DeletionGuard{
		Object: m, Given: append(g.objects(), cluster), CRDs: crds(clusterKind, memberKind), BreakGlass: breakGlassPatch,
		Users: []harness.DeletionUser{{Name: janitor}, {Name: onCall}, {Name: operatorOf(home)}},
	}
}

func goThrough(paths ...harness.DeletionPath) []harness.Deletion {
	var wants []harness.Deletion
	for _, path := range paths {
		wants = append(wants, harness.Deletion{Path: path, Outcome: harness.DeletionDone})
	}
	return wants
}

// tables are not raced: they run under a real kube-controller-manager.
func tables() []harness.Scenario {
	cascades := []harness.DeletionPath{harness.PathOwner, harness.PathOwnerNoSA, harness.PathNamespace, harness.PathNamespaceNoSA}

	forgetful := guarded(guard{namespace: home, forgetsManager: true})
	forgetful.Paths = cascades
	flawed := forgetful.Scenario(goThrough(cascades...)...)
	flawed.Name, flawed.Expect = "paths-manager-unlisted", brokeContract()
	flawed.Description = "with system:kube-controller-manager off the list, deleting the owner or the namespace can hang"

	fixed := guarded(guard{namespace: home}).Scenario(append(
		goThrough(append(cascades, harness.PathDelete, harness.PathCollection, harness.PathBreakGlass)...),
		harness.Deletion{User: janitor, Path: harness.PathDelete, Outcome: harness.DeletionDenied},
		harness.Deletion{User: janitor, Path: harness.PathCollection, Outcome: harness.DeletionDenied},
	)...)
	fixed.Name = "paths-manager-listed"
	fixed.Description = "who can delete by which path; owner and namespace go, with or without service-account credentials"

	return []harness.Scenario{flawed, fixed}
}
