package workloads

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	templateHashLabel  = appsv1.DefaultDeploymentUniqueLabelKey
	rolledOut          = "NewReplicaSetAvailable"
	// defaultHistoryLimit is the default of spec.revisionHistoryLimit.
	defaultHistoryLimit = 10
)

// A rollout is a Deployment with its ReplicaSets.
type rollout struct {
	*plan
	deployment object
	// current has the Deployment's template, if any has. old are the others, oldest first.
	current object
	old     []object
}

func (p *plan) syncDeployment(deployment object) {
	r := rollout{plan: p, deployment: deployment, old: p.children(deployment, replicaSetKind)}
	if wanted := deployment.replicas(); p.Podless && len(r.old) == 0 && !deployment.flag("spec", "paused") {
		p.report(deployment, r.statusWith(replicas{wanted, wanted, wanted, wanted}, max(1, revisionOf(deployment))))
		return
	}
	slices.SortStableFunc(r.old, func(a, b object) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	template := withoutHash(deployment.template())
	if i := slices.IndexFunc(r.old, func(set object) bool { return same(withoutHash(set.template()), template) }); i >= 0 {
		r.current = r.old[i]
		r.old = slices.Delete(r.old, i, i+1)
	}
	if deployment.flag("spec", "paused") {
		r.onlyScale()
	} else {
		r.advance()
	}
	p.report(deployment, r.status())
}

func revisionOf(set object) int {
	revision, _ := strconv.Atoi(set.annotation(revisionAnnotation))
	return revision
}

func withoutHash(template fields) fields {
	return withMetadata(template, "labels", fields{templateHashLabel: nil})
}

func (r rollout) all() []object {
	if r.current.exists() {
		return append(slices.Clip(r.old), r.current)
	}
	return r.old
}

// advance takes the next step of a rollout.
func (r rollout) advance() {
	wanted, next := r.deployment.replicas(), 1
	if len(r.old) > 0 {
		next = revisionOf(r.old[len(r.old)-1]) + 1
	}
	surge, _ := r.leeway()
	room := max(0, wanted+surge-asked(r.all()))
	switch {
	case r.recreates() && !r.retired():
		for _, set := range r.old {
			r.scale(set, 0)
		}
	case !r.current.exists():
		r.createReplicaSet(next, min(wanted, room))
	case revisionOf(r.current) < next:
		r.patch(r.current, fields{"metadata": fields{"annotations": fields{revisionAnnotation: strconv.Itoa(next)}}})
	case r.current.replicas() > wanted, r.current.replicas() < wanted && room > 0:
		r.scale(r.current, min(wanted, r.current.replicas()+room))
	case asked(r.old) > 0:
		r.shrinkOld()
	case r.available(r.current) >= wanted:
		for _, set := range beyondHistory(r.deployment, r.old) {
			r.remove(set)
		}
	}
}

func (r rollout) recreates() bool { return r.deployment.text("spec", "strategy", "type") == "Recreate" }

// leeway returns how many pods there may be beyond those that are wanted, and how many of those may be unavailable.
func (r rollout) leeway() (surge, spare int) {
	wanted := r.deployment.replicas()
	if r.recreates() {
		return 0, 0
	}
	surge, _ = r.deployment.share(wanted, true, "spec", "strategy", "rollingUpdate", "maxSurge")
	spare, _ = r.deployment.share(wanted, false, "spec", "strategy", "rollingUpdate", "maxUnavailable")
	if surge <= 0 && spare <= 0 {
		spare = 1
	}
	if wanted > maxPods {
		// Pods that are only counted cannot be replaced a few at a time.
		surge = wanted
	}
	return max(0, surge), max(0, min(spare, wanted))
}

func asked(sets []object) (replicas int) {
	for _, set := range sets {
		replicas += set.replicas()
	}
	return replicas
}

// shrinkOld gives up as many old pods as can be spared, first those that are not ready.
func (r rollout) shrinkOld() {
	_, spare := r.leeway()
	excess := asked(r.old) + r.available(r.current) - (r.deployment.replicas() - spare)
	if excess <= 0 {
		return
	}
	for _, set := range r.old {
		if unready := set.replicas() - r.available(set); unready > 0 {
			r.scale(set, set.replicas()-min(unready, excess))
			return
		}
	}
	oldest := r.old[slices.IndexFunc(r.old, func(set object) bool { return set.replicas() > 0 })]
	r.scale(oldest, max(0, oldest.replicas()-excess))
}

// beyondHistory returns those of an owner's old records, oldest first, that it no longer keeps.
func beyondHistory(owner object, old []object) []object {
	old = filter(old, func(o object) bool { return !o.terminating() })
	return old[:max(0, len(old)-max(0, owner.numberOr(defaultHistoryLimit, "spec", "revisionHistoryLimit")))]
}

// onlyScale is all that happens to a paused Deployment.
func (r rollout) onlyScale() {
	all := r.all()
	switch inUse := filter(all, func(set object) bool { return set.replicas() > 0 }); {
	case len(inUse) == 1:
		r.scale(inUse[0], r.deployment.replicas())
	case len(inUse) == 0 && len(all) > 0:
		r.scale(all[len(all)-1], r.deployment.replicas())
	}
}

func (r rollout) retired() bool {
	return !slices.ContainsFunc(r.old, func(set object) bool {
		return set.replicas() > 0 || slices.ContainsFunc(r.controlled(set, podKind), func(pod object) bool { return !finished(pod) })
	})
}

func (r rollout) scale(set object, replicas int) {
	if set.replicas() != replicas {
		r.patch(set, fields{"spec": fields{"replicas": replicas}})
	}
}

func (r rollout) createReplicaSet(revision, replicas int) {
	d := r.deployment
	name, hash := r.revisionName(d, replicaSetKind)
	hashed := fields{templateHashLabel: hash}
	template := withMetadata(d.template(), "labels", hashed)
	// `kubectl rollout undo` takes the Deployment's annotations back from here.
	annotations := merged(d.part("metadata", "annotations"), fields{revisionAnnotation: strconv.Itoa(revision)})
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	r.create(d, replicaSetKind, name,
		fields{"labels": at[fields](template, "metadata", "labels"), "annotations": annotations, "ownerReferences": []fields{d.asController()}},
		fields{"spec": fields{
			"replicas": replicas, "minReadySeconds": d.number("spec", "minReadySeconds"), "template": template,
			"selector": merged(d.part("spec", "selector"), fields{"matchLabels": merged(d.part("spec", "selector", "matchLabels"), hashed)}),
		}})
}

// wasComplete reports whether no ReplicaSet has taken over since a rollout was complete. To scale is then no progress.
func (r rollout) wasComplete() bool {
	return r.deployment.conditionOf("Progressing")["reason"] == rolledOut &&
		(!r.current.exists() || r.deployment.annotation(revisionAnnotation) == r.current.annotation(revisionAnnotation))
}

// replicas counts a Deployment's pods.
type replicas struct{ asked, all, updated, available int }

func (r rollout) status() status {
	n, revision := replicas{asked: asked(r.all())}, 0
	for _, set := range r.all() {
		pods := standingFor(count(r.controlled(set, podKind), active), set.replicas())
		n.all, n.available = n.all+pods, n.available+r.available(set)
		if set == r.current {
			n.updated, revision = pods, revisionOf(set)
		}
	}
	return r.statusWith(n, revision)
}

// statusWith takes the revision 0 while no ReplicaSet has the template.
func (r rollout) statusWith(n replicas, revision int) status {
	d, wanted := r.deployment, r.deployment.replicas()
	isAvailable := condition{"Available", "True", "MinimumReplicasAvailable"}
	if _, spare := r.leeway(); n.available < wanted-spare {
		isAvailable = condition{"Available", "False", "MinimumReplicasUnavailable"}
	}
	progress := condition{"Progressing", "True", "ReplicaSetUpdated"}
	switch {
	case d.flag("spec", "paused"):
		progress = condition{"Progressing", "Unknown", "DeploymentPaused"}
	case n.all == wanted && n.updated == wanted && n.available == wanted, n.all == n.updated && r.wasComplete():
		progress.reason = rolledOut
	}
	s := status{conditions: []condition{isAvailable, progress}, counts: map[string]int{
		"observedGeneration": int(d.GetGeneration()), "replicas": n.all, "updatedReplicas": n.updated,
		"readyReplicas": n.available, "availableReplicas": n.available, "unavailableReplicas": max(0, n.asked-n.available),
	}}
	if revision > 0 {
		s.annotations = fields{revisionAnnotation: strconv.Itoa(revision)}
	}
	return s
}
