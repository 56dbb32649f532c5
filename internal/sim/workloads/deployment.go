package workloads

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	templateHashLabel  = appsv1.DefaultDeploymentUniqueLabelKey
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
	slices.SortStableFunc(r.old, func(a, b object) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	template := withoutHash(deployment.template())
	if i := slices.IndexFunc(r.old, func(set object) bool { return reflect.DeepEqual(withoutHash(set.template()), template) }); i >= 0 {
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

// advance rolls out in one stride: all new pods come before the old ones go or,
// with the Recreate strategy, after.
func (r rollout) advance() {
	wanted, next := r.deployment.replicas(), 1
	if len(r.old) > 0 {
		next = revisionOf(r.old[len(r.old)-1]) + 1
	}
	switch {
	case r.deployment.text("spec", "strategy", "type") == "Recreate" && !r.retired():
		r.retire()
	case !r.current.exists():
		r.createReplicaSet(next)
	case revisionOf(r.current) < next:
		r.patch(r.current, fields{"metadata": fields{"annotations": fields{revisionAnnotation: strconv.Itoa(next)}}})
	case r.current.replicas() != wanted:
		r.scale(r.current, wanted)
	case r.available(r.current) < wanted:
	case !r.retired():
		r.retire()
	default:
		for _, set := range beyondHistory(r.deployment, r.old) {
			r.remove(set)
		}
	}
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

func (r rollout) retire() {
	for _, set := range r.old {
		r.scale(set, 0)
	}
}

func (r rollout) scale(set object, replicas int) {
	if set.replicas() != replicas {
		r.patch(set, fields{"spec": fields{"replicas": replicas}})
	}
}

func (r rollout) createReplicaSet(revision int) {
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
			"replicas": d.replicas(), "minReadySeconds": d.number("spec", "minReadySeconds"), "template": template,
			"selector": merged(d.part("spec", "selector"), fields{"matchLabels": merged(d.part("spec", "selector", "matchLabels"), hashed)}),
		}})
}

func (r rollout) status() status {
	d, wanted := r.deployment, r.deployment.replicas()
	var all, updated, available, asked int
	for _, set := range r.all() {
		pods := standingFor(count(r.controlled(set, podKind), active), set.replicas())
		all, available, asked = all+pods, available+r.available(set), asked+set.replicas()
		if set == r.current {
			updated = pods
		}
	}
	isAvailable := condition{"Available", "True", "MinimumReplicasAvailable"}
	if spare, _ := d.share(wanted, false, "spec", "strategy", "rollingUpdate", "maxUnavailable"); available < wanted-spare {
		isAvailable = condition{"Available", "False", "MinimumReplicasUnavailable"}
	}
	progress := condition{"Progressing", "True", "ReplicaSetUpdated"}
	switch {
	case d.flag("spec", "paused"):
		progress = condition{"Progressing", "Unknown", "DeploymentPaused"}
	case all == wanted && updated == wanted && available == wanted:
		progress.reason = "NewReplicaSetAvailable"
	}
	s := status{conditions: []condition{isAvailable, progress}, counts: map[string]int{
		"observedGeneration": int(d.GetGeneration()), "replicas": all, "updatedReplicas": updated,
		"readyReplicas": available, "availableReplicas": available, "unavailableReplicas": max(0, asked-available),
	}}
	if r.current.exists() {
		s.annotations = fields{revisionAnnotation: strconv.Itoa(revisionOf(r.current))}
	}
	return s
}
