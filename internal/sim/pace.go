package sim

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/workloads"
	"github.com/racer/racer/internal/terms"
)

const (
	// slowSteps is how many steps slow pods take one by one. The rest then go together.
	slowSteps = 30
	// expiryWakeUps is how often timers may wake a controller before a time to live is left to the clock.
	expiryWakeUps = 16
)

var nodeKind = schema.GroupKind{Kind: "Node"}

// pace is how the workloads behave in a run, and what they have put off.
type pace struct {
	// slowSteps is how many are left.
	slowSteps int
	// failing holds, by name, the Jobs that fail. The UID is empty until one has run under that name.
	failing map[kube.Ref]types.UID
	// exact holds when each delayed request is due.
	exact map[timer]time.Time
	// wakeUps counts how often the wait for delayed work was cut short.
	wakeUps int
	// idle is the number of steps, plus one, at which there was last no delayed work.
	idle    int
	planned planned
}

type timer struct {
	ref kube.Ref
	at  int64
}

func makePodsSlow(s *Sim, _ scheduledMove) error {
	s.cluster.slowSteps = slowSteps
	return nil
}

func makeJobFail(s *Sim, m scheduledMove) error {
	if s.cluster.failing == nil {
		s.cluster.failing = map[kube.Ref]types.UID{}
	}
	if _, known := s.cluster.failing[m.Target]; !known {
		s.cluster.failing[m.Target] = ""
	}
	return nil
}

// failJobsOfControl does not wait for the moves' gaps, which a control may never come to.
func (c *cluster) failJobsOfControl() {
	for _, d := range c.plan.Schedule {
		if c.plan.Serial != nil && d.Move.Kind == terms.MoveFailJob {
			_ = makeJobFail(c.Sim, scheduledMove{Move: d.Move}) // It cannot be refused.
		}
	}
}

func (c *cluster) workloads() []kube.Request { return c.work().Pending }

// planned is the workloads' last plan, and what it rests on besides the objects.
type planned struct {
	workloads.Work
	steps, failing int
	second         int64
	slow           bool
}

func (c *cluster) work() workloads.Work {
	now, last := c.clock.Now(), &c.planned
	if last.second == now.Unix() && last.slow == (c.slowSteps > 0) && last.failing == len(c.failing) && !c.ChangedSince(last.steps) {
		return last.Work
	}
	work := workloads.Plan(clusterView{c.Sim}, workloads.Options{
		Now: now, Began: c.world.stored, Slow: c.slowSteps > 0, Timed: c.time.virtual(), Podless: c.plan.Podless,
		Nodeless: len(c.KnownOfKind(nodeKind)) == 0,
		Fails:    c.fails, Stays: c.followsExpired, Lasts: c.isRivals, Unlisted: c.predatesRun,
	})
	for i := range work.Later {
		work.Later[i].At = c.exactly(work.Later[i])
	}
	slices.SortStableFunc(work.Later, func(a, b workloads.Delayed) int { return a.At.Compare(b.At) })
	*last = planned{Work: work, steps: len(c.Steps), failing: len(c.failing), second: now.Unix(), slow: c.slowSteps > 0}
	return work
}

// exactly gives a time back the fraction of a second that the server dropped, which differs from run to run.
// It is a moment early, so that it never ties with a timer of the subject's.
func (c *cluster) exactly(later workloads.Delayed) time.Time {
	key, now := timer{later.Ref, later.At.Unix()}, c.clock.Now()
	if known, ok := c.exact[key]; ok || !later.At.After(now) {
		return cmp.Or(known, later.At)
	}
	if c.exact == nil {
		c.exact = map[timer]time.Time{}
	}
	c.exact[key] = later.At.Add(now.Sub(now.Truncate(time.Second)) - time.Microsecond)
	return c.exact[key]
}

// fails picks the first Job to run under a name, so that one which is made in its place succeeds.
func (c *cluster) fails(job *kube.Object) bool {
	ref := c.Names.Known(kube.RefOf(job))
	if uid, named := c.failing[ref]; named && uid == "" {
		c.failing[ref] = job.GetUID()
	}
	return c.failing[ref] == job.GetUID()
}

// followsExpired reports whether the Job was made after one like it had expired, with no move or step since.
// If that one expired too, a controller which keeps a Job in being would never be done.
func (c *cluster) followsExpired(job *kube.Object) bool {
	family, _ := model.Family(c.Names.Known(kube.RefOf(job)))
	older := false
	for _, step := range slices.Backward(c.Steps) {
		if step.Move > 0 || step.Actor == terms.User {
			break
		}
		for _, change := range step.Changes {
			if alike, _ := model.Family(change.Ref); alike == family {
				if older && step.Actor == terms.Workloads && change.Destroys() {
					return true
				}
				older = older || change.Before == nil && change.After.GetUID() == job.GetUID()
			}
		}
	}
	return false
}

// isRivals picks the rival's copies of pods. Whether one ends must not depend on how soon it is adopted.
func (c *cluster) isRivals(pod *kube.Object) bool { return c.OriginOf(pod).Move > 0 }

// predatesRun reports whether the record cannot tell of that name, since its namespace was there from the start.
func (c *cluster) predatesRun(ref kube.Ref) bool {
	ref = c.Names.Known(ref)
	return !c.Knows(ref) && c.Initial(kube.Ref{Kind: kube.NamespaceKind.Kind, Name: ref.Namespace}) != nil
}

// offerDelayed offers what the workloads put off until the subjects had seen the state before it.
func (c *cluster) offerDelayed(enabled []Action) []Action {
	awaited := c.subjects.some(c.time.waits)
	unprompted := (c.scenario.Workloads || c.final && c.plan.Settled) && !c.deferred.progress && !c.subjects.some((*member).returns)
	if !awaited && !unprompted || c.idle > 0 && !c.ChangedSince(c.idle-1) {
		return enabled
	}
	work, now := c.work(), c.clock.Now()
	due, has := work.Due()
	if !has {
		c.idle = len(c.Steps) + 1
		return enabled
	}
	if slices.ContainsFunc(enabled, func(action Action) bool { return action.Kind <= ProgressForWaiter }) {
		return enabled
	}
	var requests []kube.Request
	for _, later := range work.Later {
		if !later.At.After(now) || later.WakeUps > 0 && (awaited || c.wakeUps >= later.WakeUps) {
			requests = append(requests, later.Request)
		}
	}
	switch {
	case len(requests) > 0:
		return append(enabled, Action{Actor: terms.Workloads, Kind: ProgressForWaiter, do: func() { c.sendDelayed(requests) }})
	case c.wakeUps < expiryWakeUps:
		return append(enabled, Action{Actor: terms.Workloads, Kind: LongWait, do: func() { c.await(due.Sub(now)) }})
	}
	return enabled
}

// await lets time pass that does not count as the subjects' idleness.
func (c *cluster) await(delay time.Duration) {
	passed, err := c.clock.Wait(delay)
	if c.fail(err); passed < delay {
		c.wakeUps++
	}
}

func (c *cluster) sendDelayed(requests []kube.Request) {
	from := len(c.Steps)
	if c.slowSteps > 0 {
		c.slowSteps--
		c.sendFirst(terms.Workloads, requests)
	} else {
		for i := range requests {
			c.sendFirst(terms.Workloads, requests[i:i+1])
		}
	}
	if !c.ChangedSince(from) {
		// They were refused, and would be again.
		c.idle = len(c.Steps) + 1
		return
	}
	c.Delays++
	c.wakeUps, c.Waited = 0, c.Waited || !c.scenario.Workloads
	c.progress(c.scenario.Collector, true)
}
