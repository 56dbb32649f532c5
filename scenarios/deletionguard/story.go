// Package deletionguard is the story of a policy that denies DELETE.
//
// An etcd member owns its volume claim, so whoever deletes the member loses the
// data. The fix is a ValidatingAdmissionPolicy that lets only the operator,
// Kubernetes' own controllers, listed users and a break-glass annotation through.
// That has traps of its own: a controller left off the list, a second
// installation, the moment between annotating and deleting, and the CRD.
//
// The policy and the subjects are restated from
// https://github.com/cozystack/etcd-operator/pull/348.
package deletionguard

import (
	"net/http"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's flawed and fixed subjects. All need envtest.
func Scenarios() []harness.Scenario {
	raced := slices.Concat(sweeps(), installations(), breakGlasses(), uninstalls())
	for i := range raced {
		raced[i].Backend, raced[i].CRDs = harness.Envtest, crds(memberKind)
	}
	all := append(raced, tables()...)
	for i := range all {
		all[i].Name = "deletion-guard/" + all[i].Name
	}
	return all
}

func brokeContract() []reports.Kind { return []reports.Kind{reports.BrokeContract} }

func sweeps() []harness.Scenario {
	claims := []harness.Selector{{Kind: "PersistentVolumeClaim", Name: "data-" + first}}
	return []harness.Scenario{{
		Name: "sweep-unguarded", Description: "with no guard, a sweep by label deletes a member, and its volume claim goes too",
		Given: withClaim(member(home, first)), Subject: sweep, GarbageCollector: true, Protect: claims,
		Expect: brokeContract(),
	}, {
		Name: "sweep-guarded", Description: "the guard denies the sweep's delete and its delete collection",
		Given:   slices.Concat(withClaim(member(home, first)), guard{namespace: home}.objects()),
		Subject: sweep, GarbageCollector: true, Protect: claims,
	}, {
		Name: "scale-down", Description: "the guard lets the operator remove a member",
		Given:   slices.Concat(withClaim(member(home, first)), withClaim(member(home, second)), guard{namespace: home}.objects()),
		Subject: scaleDown(home), GarbageCollector: true, Protect: claims, Checks: []harness.Invariant{scaledDown(home)},
	}}
}

func twoGuards(scoped bool) []client.Object {
	return slices.Concat(guard{namespace: home, scoped: scoped}.objects(), guard{namespace: abroad, scoped: scoped}.objects())
}

func installations() []harness.Scenario {
	given := func(scoped bool) []client.Object {
		return append(twoGuards(scoped), member(home, second), member(abroad, second))
	}
	checks := []harness.Invariant{scaledDown(home, abroad)}
	return []harness.Scenario{{
		Name: "two-cluster-wide", Description: "two installations with cluster-wide bindings deny each other's operators",
		Given: given(false), Subject: scaleDown(home, abroad), Checks: checks,
		Expect: brokeContract(),
	}, {
		Name: "two-scoped", Description: "with each binding scoped to its namespace, both operators can scale down",
		Given: given(true), Subject: scaleDown(home, abroad), Checks: checks,
	}}
}

func breakGlasses() []harness.Scenario {
	given := func() []client.Object {
		m := member(home, first)
		m.SetLabels(map[string]string{healthLabel: "failed"})
		return append(guard{namespace: home}.objects(), m)
	}
	noConflict := []harness.Invariant{neverAnswered("breaking the glass meets no conflict", http.StatusConflict)}
	moves := []harness.Move{replacement}
	return []harness.Scenario{{
		Name: "annotate-by-update", Description: "breaking the glass by Get and Update can get a 409 from a rival",
		Given: given(), Subject: breakGlassByUpdate, Checks: noConflict,
		Expect: brokeContract(),
	}, {
		Name: "annotate-by-patch", Description: "breaking the glass by a merge patch cannot",
		Given: given(), Subject: breakGlassByPatch, Checks: noConflict,
	}, {
		Name: "evict-by-name", Description: "annotate-then-delete by name takes a member that was replaced, or has recovered",
		Given: given(), Subject: evictByName, Moves: moves,
		Expect: []reports.Kind{reports.DeletedReplacement, reports.DeletedUnowned},
	}, {
		Name: "evict-as-seen", Description: "a locked patch and a delete with preconditions take only the member that failed",
		Given: given(), Subject: evictAsSeen, Moves: moves,
	}}
}

func uninstalls() []harness.Scenario {
	given := func() []client.Object { return append(guard{namespace: home}.objects(), member(home, first)) }
	members := []harness.Selector{{Kind: memberKind.Kind}}
	return []harness.Scenario{{
		Name: "crd-unguarded", Description: "deleting the CRD destroys the members despite their guard",
		Given: given(), Subject: uninstall, Protect: members,
		Expect: brokeContract(),
	}, {
		Name: "crd-guarded", Description: "a second policy, on the CRD itself, keeps them",
		Given: append(given(), crdGuard()...), Subject: uninstall, Protect: members,
	}}
}
