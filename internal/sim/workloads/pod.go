package workloads

// maxPods is the most pods that one workload is given. Once it has them, its
// status counts the rest as if they were there.
const maxPods = 10

// standingFor returns the number that n pods stand for, where that many are wanted.
func standingFor(n, wanted int) int {
	if n >= maxPods {
		return max(n, wanted)
	}
	return n
}

func (o object) phase() string { return o.text("status", "phase") }
func (o object) node() string  { return o.text("spec", "nodeName") }

func finished(pod object) bool { return pod.phase() == "Succeeded" || pod.phase() == "Failed" }
func active(pod object) bool   { return !pod.terminating() && !finished(pod) }
func ready(pod object) bool    { return !pod.terminating() && serving(pod) }

// serving also holds for a deleted pod whose containers have yet to stop.
func serving(pod object) bool { return !finished(pod) && pod.condition("Ready") == "True" }

// createPod makes a pod from a template. It is put on a node at once, if any will have it.
func (p *plan) createPod(owner object, name string, template fields) {
	spec := at[fields](template, "spec")
	if at[string](spec, "nodeName") == "" && spec["schedulingGates"] == nil {
		spec = merged(spec, fields{"nodeName": p.nodeFor(spec)})
	}
	p.create(owner, podKind, name, fields{
		"labels":          at[fields](template, "metadata", "labels"),
		"annotations":     at[fields](template, "metadata", "annotations"),
		"finalizers":      at[[]any](template, "metadata", "finalizers"),
		"ownerReferences": []fields{owner.asController()},
	}, fields{"spec": spec})
}

// withMetadata returns a template that has more "labels" or "annotations".
func withMetadata(template fields, which string, more fields) fields {
	metadata := at[fields](template, "metadata")
	return merged(template, fields{"metadata": merged(metadata, fields{which: merged(at[fields](metadata, which), more)})})
}

func withSpec(template, more fields) fields {
	return merged(template, fields{"spec": merged(at[fields](template, "spec"), more)})
}
