package sim

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/collector"
	"github.com/racer/racer/internal/sim/rival"
	"github.com/racer/racer/internal/terms"
)

const maxClusterSteps = 100_000

// cluster is the actor that gives the collector, the workloads and the scenario's Cluster hook their turns.
type cluster struct {
	*Sim
	// due is set when a task has ended, or a controller has written, since their last turn.
	due bool
	// hookDue is set when a controller has made any call since the hook's last turn.
	hookDue bool
	// slow has the collector take one step at a turn.
	slow bool
	// final is set once nothing but the cluster can still act.
	final bool
	// finished and caughtUp are the number of steps, plus one, after the last turn of all of it, and of what is switched on.
	finished, caughtUp int
	pace
}

// noteCall is for a call of a controller whose task does not end.
func (c *cluster) noteCall(step *model.Step) {
	c.due, c.hookDue = c.due || len(step.Changes) > 0, c.hookDue || step.BySubject() && c.scenario.Cluster != nil
}

// finish lets whatever is left to do be done: a control may end with a move.
func (c *cluster) finish() {
	if !c.final && c.scenario.Collector {
		c.collect(0)
	}
	c.final = true
}

func (c *cluster) offer(enabled []Action) []Action {
	// It acts only between the subjects' steps, and to look at the objects is not free.
	if slices.ContainsFunc(enabled, func(action Action) bool { return action.Kind < Progress }) {
		return enabled
	}
	underWay := c.subjects.some(func(m *member) bool { return m.returns() && !c.calls.hasParked(m) })
	if (c.due || c.hookDue) && !c.deferred.progress && !underWay {
		return append(enabled, c.turn())
	}
	changedSince := func(turn int) bool { return turn == 0 || c.ChangedSince(turn-1) }
	if changedSince(c.finished) && c.subjects.some(c.time.waits) {
		enabled = append(enabled, Action{Actor: terms.Workloads, Kind: ProgressForWaiter, do: c.wholeTurn})
	}
	enabled = c.offerDelayed(enabled)
	switch {
	case !c.final:
	case c.plan.Settled && changedSince(c.finished):
		enabled = append(enabled, Action{Actor: terms.Workloads, Kind: ProgressAtEnd, do: c.wholeTurn})
	case !c.plan.Settled && changedSince(c.caughtUp):
		enabled = append(enabled, Action{Actor: terms.Workloads, Kind: ProgressAtEnd, do: func() {
			c.progress(c.scenario.Collector, c.scenario.Workloads)
			c.caughtUp = len(c.Steps) + 1
		}})
	}
	return enabled
}

// turn is that of what the scenario has switched on. It has a gap if the collector or the workloads have work.
func (c *cluster) turn() Action {
	s := c.scenario
	collects, progresses := c.due && s.Collector && len(c.garbage()) > 0, c.due && s.Workloads && len(c.workloads()) > 0
	action := Action{Actor: terms.Cluster, Kind: Progress, do: c.callHook}
	if !collects && !progresses {
		return action
	}
	gap := c.gate.Next(model.Gap{Verb: terms.Progress})
	action.Actor, action.Gap = terms.Workloads, &gap
	action.hold = func() {
		c.gate.Pass(gap)
		c.deferred.progress = true
	}
	action.do = func() {
		from, woken := len(c.Steps), c.subjects.anyWoken()
		c.gate.Pass(gap)
		c.open(model.Opening{Gap: gap, Index: from, Contested: woken && progresses, Collectable: woken && collects && !c.slow})
		if c.slow && collects {
			if c.collect(1); len(c.Steps) > from {
				c.letSubjectsBegin()
				return
			}
		}
		c.progress(collects, progresses)
		c.callHook()
	}
	return action
}

// letSubjectsBegin has a reconciler hear of a slow collector's step before the next.
func (c *cluster) letSubjectsBegin() {
	for _, action := range c.subjects.offer(nil) {
		if action.Kind == Begin {
			c.Do(action)
			return
		}
	}
}

func (c *cluster) callHook() {
	c.due, c.hookDue = false, false
	if s := c.scenario; s.Cluster != nil {
		// The rival may have removed what the hook looks for.
		if err := c.worker.callAs(c.ctx, terms.Cluster, s.Cluster); err != nil && !apierrors.IsNotFound(err) {
			c.fail(fmt.Errorf("the Cluster hook: %w", err))
		}
		c.progress(s.Collector, s.Workloads)
	}
}

// wholeTurn lets the whole cluster act for a subject that waits, whatever is switched on.
func (c *cluster) wholeTurn() {
	c.deferred.progress = false
	c.progress(c.scenario.Collector, c.scenario.Workloads)
	switched := len(c.Steps)
	for again := true; again; {
		c.progress(true, true)
		again = c.sendFirst(terms.Rival, rival.Releases(c.History))
	}
	c.Waited = c.Waited || c.ChangedSince(switched)
	c.finished = len(c.Steps) + 1
}

// progress lets the collector, the workloads or both finish their work.
func (c *cluster) progress(collects, progresses bool) {
	for taken := 0; c.failure == nil && (collects && c.collectOnce() || progresses && c.sendAlike(c.workloads())); taken++ {
		collects = collects || c.scenario.Collector
		if taken == maxClusterSteps {
			c.fail(errors.New("the garbage collector and the workloads do not come to an end"))
		}
	}
}

// collect lets the garbage collector take that many steps or, with 0, finish.
func (c *cluster) collect(limit int) {
	if limit == 0 {
		c.progress(true, false)
	}
	for range limit {
		c.collectOnce()
	}
}

func (c *cluster) collectOnce() bool {
	var requests []kube.Request
	for _, action := range c.garbage() {
		request := kube.Request{Method: action.Method, Ref: kube.RefOf(action.Object), Subresource: action.Subresource, Body: action.Body}
		// Only a real server has policies that care who asks.
		if c.scenario.Backend == backend.Envtest {
			request.User = action.User
		}
		requests = append(requests, request)
	}
	return c.sendFirst(terms.Collector, requests)
}

// sendFirst sends the requests until one changes something, and reports whether one did.
func (c *cluster) sendFirst(actor terms.Actor, requests []kube.Request) bool {
	api, from := c.gate.API(actor), len(c.Steps)
	for _, request := range requests {
		if _, err := api.Do(c.ctx, request); err != nil {
			return false
		}
		if c.ChangedSince(from) {
			return true
		}
	}
	return false
}

// sendAlike is sendFirst, and goes on with the same request for other objects. A new plan for each would cost the square of their number.
func (c *cluster) sendAlike(requests []kube.Request) bool {
	from := len(c.Steps)
	if !c.sendFirst(terms.Workloads, requests) {
		return false
	}
	first := requests[0]
	// Where there is a choice of nodes, each pod's depends on the last.
	if len(c.Steps) > from+1 || first.Subresource == "binding" && len(c.KnownOfKind(nodeKind)) > 1 {
		return true
	}
	sent := map[kube.Ref]bool{first.Ref: true}
	for i, request := range requests {
		if !sent[request.Ref] && request.Method == first.Method && request.Subresource == first.Subresource && kube.KindOf(request.Ref) == kube.KindOf(first.Ref) {
			c.sendFirst(terms.Workloads, requests[i:i+1])
		}
		sent[request.Ref] = true
	}
	return true
}

func (c *cluster) garbage() []collector.Action { return collector.Pending(clusterView{c.Sim}) }
