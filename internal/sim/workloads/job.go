package workloads

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
)

// syncJob runs a Job's pods one after another. None of them fails.
func (p *plan) syncJob(job object) {
	manager := cmp.Or(job.text("spec", "managedBy"), batchv1.JobControllerName)
	if manager != batchv1.JobControllerName || slices.ContainsFunc([]string{"Complete", "Failed", "FailureTarget"}, func(end string) bool {
		return job.condition(end) == "True"
	}) {
		return
	}
	pods, parallelism := p.children(job, podKind), job.numberOr(1, "spec", "parallelism")
	if job.flag("spec", "suspend") {
		p.report(job, status{conditions: []condition{{"Suspended", "True", "JobSuspended"}}})
		return
	}
	wanted := job.numberOr(max(1, parallelism), "spec", "completions")
	succeeded := count(pods, func(pod object) bool { return pod.phase() == "Succeeded" })
	switch {
	case succeeded >= min(wanted, maxPods):
		p.report(job, completed(job, wanted))
	case parallelism > 0 && !slices.ContainsFunc(pods, active):
		p.createTask(job, succeeded)
	}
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

func completed(job object, completions int) status {
	began := cmp.Or(job.text("status", "startTime"), job.created())
	s := status{
		counts:     map[string]int{"succeeded": completions, "active": 0, "ready": 0, "terminating": 0},
		texts:      map[string]string{"startTime": began, "completionTime": began},
		conditions: []condition{{"SuccessCriteriaMet", "True", "CompletionsReached"}, {"Complete", "True", "CompletionsReached"}},
	}
	if job.condition("Suspended") == "True" {
		s.conditions = append(s.conditions, condition{"Suspended", "False", "JobResumed"})
	}
	if indexed(job) {
		switch completions {
		case 0:
		case 1:
			s.texts["completedIndexes"] = "0"
		case 2:
			s.texts["completedIndexes"] = "0,1"
		default:
			s.texts["completedIndexes"] = fmt.Sprint("0-", completions-1)
		}
	}
	return s
}
