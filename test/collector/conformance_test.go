// Package collector_test compares racer's garbage collector with a real kube-controller-manager.
package collector_test

import (
	"flag"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/racer/racer/internal/controlplane"
)

var graphs = flag.Int("graphs", 40, "how many random owner graphs to compare with a real kube-controller-manager")

// batchSize graphs share the servers between resets, which keeps lists short.
const batchSize = 100

type tally struct{ graphs, steps, worked, racy, parted atomic.Int64 }

// TestAgainstTheRealControllers plays each story on two API servers. After every
// step, kube-controller-manager finishes the work on one and Pending on the
// other, and the two must be alike. Only if the order of the pending actions
// decides the end state may the real one reach any of those states.
func TestAgainstTheRealControllers(t *testing.T) {
	ctx := t.Context()
	var planes [2]*controlplane.Plane
	var clients [2]rest.Interface
	for i := range planes {
		plane, err := controlplane.Start(ctx)
		check(t, err)
		t.Cleanup(plane.Stop)
		planes[i], clients[i] = plane, kubernetes.NewForConfigOrDie(plane.Config()).CoreV1().RESTClient()
	}
	stop, err := planes[0].StartControllerManager(ctx, controlplane.ControllerManagerOptions{UseServiceAccountCredentials: true})
	check(t, err)
	t.Cleanup(stop)
	var empty [2]*controlplane.Snapshot
	for i, plane := range planes {
		empty[i], err = plane.Snapshot(ctx)
		check(t, err)
	}

	var count tally
	for first := 1; first <= *graphs; first += batchSize {
		var batch errgroup.Group
		batch.SetLimit(8)
		for seed := first; seed < first+batchSize && seed <= *graphs; seed++ {
			batch.Go(func() error {
				name := fmt.Sprint("seed", seed)
				t.Run(name, func(t *testing.T) {
					compare(t, stories.Example(seed), &stage{t: t, client: clients[0], name: name}, &stage{t: t, client: clients[1], name: name}, &count)
				})
				return nil
			})
		}
		check(t, batch.Wait())
		for i, plane := range planes {
			check(t, plane.Restore(ctx, empty[i]))
		}
	}

	t.Logf("%d graphs, %d steps: %d left work for the controllers, %d of those had more than one possible end, and in %d the real ones took another",
		count.graphs.Load(), count.steps.Load(), count.worked.Load(), count.racy.Load(), count.parted.Load())
	if exact := count.worked.Load() - count.racy.Load(); !t.Failed() && exact < count.steps.Load()/10 {
		t.Errorf("only %d steps gave the controllers work with a single right answer", exact)
	}
}

func compare(t *testing.T, s story, theirs, ours *stage, count *tally) {
	count.graphs.Add(1)
	theirs.build(s.nodes)
	ours.build(s.nodes)
	var now listing

	// act reports whether the two servers are still alike.
	act := func(what string, do func(*stage, listing)) bool {
		do(theirs, theirs.list())
		do(ours, now)
		before := ours.list()
		possible := outcomes(t, before)
		now = ours.drain()
		if !possible.Has(now.state()) {
			t.Fatalf("the model of the API server is wrong about %s of\n%s", what, s)
		}
		var got string
		ended := func() bool { got = theirs.list().state(); return possible.Has(got) }
		if theirs.eventually(ended) {
			theirs.awaitCollector() // It must stay there, and not be passing through.
		}
		if !ended() {
			t.Fatalf("after %s of\n%sthere was\n%sthe real controllers left\n%sbut Pending leaves\n%s",
				what, s, before.state(), got, strings.Join(sets.List(possible), "or\n"))
		}
		count.steps.Add(1)
		if now.state() != before.state() {
			count.worked.Add(1)
		}
		if len(possible) > 1 {
			count.racy.Add(1)
		}
		if got != now.state() {
			count.parted.Add(1)
		}
		return got == now.state()
	}

	// A reference to an owner in another namespace is dangling from the start, so such links are steps too.
	for i, n := range s.nodes {
		if !s.dangles(i) {
			theirs.link(i, n.owners)
			ours.link(i, n.owners)
		}
	}
	theirs.awaitCollector()
	now = ours.list()
	for i, n := range s.nodes {
		if s.dangles(i) && !act(fmt.Sprint("linking node ", i), func(on *stage, _ listing) { on.link(i, n.owners) }) {
			return
		}
	}
	for i, next := range s.steps {
		if !act(fmt.Sprint("step ", i+1), func(on *stage, now listing) { on.play(next, now) }) {
			return
		}
	}
}
