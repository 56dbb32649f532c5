package workloads

import (
	"fmt"
	"hash/crc32"
	"slices"
)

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
func ready(pod object) bool    { return active(pod) && pod.condition("Ready") == "True" }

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

// runPod does the kubelet's work. A pod needs no node to run.
func (p *plan) runPod(pod object) {
	if finished(pod) || len(entries(pod.Object, "spec", "schedulingGates")) > 0 {
		return
	}
	if runsToCompletion(pod) {
		p.setStatus(pod, podStatus(pod, "Succeeded", false))
		return
	}
	gatesOpen := !slices.ContainsFunc(entries(pod.Object, "spec", "readinessGates"), func(gate fields) bool {
		return pod.condition(at[string](gate, "conditionType")) != "True"
	})
	if pod.phase() != "Running" || pod.condition("Ready") != truth(gatesOpen) {
		p.setStatus(pod, podStatus(pod, "Running", gatesOpen))
	}
}

// runsToCompletion tells a task from a server. An operator may well give its
// servers no restarts, so of controlled pods only a Job's are tasks.
func runsToCompletion(pod object) bool {
	if controller := pod.controller(); controller != nil {
		return controller["kind"] == jobKind.Kind && controller["apiVersion"] == "batch/v1"
	}
	policy := pod.text("spec", "restartPolicy")
	return (policy == "Never" || policy == "OnFailure") && pod.phase() != "Running"
}

func podStatus(pod object, phase string, isReady bool) status {
	running, reason := phase == "Running", ""
	if !running {
		reason = "PodCompleted"
	}
	details := fields{
		"startTime":             pod.created(),
		"containerStatuses":     containerStatuses(pod, "containers", func(fields) bool { return running }),
		"initContainerStatuses": containerStatuses(pod, "initContainers", func(c fields) bool { return running && c["restartPolicy"] == "Always" }),
	}
	if pod.text("status", "podIP") == "" {
		sum := checksum(pod)
		address := fmt.Sprintf("10.244.%d.%d", sum>>8&0xff, 1+sum%254)
		details["podIP"], details["podIPs"] = address, []fields{{"ip": address}}
	}
	return status{texts: map[string]string{"phase": phase}, details: details, conditions: []condition{
		{"PodScheduled", "True", ""}, {"Initialized", "True", reason}, {"ContainersReady", truth(running), reason}, {"Ready", truth(isReady), reason},
	}}
}

// checksum gives an object the same address in every run.
func checksum(o object) uint32 { return crc32.ChecksumIEEE([]byte(o.GetName())) }

func containerStatuses(pod object, list string, runs func(container fields) bool) []fields {
	var all []fields
	for _, container := range entries(pod.Object, "spec", list) {
		running := runs(container)
		state := fields{"terminated": fields{"exitCode": 0, "reason": "Completed", "startedAt": pod.created(), "finishedAt": pod.created()}}
		if running {
			state = fields{"running": fields{"startedAt": pod.created()}}
		}
		all = append(all, fields{
			"name": container["name"], "image": container["image"], "state": state,
			"started": running, "ready": running || list == "initContainers",
		})
	}
	return all
}

// stopPod ends a deleted pod's grace period.
func (p *plan) stopPod(pod object) {
	if pod.number("metadata", "deletionGracePeriodSeconds") > 0 {
		p.remove(pod)
	}
	p.removeFinalizer(pod, "batch.kubernetes.io/job-tracking")
}
