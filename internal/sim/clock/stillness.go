package clock

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// A goroutineDump of a large manager takes milliseconds, and stops the whole process. The runtime's counts of
// goroutines take a microsecond. If by those the whole process is still, then so is each clock in it.

// counts are the goroutines of the process that are not blocked.
type counts struct{ running, runnable, inSystem uint64 }

// watch is held by whoever reads the counts. Others who want them block on it, and so are not counted.
var watch struct {
	sync.Mutex
	// begun numbers the looks at the counts. still is the last that found the process so, with inSystem in system calls.
	begun    atomic.Int64
	still    int64
	inSystem uint64
	samples  [3]metrics.Sample
}

// readCounts is for a caller that holds watch.
func readCounts() counts {
	samples := &watch.samples
	samples[0].Name, samples[1].Name, samples[2].Name = "/sched/goroutines/running:goroutines", "/sched/goroutines/runnable:goroutines", "/sched/goroutines/not-in-go:goroutines"
	metrics.Read(samples[:])
	return counts{samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64()}
}

// giveWay lets the other goroutines run. With one processor, as in a worker, a look at them would only hold up those that have work.
func giveWay() {
	// A goroutine that was left behind may never stop.
	const limit = 50 * time.Millisecond
	runtime.Gosched()
	if runtime.GOMAXPROCS(0) > 1 {
		return
	}
	watch.Lock()
	defer watch.Unlock()
	for began := time.Now(); readCounts().runnable > 0 && time.Since(began) < limit; {
		runtime.Gosched()
	}
}

// shortcut finds rest without a goroutineDump where it can. The zero value cannot, until it has learnt from one.
type shortcut struct {
	dumpTook time.Duration
	// misses counts the waits in a row that were in vain. Other work then keeps the process busy, so each halves the next.
	misses int
	// inSystem is how many goroutines sit in system calls even at rest, as the one that handles signals does.
	inSystem uint64
}

// rest reports whether the process was still at some time after the call.
func (s *shortcut) rest() bool {
	if s.dumpTook == 0 {
		return false
	}
	const dumps, mostHalvings = 4, 6
	giveWay()
	arrived, began, limit := watch.begun.Load(), time.Now(), dumps*s.dumpTook>>min(s.misses, mostHalvings)
	watch.Lock()
	defer watch.Unlock()
	for watch.still <= arrived || watch.inSystem > s.inSystem {
		if time.Since(began) > limit {
			s.misses++
			return false
		}
		// One reading can miss a goroutine that is moving between processors, so it takes two.
		look, now := watch.begun.Add(1), readCounts()
		if now.runnable > 0 {
			runtime.Gosched()
		} else if now.running == 1 && readCounts() == now {
			watch.still, watch.inSystem = look, now.inSystem
		}
	}
	s.misses = 0
	return true
}

// learn takes in a goroutineDump that found rest.
func (s *shortcut) learn(dumpTook time.Duration) {
	watch.Lock()
	defer watch.Unlock()
	if inSystem := readCounts().inSystem; s.dumpTook == 0 || inSystem < s.inSystem {
		s.inSystem = inSystem
	}
	s.dumpTook = max(dumpTook, 1)
}
