package workloads

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/kube"
)

const (
	// longestStop is how long containers take to stop, if their grace period allows it.
	longestStop, stopWakeUps = 30 * time.Second, 3
	// taskTime is how long a Job's pod runs. If it were over before a controller's next retry, any fault would change what that sees.
	taskTime, taskWakeUps = 10 * time.Second, 16
)

// runPod does the work of the scheduler and the kubelet. A pod that no node will have runs all the same.
func (p *plan) runPod(pod object) {
	if finished(pod) || len(entries(pod.Object, "spec", "schedulingGates")) > 0 {
		return
	}
	if pod.node() == "" && pod.phase() != "Running" {
		p.schedule(pod)
	}
	gatesOpen := !slices.ContainsFunc(entries(pod.Object, "spec", "readinessGates"), func(gate fields) bool {
		return pod.condition(at[string](gate, "conditionType")) != "True"
	})
	end := "Succeeded"
	if job := p.jobOf(pod); job.exists() && p.Fails != nil && p.Fails(job.Unstructured) {
		end = "Failed"
	}
	takesTime := ofJob(pod) && (p.Timed || p.Slow && end != "Failed")
	switch {
	case takesTime && pod.phase() == "Running":
		finish := Delayed{Request: p.podStatus(pod, end, false).request(pod, p.now())}
		if began, err := time.Parse(time.RFC3339, pod.text("status", "startTime")); err == nil && p.Timed {
			finish.At, finish.WakeUps = began.Add(taskTime), taskWakeUps
		}
		p.starts = append(p.starts, finish)
	case !takesTime && p.runsToCompletion(pod):
		p.start(pod, p.podStatus(pod, end, false))
	case pod.phase() != "Running" || pod.condition("Ready") != truth(gatesOpen):
		p.start(pod, p.podStatus(pod, "Running", gatesOpen))
	case slices.ContainsFunc(entries(pod.Object, "spec", "containers"), func(container fields) bool {
		return hasNewImage(container, statusOf(pod, "containers", container))
	}):
		p.start(pod, p.podStatus(pod, "Running", gatesOpen))
	}
}

func (p *plan) start(pod object, s status) {
	if p.Slow {
		p.starts = append(p.starts, Delayed{Request: s.request(pod, p.now())})
	} else {
		p.setStatus(pod, s)
	}
}

func ofJob(pod object) bool {
	controller := pod.controller()
	return controller["kind"] == jobKind.Kind && controller["apiVersion"] == "batch/v1"
}

func (p *plan) jobOf(pod object) object {
	if !ofJob(pod) {
		return object{}
	}
	return p.find(jobKind, pod.GetNamespace(), at[string](pod.controller(), "name"))
}

// runsToCompletion tells a task from a server. An operator may well give its
// servers no restarts, so of controlled pods only a Job's are tasks.
func (p *plan) runsToCompletion(pod object) bool {
	if pod.controller() != nil || p.Lasts != nil && p.Lasts(pod.Unstructured) {
		return ofJob(pod)
	}
	policy := pod.text("spec", "restartPolicy")
	return (policy == "Never" || policy == "OnFailure") && pod.phase() != "Running"
}

func inGracePeriod(pod object) bool { return pod.number("metadata", "deletionGracePeriodSeconds") > 0 }

// stopPod stops the containers of a deleted pod, and then ends its grace period.
func (p *plan) stopPod(pod object) {
	p.removeFinalizer(pod, batchv1.JobTrackingFinalizer)
	stop := deletionOf(pod, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	switch held := len(pod.GetFinalizers()) > 0; {
	case held && !finished(pod):
		// A server ends well when it is asked to. A task has been cut short.
		phase := "Succeeded"
		if p.runsToCompletion(pod) || pod.phase() != "Running" {
			phase = "Failed"
		}
		stop = p.podStatus(pod, phase, false).request(pod, p.now())
	case !inGracePeriod(pod):
		return
	}
	grace := time.Duration(pod.number("metadata", "deletionGracePeriodSeconds")) * time.Second
	switch {
	case finished(pod), grace == 0, !p.Timed && !p.Slow:
		p.changes = append(p.changes, stop)
	case p.Timed:
		// The timestamp is the end of the grace period.
		at := pod.GetDeletionTimestamp().Add(min(0, longestStop-grace))
		p.stops = append(p.stops, Delayed{Request: stop, At: at, WakeUps: stopWakeUps})
	default:
		p.stops = append(p.stops, Delayed{Request: stop})
	}
}

// Restart returns the request by which a kubelet says that a pod's first container has crashed, and is not ready yet.
// It reports whether the pod is one that this can happen to.
func Restart(stored *kube.Object, now time.Time) (kube.Request, bool) {
	p, pod := &plan{Options: Options{Now: now}}, object{stored}
	containers := p.containerStatuses(pod, "containers", "Running")
	if !ready(pod) || ofJob(pod) || pod.text("spec", "restartPolicy") == "Never" || len(containers) == 0 {
		return kube.Request{}, false
	}
	p.restart(containers[0], 1)
	containers[0]["ready"] = false
	const reason = "ContainersNotReady"
	return status{
		details: fields{"containerStatuses": containers}, conditions: []condition{{"ContainersReady", "False", reason}, {"Ready", "False", reason}},
	}.request(pod, p.now()), true
}

func (p *plan) podStatus(pod object, phase string, isReady bool) status {
	reason := map[string]string{"Succeeded": "PodCompleted", "Failed": "PodFailed"}[phase]
	details := fields{
		"startTime":             cmp.Or(pod.text("status", "startTime"), p.now()),
		"containerStatuses":     p.containerStatuses(pod, "containers", phase),
		"initContainerStatuses": p.containerStatuses(pod, "initContainers", phase),
	}
	if pod.text("status", "podIP") == "" {
		sum := checksum(pod)
		address := fmt.Sprintf("10.244.%d.%d", sum>>8&0xff, 1+sum%254)
		details["podIP"], details["podIPs"] = address, []fields{{"ip": address}}
	}
	return status{texts: map[string]string{"phase": phase}, details: details, conditions: []condition{
		{"PodScheduled", "True", ""}, {"Initialized", "True", ""}, {"ContainersReady", truth(phase == "Running"), reason}, {"Ready", truth(isReady), reason},
	}}
}

// checksum gives an object the same address in every run.
func checksum(o object) uint32 { return crc32.ChecksumIEEE([]byte(o.GetName())) }

// statusOf returns what a pod's status says of one of its "containers" or "initContainers", or nil.
func statusOf(pod object, list string, container fields) fields {
	for _, known := range entries(pod.Object, "status", list[:len(list)-1]+"Statuses") {
		if known["name"] == container["name"] {
			return known
		}
	}
	return nil
}

func hasNewImage(container, known fields) bool {
	running := at[string](known, "image")
	return running != "" && running != container["image"]
}

func (p *plan) containerStatuses(pod object, list, phase string) []fields {
	var all []fields
	for _, container := range entries(pod.Object, "spec", list) {
		known, prepares := statusOf(pod, list, container), list == "initContainers" && container["restartPolicy"] != "Always"
		running := phase == "Running" && !prepares
		s := merged(fields{"image": container["image"]}, known, fields{"name": container["name"], "started": running, "ready": running || prepares})
		switch {
		case running && hasNewImage(container, known):
			p.restart(s, 0)
			s["image"] = container["image"]
		case running:
			s["state"] = fields{"running": fields{"startedAt": p.startOf(known)}}
		case at[fields](known, "state", "terminated") != nil:
		case phase == "Failed" && !prepares:
			s["state"] = p.exit(known, 1)
		default:
			s["state"] = p.exit(known, 0)
		}
		all = append(all, s)
	}
	return all
}

func (p *plan) startOf(container fields) string {
	return cmp.Or(at[string](container, "state", "running", "startedAt"), p.now())
}

// exit returns the state of a container that ends now.
func (p *plan) exit(container fields, code int) fields {
	reason := "Completed"
	if code != 0 {
		reason = "Error"
	}
	return fields{"terminated": fields{"exitCode": code, "reason": reason, "startedAt": p.startOf(container), "finishedAt": p.now()}}
}

// restart changes a container's status to that of its next run.
func (p *plan) restart(container fields, code int) {
	container["lastState"], container["restartCount"] = p.exit(container, code), at[int64](container, "restartCount")+1
	container["state"] = fields{"running": fields{"startedAt": p.now()}}
}
