package workloads

import "slices"

func (p *plan) syncReplicaSet(set object) {
	pods, wanted := filter(p.children(set, podKind), active), set.replicas()
	name, annotations := p.nextPodName(set)
	switch {
	case len(pods) < min(wanted, maxPods):
		p.createPod(set, name, set.template())
	case len(pods) > wanted:
		p.remove(leastMissed(pods))
	}
	all, available := standingFor(len(pods), wanted), p.available(set)
	p.report(set, status{annotations: annotations, counts: map[string]int{
		"observedGeneration": int(set.GetGeneration()),
		"replicas":           all, "fullyLabeledReplicas": all, "readyReplicas": available, "availableReplicas": available,
	}})
}

// available counts a ReplicaSet's ready pods.
func (p *plan) available(set object) int {
	return standingFor(count(p.controlled(set, podKind), ready), set.replicas())
}

// leastMissed picks the pod to give up: one that is not ready, or else the last.
func leastMissed(pods []object) object {
	if i := slices.IndexFunc(pods, func(pod object) bool { return !ready(pod) }); i >= 0 {
		return pods[i]
	}
	return pods[len(pods)-1]
}
