package workloads

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// members is a StatefulSet with its pods.
type members struct {
	*plan
	revisions
	set object
	// pods are in the order of their ordinals.
	pods []object
	// current is the revision that the last finished rollout left, or else the latest.
	current object
	// The pods that are wanted have ordinals from first up to, but not including, end.
	first, end int
}

func (p *plan) syncStatefulSet(set object) {
	m := members{plan: p, set: set, first: set.number("spec", "ordinals", "start")}
	m.end = m.first + set.replicas()
	m.pods = filter(p.children(set, podKind), func(pod object) bool { return m.ordinal(pod) >= 0 })
	slices.SortFunc(m.pods, func(a, b object) int { return cmp.Compare(m.ordinal(a), m.ordinal(b)) })
	m.revisions = p.syncRevisions(set, m.pods)
	if !m.latest.exists() {
		return
	}
	m.current = cmp.Or(p.find(revisionKind, set.GetNamespace(), set.text("status", "currentRevision")), m.latest)
	if (m.fill() || m.parallel()) && (m.trim() || m.parallel()) && m.rolls() {
		m.update()
	}
	m.dropClaims()
	p.report(set, m.status())
}

func ordinalOf(set, pod object) (int, bool) {
	suffix, named := strings.CutPrefix(pod.GetName(), set.GetName()+"-")
	ordinal, err := strconv.Atoi(suffix)
	return ordinal, named && err == nil && ordinal >= 0
}

// ordinal is negative for a pod whose name is not one of the set's.
func (m members) ordinal(pod object) int {
	if ordinal, named := ordinalOf(m.set, pod); named {
		return ordinal
	}
	return -1
}

func (m members) parallel() bool { return m.set.text("spec", "podManagementPolicy") == "Parallel" }

func (m members) wants(ordinal int) bool { return ordinal >= m.first && ordinal < m.end }

func (m members) partition() int {
	return m.first + m.set.number("spec", "updateStrategy", "rollingUpdate", "partition")
}

// fill brings up the wanted pods, and reports whether all are ready.
func (m members) fill() bool {
	full := true
	for ordinal := m.first; ordinal < min(m.end, m.first+maxPods); ordinal++ {
		name := fmt.Sprint(m.set.GetName(), "-", ordinal)
		pod, hasClaims := m.find(podKind, m.set.GetNamespace(), name), m.provideClaims(name)
		switch {
		case !pod.exists():
			if hasClaims {
				m.createMember(name, ordinal)
			}
		case !slices.Contains(m.pods, pod):
		case ready(pod):
			continue
		case finished(pod) && !pod.terminating():
			m.remove(pod)
		}
		full = false
		if !m.parallel() {
			break
		}
	}
	return full
}

// trim removes the pods that are not wanted, from the last on, and reports whether none is left.
func (m members) trim() bool {
	surplus := filter(m.pods, func(pod object) bool { return !m.wants(m.ordinal(pod)) })
	for _, pod := range slices.Backward(surplus) {
		if !pod.terminating() {
			m.handOverClaims(pod)
			m.remove(pod)
		}
		if !m.parallel() {
			break
		}
	}
	return len(surplus) == 0
}

// handOverClaims makes a pod the owner of the claims that are to go with it.
func (m members) handOverClaims(pod object) {
	for _, template := range m.claimTemplates() {
		claim := m.find(claimKind, pod.GetNamespace(), claimName(template, pod.GetName()))
		if m.deletesClaims("whenScaled") && claim.exists() && claim.controller()["uid"] != string(pod.GetUID()) {
			m.patch(claim, fields{"metadata": fields{"ownerReferences": append(claim.ownersBut(m.set.GetUID()), pod.asController())}})
		}
	}
}

// dropClaims removes those once their pod has gone, which so needs no garbage collector.
func (m members) dropClaims() {
	if !m.deletesClaims("whenScaled") {
		return
	}
	for _, claim := range m.index(claimKind).all {
		owner := claim.controller()
		pod := at[string](owner, "name")
		if claim.GetNamespace() == m.set.GetNamespace() && !claim.terminating() && owner["kind"] == podKind.Kind &&
			strings.HasPrefix(pod, m.set.GetName()+"-") && !m.find(podKind, claim.GetNamespace(), pod).exists() {
			m.remove(claim)
		}
	}
}

// update removes the last outdated pod, for fill to make again, once all after it are ready.
func (m members) update() {
	wanted := filter(m.pods, func(pod object) bool { return m.wants(m.ordinal(pod)) })
	if len(wanted) < min(m.set.replicas(), maxPods) {
		return
	}
	for _, pod := range slices.Backward(wanted) {
		switch {
		case m.ordinal(pod) < m.partition():
			return
		case !m.upToDate(pod) && !pod.terminating():
			m.remove(pod)
			return
		case !ready(pod):
			return
		}
	}
}

func (m members) createMember(name string, ordinal int) {
	revision := m.latest
	if m.rolls() && ordinal < m.partition() {
		revision = m.current
	}
	template := withMetadata(templateIn(revision), "labels", fields{
		revisionLabel: revision.GetName(), appsv1.StatefulSetPodNameLabel: name, appsv1.PodIndexLabel: strconv.Itoa(ordinal),
	})
	var volumes []fields
	for _, claim := range m.claimTemplates() {
		volumes = append(volumes, fields{"name": at[string](claim, "metadata", "name"), "persistentVolumeClaim": fields{"claimName": claimName(claim, name)}})
	}
	for _, volume := range entries(template, "spec", "volumes") {
		if !slices.ContainsFunc(volumes, func(claimed fields) bool { return claimed["name"] == volume["name"] }) {
			volumes = append(volumes, volume)
		}
	}
	m.createPod(m.set, name, withSpec(template, fields{"hostname": name, "subdomain": m.set.text("spec", "serviceName"), "volumes": volumes}))
}

func (m members) claimTemplates() []fields {
	return entries(m.set.Object, "spec", "volumeClaimTemplates")
}

func claimName(template fields, pod string) string {
	return at[string](template, "metadata", "name") + "-" + pod
}

func (m members) deletesClaims(when string) bool {
	return m.set.text("spec", "persistentVolumeClaimRetentionPolicy", when) == "Delete"
}

// provideClaims makes the claims of the pod with that name, and reports whether it can use them all.
func (m members) provideClaims(pod string) bool {
	usable, owns := true, m.deletesClaims("whenDeleted")
	for _, template := range m.claimTemplates() {
		claim := m.find(claimKind, m.set.GetNamespace(), claimName(template, pod))
		switch {
		case !claim.exists():
			usable = false
			m.createClaim(template, pod)
		case claim.terminating():
			usable = false
		case owns && claim.controller() == nil:
			m.adopt(m.set, claim)
		case !owns && claim.controller()["uid"] == string(m.set.GetUID()):
			m.patch(claim, fields{"metadata": fields{"ownerReferences": claim.ownersBut(m.set.GetUID())}})
		}
	}
	return usable
}

func (m members) createClaim(template fields, pod string) {
	metadata := merged(at[fields](template, "metadata"), fields{
		"labels": merged(at[fields](template, "metadata", "labels"), m.set.part("spec", "selector", "matchLabels")),
	})
	if m.deletesClaims("whenDeleted") {
		metadata["ownerReferences"] = []fields{m.set.asController()}
	}
	m.create(m.set, claimKind, claimName(template, pod), metadata, fields{"spec": template["spec"]})
}

func (m members) status() status {
	wanted, live := m.set.replicas(), filter(m.pods, active)
	all, available := standingFor(len(m.pods), wanted), standingFor(count(m.pods, serving), wanted)
	current, updated := m.current, count(live, m.upToDate)
	unchanged := count(live, func(pod object) bool { return m.made(pod, current) })
	// The pods beyond maxPods are updated from the partition on.
	if absent := all - len(m.pods); current == m.latest {
		updated, unchanged = updated+absent, unchanged+absent
	} else {
		rolled := min(absent, max(0, m.end-m.partition()))
		updated, unchanged = updated+rolled, unchanged+absent-rolled
	}
	if m.rolls() && all == wanted && updated == wanted && available == wanted {
		current, unchanged = m.latest, updated
	}
	return status{
		texts: map[string]string{"currentRevision": current.GetName(), "updateRevision": m.latest.GetName()},
		counts: map[string]int{
			"observedGeneration": int(m.set.GetGeneration()), "replicas": all, "readyReplicas": available, "availableReplicas": available,
			"currentReplicas": unchanged, "updatedReplicas": updated,
		},
	}
}
