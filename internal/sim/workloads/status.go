package workloads

import (
	"slices"

	"github.com/racer/racer/internal/kube"
)

// A status is what a controller wants an object to say. What it leaves out stays as it is.
type status struct {
	// counts and texts are fields of the status, where an absent field is zero.
	counts map[string]int
	texts  map[string]string
	// conditions replace those of the same type.
	conditions []condition
	// details are written along with the rest, and are no reason to write.
	details fields
	// annotations go in the same request, which so starts no new generation.
	annotations fields
}

type condition struct{ kind, status, reason string }

func truth(is bool) string {
	if is {
		return "True"
	}
	return "False"
}

// report writes a status once every change has been made, if the object says anything else.
func (p *plan) report(o object, s status) {
	if !s.heldBy(o) {
		p.reports = append(p.reports, s.request(o, p.now()))
	}
}

// setStatus writes a status that is itself a change, such as that a pod runs.
func (p *plan) setStatus(o object, s status) {
	p.changes = append(p.changes, s.request(o, p.now()))
}

func (s status) heldBy(o object) bool {
	for name, value := range s.counts {
		if o.number("status", name) != value {
			return false
		}
	}
	for name, value := range s.texts {
		if o.text("status", name) != value {
			return false
		}
	}
	stored := entries(o.Object, "status", "conditions")
	for _, c := range s.conditions {
		if !slices.ContainsFunc(stored, c.is) {
			return false
		}
	}
	return includes(o.part("metadata", "annotations"), s.annotations)
}

func (c condition) is(stored fields) bool {
	return stored["type"] == c.kind && stored["status"] == c.status && at[string](stored, "reason") == c.reason
}

func (s status) request(o object, now string) kube.Request {
	written := merged(s.details)
	for name, value := range s.counts {
		written[name] = value
	}
	for name, value := range s.texts {
		written[name] = value
	}
	if len(s.conditions) > 0 {
		written["conditions"] = s.allConditions(o, now)
	}
	patch := fields{"status": written}
	if len(s.annotations) > 0 {
		patch["metadata"] = fields{"annotations": s.annotations}
	}
	return patchOf(o, "status", patch)
}

func (s status) allConditions(o object, now string) []fields {
	all := entries(o.Object, "status", "conditions")
	for _, c := range s.conditions {
		written := fields{"type": c.kind, "status": c.status, "reason": c.reason, "message": "", "lastTransitionTime": now}
		switch i := slices.IndexFunc(all, func(stored fields) bool { return stored["type"] == c.kind }); {
		case i < 0:
			all = append(all, written)
		case !c.is(all[i]):
			if since := all[i]["lastTransitionTime"]; all[i]["status"] == c.status && since != nil {
				written["lastTransitionTime"] = since
			}
			all[i] = written
		}
	}
	return all
}
