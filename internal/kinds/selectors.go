package kinds

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type selector struct{ group, kind, label string }

// irregular has the selectors that are not just the field of that name, and empty where it is unset.
var irregular = map[selector]struct {
	// paths are tried in turn.
	paths []string
	unset string
}{
	{"", "Event", "source"}:                          {paths: []string{"source.component", "reportingComponent"}},
	{"", "Node", "spec.unschedulable"}:               {[]string{"spec.unschedulable"}, "false"},
	{"", "Pod", "spec.host"}:                         {paths: []string{"spec.nodeName"}},
	{"", "Pod", "spec.hostNetwork"}:                  {[]string{"spec.hostNetwork"}, "false"},
	{"", "Pod", "status.podIPs"}:                     {}, // A real server takes it, and finds it empty in every pod.
	{"", "ReplicationController", "status.replicas"}: {[]string{"status.replicas"}, "0"},
	{"apps", "ReplicaSet", "status.replicas"}:        {[]string{"status.replicas"}, "0"},
	{"batch", "Job", "status.successful"}:            {[]string{"status.succeeded"}, "0"},
}

// FieldValue returns what a field selector with that label is compared with, for a kind that has it.
func FieldValue(kind schema.GroupKind, object *unstructured.Unstructured, label string) string {
	rule, ok := irregular[selector{kind.Group, kind.Kind, label}]
	if !ok {
		rule.paths = []string{label}
	}
	for _, path := range rule.paths {
		if value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...); value != nil {
			return fmt.Sprint(value)
		}
	}
	return rule.unset
}
