package workloads

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// syncBudget keeps the counts by which the server allows an eviction.
func (p *plan) syncBudget(budget object) {
	selector := budget.selector()
	pods := filter(p.index(podKind).all, func(pod object) bool {
		return selector != nil && pod.GetNamespace() == budget.GetNamespace() && selector.Matches(pod.labels())
	})
	healthy := p.standIns(pods) + count(pods, ready)
	if stands(budget, healthy) {
		return
	}
	expected, desired := p.demand(budget, pods)
	allowed, allows := 0, condition{policyv1.DisruptionAllowedCondition, "False", policyv1.InsufficientPodsReason}
	if expected > 0 && healthy > desired {
		allowed, allows = healthy-desired, condition{policyv1.DisruptionAllowedCondition, "True", policyv1.SufficientPodsReason}
	}
	s := status{conditions: []condition{allows}, details: fields{"disruptedPods": nil}, counts: map[string]int{
		"observedGeneration": int(budget.GetGeneration()),
		"expectedPods":       expected, "desiredHealthy": desired, "currentHealthy": healthy, "disruptionsAllowed": allowed,
	}}
	if evictedSince(budget) || !s.heldBy(budget) {
		p.reports = append(p.reports, s.request(budget, p.now()))
	}
}

// evictedSince reports whether an eviction has drawn on the budget since it was counted.
func evictedSince(budget object) bool { return len(budget.part("status", "disruptedPods")) > 0 }

// stands reports whether a budget's status is to be left alone. A scenario may
// give a status that forbids more than its few pods would, and that must hold
// until the spec changes or an eviction draws on it. A status with the
// controller's condition is also counted again when the healthy pods change.
func stands(budget object, healthy int) bool {
	observed := budget.number("status", "observedGeneration")
	switch {
	case evictedSince(budget):
		return false
	case observed == 0:
		return budget.number("status", "expectedPods")+budget.number("status", "desiredHealthy")+budget.number("status", "currentHealthy") > 0
	case observed < int(budget.GetGeneration()):
		return false
	}
	return budget.condition(policyv1.DisruptionAllowedCondition) == "" || budget.number("status", "currentHealthy") == healthy
}

// demand returns how many pods a budget expects, and how many of them must be healthy.
func (p *plan) demand(budget object, pods []object) (expected, desired int) {
	if budget.text("spec", "minAvailable") == "" && budget.part("spec")["maxUnavailable"] == nil {
		return len(pods) + p.standIns(pods), budget.number("spec", "minAvailable")
	}
	for workload := range p.workloadsOf(pods) {
		expected += workload.replicas()
	}
	// The scale of any other controller is not known here, so it is taken to have the pods that it wants.
	expected += count(pods, func(pod object) bool { return pod.controller() != nil && !p.workloadOf(pod).exists() })
	if spare, limited := budget.share(expected, true, "spec", "maxUnavailable"); limited {
		return expected, max(0, expected-spare)
	}
	desired, _ = budget.share(expected, true, "spec", "minAvailable")
	return expected, desired
}

// standIns counts the replicas beyond maxPods that these pods stand for.
func (p *plan) standIns(pods []object) int {
	absent := 0
	for workload, present := range p.workloadsOf(pods) {
		absent += standingFor(present, workload.replicas()) - present
	}
	return absent
}

// workloadsOf counts the pods by their workload.
func (p *plan) workloadsOf(pods []object) map[object]int {
	counts := map[object]int{}
	for _, pod := range pods {
		if workload := p.workloadOf(pod); workload.exists() {
			counts[workload]++
		}
	}
	return counts
}

// workloadOf returns the Deployment, ReplicaSet or StatefulSet that says how many such pods there should be.
func (p *plan) workloadOf(o object) object {
	for _, kind := range []schema.GroupKind{deploymentKind, replicaSetKind, statefulSetKind} {
		if reference := o.controller(); reference["kind"] == kind.Kind {
			owner := p.find(kind, o.GetNamespace(), at[string](reference, "name"))
			if owner.exists() && kind == replicaSetKind && owner.controller()["kind"] == deploymentKind.Kind {
				return p.workloadOf(owner)
			}
			return owner
		}
	}
	return object{}
}
