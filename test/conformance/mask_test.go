package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const generatedPrefix = "generated-"

var address = regexp.MustCompile(`[\d.]+`)

// masker removes the differences that the table in docs/contributing/conformance.md accepts, and no
// others. It numbers one server's UIDs and versions in order of appearance, so
// that equal ones stay equal and a needless or missing write shows.
type masker map[string]string

func (m masker) mask(r reply) reply {
	return reply{Code: r.Code, Body: m.maskObject(r.Body)}
}

func (m masker) number(field string, value any) string {
	key := fmt.Sprint(field, value)
	if m[key] == "" {
		m[key] = fmt.Sprint(field, " ", len(m))
	}
	return m[key]
}

func (m masker) maskObject(in object) object {
	if in["kind"] == "Status" {
		in = maskStatus(in)
	}
	if metadata, ok := in["metadata"].(object); ok && len(metadata) == 0 && in["kind"] != "Status" && in["spec"] != nil && in["kind"] != nil {
		in = object{"kind": in["kind"]} // some dry-run deletes answer with an empty object
	}
	if in["type"] == "BOOKMARK" {
		in = object{"type": in["type"], "kind": at(in, "object", "kind"), "metadata": at(in, "object", "metadata")}
	}
	out := object{}
	// Sorted, since the order decides the numbers.
	for _, key := range slices.Sorted(maps.Keys(in)) {
		out[key] = m.maskField(in, key)
	}
	return out
}

func (m masker) maskField(parent object, key string) any {
	value := parent[key]
	switch key {
	case "uid", "controller-uid", "batch.kubernetes.io/controller-uid":
		return m.number("uid", value)
	case "resourceVersion":
		if parent["uid"] == nil {
			return "of a list or bookmark"
		}
		return m.number(key, value)
	case "creationTimestamp", "deletionTimestamp", "time", "continue", "lastTransitionTime", "lastPhaseTransitionTime", "nodePort", "healthCheckNodePort":
		return value != nil
	case "clusterIP", "clusterIPs":
		return address.ReplaceAllString(fmt.Sprint(value), "an address")
	case "name", "batch.kubernetes.io/job-name", "job-name", "kubernetes.io/metadata.name":
		if name, _ := value.(string); strings.HasPrefix(name, generatedPrefix) {
			return fmt.Sprint(generatedPrefix, len(name))
		}
	case "finalizers":
		if isNamespace := at(parent, "labels", "kubernetes.io/metadata.name") != nil; isNamespace && parent["deletionTimestamp"] != nil {
			value = slices.SortedFunc(slices.Values(items(value)), func(a, b any) int { return cmp.Compare(text(a), text(b)) })
		}
	case "managedFields":
		value = slices.SortedFunc(slices.Values(items(value)), func(a, b any) int { return cmp.Compare(managerKey(a), managerKey(b)) })
	}
	return m.maskValue(value)
}

func managerKey(entry any) string {
	return fmt.Sprint(at(entry, "manager"), at(entry, "operation"), at(entry, "subresource"), at(entry, "apiVersion"))
}

func (m masker) maskValue(value any) any {
	switch value := value.(type) {
	case object:
		return m.maskObject(value)
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = m.maskValue(item)
		}
		return out
	}
	return value
}

// maskStatus drops an error's wording. It keeps the code, the reason, the object's name and the fields at fault.
func maskStatus(status object) object {
	out := merged(status)
	delete(out, "message")
	if causes := items(out, "details", "causes"); causes != nil {
		var faults []string
		for _, cause := range causes {
			faults = append(faults, text(cause, "reason")+" "+text(cause, "field"))
		}
		slices.Sort(faults)
		out["details"].(object)["causes"] = strings.Join(slices.Compact(faults), ", ")
	}
	return out
}
