package workloads

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	defaultBackoffLimit = 6
	// longestUntimedLife is the longest time to live that runs out where time cannot be skipped.
	longestUntimedLife = time.Minute
)

// syncJob runs a Job's pods one after another.
func (p *plan) syncJob(job object) {
	if end := endOf(job); end != nil {
		p.expire(job, end)
		return
	}
	if cmp.Or(job.text("spec", "managedBy"), batchv1.JobControllerName) != batchv1.JobControllerName || job.condition("FailureTarget") == "True" {
		return
	}
	pods, parallelism := p.children(job, podKind), job.numberOr(1, "spec", "parallelism")
	wanted, s := job.numberOr(max(1, parallelism), "spec", "completions"), p.tally(job, pods)
	succeeded, failed := inPhase(pods, "Succeeded"), inPhase(pods, "Failed")
	switch {
	case job.flag("spec", "suspend"):
		for _, pod := range filter(pods, active) {
			p.remove(pod)
		}
		s.conditions = []condition{{"Suspended", "True", "JobSuspended"}}
		delete(s.texts, "startTime")
	case succeeded >= min(wanted, maxPods):
		s.counts["succeeded"], s.counts["active"], s.counts["ready"], s.counts["terminating"] = wanted, 0, 0, 0
		s.texts["completionTime"] = p.now()
		s.conditions = append(s.conditions, condition{"SuccessCriteriaMet", "True", "CompletionsReached"}, condition{"Complete", "True", "CompletionsReached"})
	case slices.ContainsFunc(pods, active):
	case failed > min(job.numberOr(defaultBackoffLimit, "spec", "backoffLimit"), maxPods-1):
		s.counts["terminating"] = 0
		s.conditions = append(s.conditions, condition{"FailureTarget", "True", "BackoffLimitExceeded"}, condition{"Failed", "True", "BackoffLimitExceeded"})
	case parallelism > 0:
		p.createTask(job, succeeded)
	}
	if indexed(job) {
		s.texts["completedIndexes"] = firstIndexes(s.counts["succeeded"])
	}
	p.report(job, s)
}

func inPhase(pods []object, phase string) int {
	return count(pods, func(pod object) bool { return pod.phase() == phase })
}

// tally is the status of a Job that runs. What has been counted stays so when its pod has gone.
func (p *plan) tally(job object, pods []object) status {
	ended := func(phase, field string) int { return max(job.number("status", field), inPhase(pods, phase)) }
	s := status{texts: map[string]string{"startTime": cmp.Or(job.text("status", "startTime"), p.now())}, counts: map[string]int{
		"active": count(pods, active), "ready": count(pods, ready), "succeeded": ended("Succeeded", "succeeded"), "failed": ended("Failed", "failed"),
		"terminating": count(pods, func(pod object) bool { return pod.terminating() && !finished(pod) }),
	}}
	if job.condition("Suspended") == "True" {
		s.conditions = []condition{{"Suspended", "False", "JobResumed"}}
	}
	return s
}

// endOf returns the condition that says that a Job is over, or nil.
func endOf(job object) fields {
	for _, end := range []string{"Complete", "Failed"} {
		if job.condition(end) == "True" {
			return job.conditionOf(end)
		}
	}
	return nil
}

// expire deletes a finished Job after its time to live.
func (p *plan) expire(job object, end fields) {
	life := time.Duration(job.numberOr(-1, "spec", "ttlSecondsAfterFinished")) * time.Second
	ended, err := time.Parse(time.RFC3339, at[string](end, "lastTransitionTime"))
	if life < 0 || err != nil || ended.Add(life).Before(p.Began.Truncate(time.Second)) || !p.Timed && life > longestUntimedLife || p.Stays != nil && p.Stays(job.Unstructured) {
		return
	}
	expiry := Delayed{Request: deletionOf(job, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})}
	if p.Timed {
		expiry.At = ended.Add(life)
	}
	p.expiries = append(p.expiries, expiry)
}

func indexed(job object) bool { return job.text("spec", "completionMode") == "Indexed" }

func (p *plan) createTask(job object, index int) {
	prefix, template := job.GetName(), job.template()
	if indexed(job) {
		mark := fields{batchv1.JobCompletionIndexAnnotation: strconv.Itoa(index)}
		prefix, template = fmt.Sprint(prefix, "-", index), withMetadata(withMetadata(template, "labels", mark), "annotations", mark)
	}
	name, _ := p.podName(job.GetNamespace(), prefix, 0)
	p.createPod(job, name, template)
}

// firstIndexes spells the indexes below n.
func firstIndexes(n int) string {
	if n < 3 {
		return []string{"", "0", "0,1"}[max(0, n)]
	}
	return fmt.Sprint("0-", n-1)
}
