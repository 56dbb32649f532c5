package schedule

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/internal/actor/collector"
	"github.com/racer/racer/internal/actor/rival"
	"github.com/racer/racer/internal/actor/workloads"
	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

const maxClusterSteps = 100_000

// clusterTurns says when the collector, the workloads and the scenario's Cluster hook act.
type clusterTurns struct {
	// due is set when a task has ended, or a controller has written, since their last turn.
	due bool
	// hookDue is set when a controller has made any call since the hook's last turn.
	hookDue bool
	// deferred holds their turns back until the subjects are quiet.
	deferred bool
	// slow has the collector take one step at a turn.
	slow bool
	// final is set once nothing but the cluster can still act.
	final bool
	// finished is the number of steps there were when a waiter last found them with nothing to do.
	finished int
}

// turnBetweenTasks is the turn of what the scenario has switched on.
func (x *execution) turnBetweenTasks() bool {
	c, s := &x.cluster, x.scenario
	underWay := slices.ContainsFunc(x.running(), func(l *lane) bool { return !l.task.presence.Resident && !x.hasParked(l) })
	if c.deferred || underWay {
		return false
	}
	from := len(x.Steps)
	if !c.due {
		return c.hookDue && x.callClusterHook()
	}
	collects, progresses := s.Collector && len(x.garbage()) > 0, s.Workloads && len(x.workloads()) > 0
	if collects || progresses {
		gap := x.gate.Next(model.Gap{Verb: reports.Progress})
		x.gate.Pass(gap)
		c.deferred = x.takes(gap, reports.MoveDefer) != nil
		c.slow = x.takes(gap, reports.MoveCollect) != nil || c.slow
		if c.deferred {
			return true
		}
		woken := slices.ContainsFunc(x.active, func(l *lane) bool { return l.controller })
		x.open(model.Opening{Gap: gap, Index: from, Contested: woken && progresses, Collectable: woken && collects && !c.slow})
	}
	c.due = false
	if c.slow && collects {
		x.collect(1)
		c.due = len(x.Steps) > from
		if c.due {
			// The subjects hear of it before the next step.
			x.beginTask()
			return true
		}
	}
	x.progress(collects, progresses)
	x.callClusterHook()
	return x.ChangedSince(from)
}

// callClusterHook reports whether the hook changed anything.
func (x *execution) callClusterHook() bool {
	s, from := x.scenario, len(x.Steps)
	x.cluster.hookDue = false
	if s.Cluster == nil {
		return false
	}
	// The rival may have removed what the hook looks for.
	if err := x.worker.callAs(x.ctx, reports.Cluster, s.Cluster); err != nil && !apierrors.IsNotFound(err) {
		x.fail(fmt.Errorf("the Cluster hook: %w", err))
	}
	x.progress(s.Collector, s.Workloads)
	return x.ChangedSince(from)
}

func (x *execution) takeUpDeferredTurn() bool {
	deferred := x.cluster.deferred
	x.cluster.deferred = false
	return deferred
}

// turnForWaiters lets the whole cluster act for a subject that waits, whatever is switched on.
func (x *execution) turnForWaiters() bool {
	return slices.ContainsFunc(x.active, x.waits) && x.wholeTurn()
}

func (x *execution) turnAtEnd() bool {
	switch {
	case !x.cluster.final:
		return false
	case x.plan.Settled:
		return x.wholeTurn()
	}
	from := len(x.Steps)
	x.progress(x.scenario.Collector, x.scenario.Workloads)
	return x.ChangedSince(from)
}

func (x *execution) wholeTurn() bool {
	from := len(x.Steps)
	if x.cluster.finished > 0 && !x.ChangedSince(x.cluster.finished-1) {
		return false
	}
	x.cluster.deferred = false
	x.progress(x.scenario.Collector, x.scenario.Workloads)
	switched := len(x.Steps)
	for again := true; again; {
		x.progress(true, true)
		again = x.sendFirst(reports.Rival, rival.Releases(x.History))
	}
	x.Waited = x.Waited || x.ChangedSince(switched)
	x.cluster.finished = len(x.Steps) + 1
	return x.ChangedSince(from)
}

// progress lets the collector, the workloads or both finish their work.
func (x *execution) progress(collects, progresses bool) {
	for taken := 0; x.failure == nil && (collects && x.collectOnce() || progresses && x.sendFirst(reports.Workloads, x.workloads())); taken++ {
		collects = collects || x.scenario.Collector
		if taken == maxClusterSteps {
			x.fail(errors.New("the garbage collector and the workloads do not come to an end"))
		}
	}
}

// collect lets the garbage collector take that many steps or, with 0, finish.
func (x *execution) collect(limit int) {
	if limit == 0 {
		x.progress(true, false)
	}
	for range limit {
		x.collectOnce()
	}
}

func (x *execution) collectOnce() bool {
	var requests []kube.Request
	for _, action := range x.garbage() {
		request := kube.Request{Method: action.Method, Ref: kube.RefOf(action.Object), Subresource: action.Subresource, Body: action.Body}
		// Only a real server has policies that care who asks.
		if x.scenario.Backend == backend.Envtest {
			request.User = action.User
		}
		requests = append(requests, request)
	}
	return x.sendFirst(reports.Collector, requests)
}

// sendFirst sends the requests until one changes something, and reports whether one did.
func (x *execution) sendFirst(actor reports.Actor, requests []kube.Request) bool {
	api, from := x.gate.API(actor), len(x.Steps)
	for _, request := range requests {
		if _, err := api.Do(x.ctx, request); err != nil {
			return false
		}
		if x.ChangedSince(from) {
			return true
		}
	}
	return false
}

func (x *execution) garbage() []collector.Action { return collector.Pending(clusterView{x}) }

func (x *execution) workloads() []kube.Request { return workloads.Pending(clusterView{x}) }
