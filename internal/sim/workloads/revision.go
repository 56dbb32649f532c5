package workloads

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
)

const revisionLabel = appsv1.ControllerRevisionHashLabelKey

// revisions are the ControllerRevisions in which a StatefulSet or a DaemonSet records its templates.
type revisions struct {
	owner object
	// latest has the owner's template. It does not exist until it has been recorded.
	latest object
	all    []object
}

// syncRevisions records the owner's template, and drops the oldest records that none of its pods needs.
func (p *plan) syncRevisions(owner object, pods []object) revisions {
	r := revisions{owner: owner, all: p.children(owner, revisionKind)}
	slices.SortStableFunc(r.all, func(a, b object) int { return cmp.Compare(a.number("revision"), b.number("revision")) })
	// A record is a strategic merge patch, which `kubectl rollout undo` sends.
	record, last := merged(owner.template(), fields{"$patch": "replace"}), 0
	for _, revision := range r.all {
		last = revision.number("revision")
		if same(revision.part("data", "spec", "template"), record) {
			r.latest = revision
		}
	}
	switch {
	case !r.latest.exists():
		name, hash := p.revisionName(owner, revisionKind)
		p.create(owner, revisionKind, name, fields{
			"labels":          merged(at[fields](owner.template(), "metadata", "labels"), fields{revisionLabel: hash}),
			"ownerReferences": []fields{owner.asController()},
		}, fields{"revision": last + 1, "data": fields{"spec": fields{"template": record}}})
	case r.latest.number("revision") < last:
		p.patch(r.latest, fields{"revision": last + 1})
	default:
		unused := filter(r.all, func(revision object) bool {
			return revision != r.latest && !slices.ContainsFunc(pods, func(pod object) bool { return labelledWith(pod, revision) })
		})
		for _, revision := range beyondHistory(owner, unused) {
			p.remove(revision)
		}
	}
	return r
}

// labelledWith reports whether a pod names the revision: a StatefulSet's does so by name, a DaemonSet's by hash.
func labelledWith(pod, revision object) bool {
	label := pod.labels().Get(revisionLabel)
	return label != "" && (label == revision.GetName() || label == revision.labels().Get(revisionLabel))
}

func templateIn(revision object) fields {
	template := merged(revision.part("data", "spec", "template"))
	delete(template, "$patch")
	return template
}

// made reports whether a pod was made from that revision. A given pod may name
// none that is known, and is not to be replaced for that alone: its images and annotations tell.
func (r revisions) made(pod, revision object) bool {
	if slices.ContainsFunc(r.all, func(known object) bool { return labelledWith(pod, known) }) {
		return labelledWith(pod, revision)
	}
	template := templateIn(revision)
	return includes(imagesOf(pod.Object), imagesOf(template)) &&
		includes(pod.part("metadata", "annotations"), at[fields](template, "metadata", "annotations"))
}

func (r revisions) upToDate(pod object) bool { return r.made(pod, r.latest) }

// rolls reports whether the owner replaces its outdated pods by itself.
func (r revisions) rolls() bool { return r.owner.text("spec", "updateStrategy", "type") != "OnDelete" }
