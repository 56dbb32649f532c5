package workloadtest

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/internal/kube"
)

var summarized = []string{
	"Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps", "ControllerRevision.apps", "Job.batch",
	"Pod", "PersistentVolumeClaim", "PersistentVolume", "Service", "PodDisruptionBudget.policy",
}

// Summary has a line for each object, which says all that tools look at and no name that a controller makes up.
func (s Stage) Summary() string {
	var all []string
	for _, kind := range summarized {
		var lines []string
		for _, o := range s.List(kind) {
			lines = append(lines, strings.Join(describe(o), " "))
		}
		slices.Sort(lines)
		all = append(all, lines...)
	}
	return strings.Join(all, "\n")
}

func describe(o *kube.Object) []string {
	words := []string{o.GetKind(), o.GetName()}
	if owner := metav1.GetControllerOf(o); owner != nil {
		words = append(words, "of", owner.Kind)
		if o.GetKind() != "PersistentVolumeClaim" && (o.GetKind() != "Pod" || owner.Kind != "StatefulSet") {
			words[1] = "*"
		}
	}
	if kube.Terminating(o) {
		words = append(words, "terminating")
	}
	if revision := o.GetAnnotations()["deployment.kubernetes.io/revision"]; revision != "" {
		words = append(words, "revision="+revision)
	}
	if revision, has := o.Object["revision"]; has {
		words = append(words, fmt.Sprint("revision=", revision))
	}
	status, _ := o.Object["status"].(map[string]any)
	if o.GetKind() == "Pod" {
		containers, _, _ := unstructured.NestedSlice(o.Object, "spec", "containers")
		words = append(words, fmt.Sprint(containers[0].(map[string]any)["image"]), fmt.Sprint(status["phase"]))
		if statuses, _, _ := unstructured.NestedSlice(status, "containerStatuses"); len(statuses) > 0 {
			if first := statuses[0].(map[string]any); first["restartCount"] != int64(0) {
				words = append(words, fmt.Sprint("restarts=", first["restartCount"], " runs=", first["image"]))
			}
		}
		return words
	}
	return append(words, describeStatus(o, status)...)
}

func describeStatus(o *kube.Object, status map[string]any) []string {
	var words []string
	for name, value := range status {
		switch number, isNumber := value.(int64); {
		case name == "observedGeneration":
			if number != o.GetGeneration() {
				words = append(words, "stale")
			}
		case isNumber && number != 0, name == "phase", name == "completedIndexes":
			words = append(words, fmt.Sprint(name, "=", value))
		}
	}
	if status["currentRevision"] != status["updateRevision"] {
		words = append(words, "updating")
	}
	if size, has, _ := unstructured.NestedString(status, "capacity", "storage"); has {
		words = append(words, "capacity="+size)
	}
	if addresses, _, _ := unstructured.NestedSlice(status, "loadBalancer", "ingress"); len(addresses) > 0 {
		words = append(words, "addressed")
	}
	slices.Sort(words)
	var conditions []string
	stored, _, _ := unstructured.NestedSlice(status, "conditions")
	for _, c := range stored {
		c := c.(map[string]any)
		conditions = append(conditions, fmt.Sprint(c["type"], "=", c["status"], "/", c["reason"]))
	}
	slices.Sort(conditions)
	return append(words, conditions...)
}
