package workloads

// syncDaemonSet keeps one pod on each node that will have it. With no Node stored, it is ready with none.
func (p *plan) syncDaemonSet(set object) {
	pods := p.children(set, podKind)
	r := p.syncRevisions(set, pods)
	if !r.latest.exists() {
		return
	}
	// The count is kept on the revision, to leave the user's own object as it is.
	name, annotations := p.nextPodName(r.latest)
	if annotations != nil {
		p.reports = append(p.reports, patchOf(r.latest, "", fields{"metadata": fields{"annotations": annotations}}))
	}
	spec := at[fields](set.template(), "spec")
	kept := p.keepOnePerNode(r, pods)
	var wanted, scheduled, updated, available int
	for _, node := range p.index(nodeKind).all {
		if !selects(spec, node) || repels(node, spec, false) {
			continue
		}
		wanted++
		pod := kept[node.GetName()]
		if !pod.exists() {
			template := withMetadata(set.template(), "labels", fields{revisionLabel: r.latest.labels().Get(revisionLabel)})
			p.createPod(set, name, withSpec(template, fields{"nodeName": node.GetName()}))
			continue
		}
		scheduled++
		if r.upToDate(pod) {
			updated++
		}
		if ready(pod) {
			available++
		}
	}
	p.report(set, status{counts: map[string]int{
		"observedGeneration": int(set.GetGeneration()), "desiredNumberScheduled": wanted, "currentNumberScheduled": scheduled,
		"updatedNumberScheduled": updated, "numberReady": available, "numberAvailable": available,
		"numberUnavailable": wanted - available, "numberMisscheduled": len(kept) - scheduled,
	}})
}

// keepOnePerNode removes the pods of a DaemonSet that have no place, and returns the others by node.
func (p *plan) keepOnePerNode(r revisions, pods []object) map[string]object {
	spec, kept := at[fields](r.owner.template(), "spec"), map[string]object{}
	for _, pod := range pods {
		switch node := p.find(nodeKind, "", pod.node()); {
		case pod.terminating():
		case !node.exists() || !selects(spec, node) || repels(node, spec, true),
			kept[pod.node()].exists(), finished(pod), r.rolls() && !r.upToDate(pod):
			p.remove(pod)
		default:
			kept[pod.node()] = pod
		}
	}
	return kept
}
