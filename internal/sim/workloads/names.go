package workloads

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// serialAnnotation counts the pod names that an owner has used up. A real
// controller never uses a generated name twice, and code relies on that when it
// waits for a name to go.
const serialAnnotation = "racer.invalid/pod-names-used"

// digest returns that many characters which depend on the text alone, and spell no word.
func digest(text string, length int) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	hash := fnv.New64a()
	hash.Write([]byte(text))
	out := make([]byte, length)
	for i, rest := 0, hash.Sum64(); i < length; i, rest = i+1, rest/uint64(len(alphabet)) {
		out[i] = alphabet[rest%uint64(len(alphabet))]
	}
	return string(out)
}

// suffixed keeps a name within limit by shortening its start.
func suffixed(name, suffix string, limit int) string {
	return strings.TrimRight(name[:min(len(name), limit-len(suffix)-1)], ".") + "-" + suffix
}

// revisionName returns a free name for a record of the owner's template, and the hash in it.
//
// Only the images are hashed. The rest of a template can differ from run to run,
// as does the time that `kubectl rollout restart` writes, and names must not.
func (p *plan) revisionName(owner object, kind schema.GroupKind) (name, hash string) {
	images := imagesOf(owner.template())
	for collisions := 0; ; collisions++ {
		hash = digest(fmt.Sprint(collisions, images), 10)
		name = suffixed(owner.GetName(), hash, 253)
		if !p.find(kind, owner.GetNamespace(), name).exists() {
			return name, hash
		}
	}
}

// imagesOf returns the images of a pod or a template, by container.
func imagesOf(pod fields) fields {
	images := fields{}
	for _, container := range entries(pod, "spec", "containers") {
		images[at[string](container, "name")] = at[string](container, "image")
	}
	return images
}

// podName returns the first free name for a pod from that serial number on, and its number.
func (p *plan) podName(namespace, prefix string, from int) (name string, serial int) {
	for serial = from; ; serial++ {
		name = suffixed(prefix, digest(strconv.Itoa(serial)+prefix, 5), 63)
		if !p.find(podKind, namespace, name).exists() {
			return name, serial
		}
	}
}

// nextPodName returns a name that the keeper of the count has not used, and the
// annotations that bring its count up to date, if it is behind.
func (p *plan) nextPodName(keeper object) (name string, annotations fields) {
	used, _ := strconv.Atoi(keeper.annotation(serialAnnotation))
	name, serial := p.podName(keeper.GetNamespace(), keeper.GetName(), used)
	if serial != used {
		annotations = fields{serialAnnotation: strconv.Itoa(serial)}
	}
	return name, annotations
}
