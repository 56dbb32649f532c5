package sim

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// deferred is the actor that takes up what a schedule has put off, once nothing else of the subjects can go.
type deferred struct {
	*Sim
	requests map[*gate.Request]bool
	events   map[*gate.Event]bool
	passes   map[model.Gap]bool
	// kinds holds the kinds whose informers stand at an earlier state until the subjects are quiet.
	kinds map[schema.GroupKind]*model.View
	// restarted is the number of steps before those informers began.
	restarted int
	// nudges counts how often they were moved on because the subjects circled, and nudged is the number of steps before the last time.
	nudges, nudged int
	// progress holds the cluster's turn back until the subjects are quiet.
	progress bool
	// since is the number of steps before the latest move, or before an informer last got past a state on which the subjects circled.
	since int
}

func with[K comparable](set map[K]bool, element K) map[K]bool {
	if set == nil {
		set = map[K]bool{}
	}
	set[element] = true
	return set
}

func (d *deferred) offer(enabled []Action) []Action {
	if d.gate.HoldsHandlers() {
		enabled = append(enabled, Action{Kind: ResumeCall, do: func() {
			d.gate.ReleaseHandlers()
			d.time.stir()
		}})
	}
	if len(d.requests)+len(d.events)+len(d.passes)+len(d.kinds) == 0 && !d.progress {
		return enabled
	}
	if d.circling() {
		if d.nudges < maxNudges && d.lagsBehindRestart() {
			// Its futile work on one old state must not hide the next from it.
			return append(enabled, Action{Kind: EndDeferrals, do: func() {
				d.catchUp()
				d.since, d.nudged, d.nudges = len(d.Steps), len(d.Steps), d.nudges+1
			}})
		}
		return append(enabled, Action{Kind: EndDeferrals, do: func() {
			d.calls.lastThread, d.requests, d.events, d.passes, d.kinds, d.progress = 0, nil, nil, nil, nil, false
		}})
	}
	if len(d.events)+len(d.passes) > 0 && !d.subjects.some(d.isAtWork) {
		enabled = append(enabled, Action{Kind: ResumeEvents, do: func() { d.events, d.passes = nil, nil }})
	}
	for _, q := range d.calls.parked {
		if d.requests[q] {
			enabled = append(enabled, Action{Actor: q.Actor, Subject: q.Subject, Kind: ResumeCall, do: func() {
				delete(d.requests, q)
				d.calls.lastThread = q.Thread
			}})
		}
	}
	if len(d.kinds) > 0 {
		enabled = append(enabled, Action{Kind: ResumeProgress, do: d.catchUp})
	}
	if d.progress {
		enabled = append(enabled, Action{Actor: terms.Workloads, Kind: ResumeProgress, do: func() { d.progress = false }})
	}
	return enabled
}

// catchUp lets the informers that stand at an earlier state have one more change, so that the subject meets each state since.
func (d *deferred) catchUp() {
	for _, event := range d.gate.Events() {
		if kind := kube.KindOf(event.Gap.Object); d.kinds[kind] != nil {
			d.kinds[kind] = &model.View{Before: event.Cause.Index + 1}
			return
		}
	}
	d.kinds = nil
}

// lagsBehindRestart reports whether an informer has yet to hear of a change from before it began.
func (d *deferred) lagsBehindRestart() bool {
	return slices.ContainsFunc(d.gate.Events(), func(event *gate.Event) bool {
		return d.kinds[kube.KindOf(event.Gap.Object)] != nil && event.Cause.Index < d.restarted
	})
}

// holds reports whether the event has to wait.
func (d *deferred) holds(event *gate.Event) bool {
	view := d.kinds[kube.KindOf(event.Gap.Object)]
	return d.events[event] || view != nil && event.Cause.Index >= view.Before
}

// isAtWork reports whether the member may still act on what it has: a pass is under
// way, or a process or the retry of a call that a fault hit has yet to have its moment.
func (d *deferred) isAtWork(m *member) bool {
	last := d.Last((*model.Step).BySubject)
	retries := m.resident() && last != nil && last.Fault != ""
	return (m.external() || retries) && d.time.idle < d.time.shortLimit() || m.woken && m.returns() && !d.time.waits(m)
}

// longestDeferral is how often the subjects may write to one object while something is deferred.
const longestDeferral = 4

// maxNudges keeps the writes on old states within what a controller may make before it counts as never done.
const maxNudges = 3

// circling reports whether the subjects keep themselves busy. In a cluster nothing is put off for ever.
func (d *deferred) circling() bool {
	writes := map[kube.Ref]int{}
	return slices.ContainsFunc(d.Steps[d.since:], func(step *model.Step) bool {
		if step.BySubject() && step.Writes() {
			writes[step.Object]++
		}
		return writes[step.Object] > longestDeferral
	})
}
