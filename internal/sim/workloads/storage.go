package workloads

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// A real server adds these as an object is made. Its controllers add them too, where it has not.
const claimProtection, volumeProtection = "kubernetes.io/pvc-protection", "kubernetes.io/pv-protection"

// bindClaim gives a claim the room that it asks for. No PersistentVolume is made
// for it, but one that it names is reserved.
func (p *plan) bindClaim(claim object) {
	p.addFinalizer(claim, claimProtection)
	if claim.phase() == "Lost" {
		return
	}
	if volume := p.find(volumeKind, "", claim.text("spec", "volumeName")); volume.exists() && volume.part("spec", "claimRef") == nil {
		p.patch(volume, fields{"spec": fields{"claimRef": fields{
			"apiVersion": "v1", "kind": claimKind.Kind, "namespace": claim.GetNamespace(), "name": claim.GetName(), "uid": claim.GetUID(),
		}}})
	}
	size, asked := claim.text("status", "capacity", "storage"), claim.text("spec", "resources", "requests", "storage")
	grows := exceeds(asked, size)
	if claim.phase() == "Bound" && !grows {
		return
	}
	details := fields{"accessModes": at[[]any](claim.Object, "spec", "accessModes")}
	if grows {
		details["capacity"] = fields{"storage": asked}
	}
	p.setStatus(claim, status{texts: map[string]string{"phase": "Bound"}, details: details})
}

// exceeds compares two quantities, of which an absent one is zero.
func exceeds(a, b string) bool {
	first, _ := resource.ParseQuantity(a)
	second, _ := resource.ParseQuantity(b)
	return first.Cmp(second) > 0
}

// releaseClaim lets a deleted claim go once no pod that has started, and has not been shut down, uses it.
func (p *plan) releaseClaim(claim object) {
	used := slices.ContainsFunc(p.index(podKind).all, func(pod object) bool {
		shutDown := pod.terminating() && !inGracePeriod(pod)
		return pod.GetNamespace() == claim.GetNamespace() && !shutDown && (pod.node() != "" || pod.phase() != "Pending") &&
			slices.ContainsFunc(entries(pod.Object, "spec", "volumes"), func(volume fields) bool {
				return at[string](volume, "persistentVolumeClaim", "claimName") == claim.GetName()
			})
	})
	if !used {
		p.removeFinalizer(claim, claimProtection)
	}
}

func (p *plan) volumePhase(volume object) string {
	uid := volume.text("spec", "claimRef", "uid")
	switch claim := p.find(claimKind, volume.text("spec", "claimRef", "namespace"), volume.text("spec", "claimRef", "name")); {
	case claim.exists() && (uid == "" || uid == string(claim.GetUID())):
		return "Bound"
	case uid == "":
		return "Available"
	}
	return "Released"
}

// trackVolume keeps a volume's phase. It reclaims none.
func (p *plan) trackVolume(volume object) {
	p.addFinalizer(volume, volumeProtection)
	if volume.phase() != "Failed" {
		p.report(volume, status{texts: map[string]string{"phase": p.volumePhase(volume)}})
	}
}

// releaseVolume lets a deleted volume go once no claim is bound to it.
func (p *plan) releaseVolume(volume object) {
	if p.volumePhase(volume) != "Bound" {
		p.removeFinalizer(volume, volumeProtection)
	}
}
