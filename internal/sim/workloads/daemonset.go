package workloads

import "slices"

// daemons is a DaemonSet with its pods.
type daemons struct {
	*plan
	revisions
	set object
	// nodes are those that are to have a pod.
	nodes  []object
	byNode map[string][]object
}

// syncDaemonSet keeps one pod on each node that will have it.
func (p *plan) syncDaemonSet(set object) {
	p.provideNode()
	pods := p.children(set, podKind)
	d := daemons{plan: p, revisions: p.syncRevisions(set, pods), set: set, byNode: map[string][]object{}}
	if !d.latest.exists() {
		return
	}
	// The count is kept on the revision, to leave the user's own object as it is.
	name, annotations := p.nextPodName(d.latest)
	if annotations != nil {
		p.reports = append(p.reports, patchOf(d.latest, "", fields{"metadata": fields{"annotations": annotations}}))
	}
	spec := at[fields](set.template(), "spec")
	d.nodes = filter(p.index(nodeKind).all, func(node object) bool { return selects(spec, node) && !repels(node, spec, false) })
	for _, pod := range pods {
		d.place(pod)
	}
	for _, node := range d.nodes {
		if len(d.byNode[node.GetName()]) == 0 {
			d.createOn(node, name)
		}
	}
	if d.rolls() {
		d.update(name)
	}
	p.report(set, d.status())
}

// place notes a pod's node, and removes the pod if it should not be there.
func (d daemons) place(pod object) {
	spec, node := at[fields](d.set.template(), "spec"), d.find(nodeKind, "", pod.node())
	twin := slices.ContainsFunc(d.byNode[pod.node()], func(other object) bool { return active(other) && d.upToDate(other) == d.upToDate(pod) })
	if !pod.terminating() && (!node.exists() || !selects(spec, node) || repels(node, spec, true) || twin || finished(pod)) {
		d.remove(pod)
	}
	if node.exists() && !finished(pod) {
		d.byNode[pod.node()] = append(d.byNode[pod.node()], pod)
	}
}

func (d daemons) createOn(node object, name string) {
	template := withMetadata(d.set.template(), "labels", fields{revisionLabel: d.latest.labels().Get(revisionLabel)})
	d.createPod(d.set, name, withSpec(template, fields{"nodeName": node.GetName()}))
}

// on returns a node's outdated pod and its new one. Either may not exist.
func (d daemons) on(node object) (old, latest object) {
	for _, pod := range filter(d.byNode[node.GetName()], active) {
		if d.upToDate(pod) {
			latest = pod
		} else {
			old = pod
		}
	}
	return old, latest
}

// update replaces outdated pods, on as many nodes at a time as the strategy allows.
func (d daemons) update(name string) {
	surge, _ := d.set.share(len(d.nodes), true, "spec", "updateStrategy", "rollingUpdate", "maxSurge")
	spare, _ := d.set.share(len(d.nodes), true, "spec", "updateStrategy", "rollingUpdate", "maxUnavailable")
	busy := count(d.nodes, func(node object) bool {
		old, latest := d.on(node)
		if surge > 0 {
			return old.exists() && latest.exists()
		}
		return !old.exists() && (!latest.exists() || !ready(latest))
	})
	for _, node := range d.nodes {
		switch old, latest := d.on(node); {
		case !old.exists():
		case latest.exists():
			if ready(latest) || !ready(old) {
				d.remove(old)
			}
		case ready(old) && busy >= max(1, surge, spare):
		case surge > 0:
			d.createOn(node, name)
		default:
			d.remove(old)
		}
	}
}

func (d daemons) status() status {
	var scheduled, updated, available int
	for _, node := range d.nodes {
		pods := d.byNode[node.GetName()]
		if len(pods) == 0 {
			continue
		}
		// The oldest speaks for the node.
		pod := pods[max(0, slices.IndexFunc(pods, func(pod object) bool { return !d.upToDate(pod) }))]
		scheduled++
		if d.upToDate(pod) {
			updated++
		}
		if serving(pod) {
			available++
		}
	}
	return status{counts: map[string]int{
		"observedGeneration": int(d.set.GetGeneration()), "desiredNumberScheduled": len(d.nodes), "currentNumberScheduled": scheduled,
		"updatedNumberScheduled": updated, "numberReady": available, "numberAvailable": available,
		"numberUnavailable": len(d.nodes) - available, "numberMisscheduled": len(d.byNode) - scheduled,
	}}
}
