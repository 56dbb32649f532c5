package clock_test

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/racer/racer/internal/sim/clock"
)

// The documentation of synctest does not promise this, and Explore, Ginkgo and the command line all need it.
func TestABubbleNeedsNoRunningTest(t *testing.T) {
	slept := make(chan time.Duration)
	go synctest.Test(new(testing.T), func(*testing.T) {
		began := time.Now()
		time.Sleep(time.Hour)
		slept <- time.Since(began)
	})
	if got := <-slept; got != time.Hour {
		t.Errorf("it slept for %s", got)
	}
}

func newBubble(t *testing.T, careful bool) *clock.Bubble {
	t.Helper()
	b, err := clock.NewBubble(time.Now(), careful)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestABubblesClockStartsNowAndMovesOnlyWhenItIsLetTo(t *testing.T) {
	before, b := time.Now().Round(0), newBubble(t, false)
	defer b.Close()
	var start time.Time
	b.Do(func() { start = time.Now() })
	if start.Before(before) || start.After(time.Now()) {
		t.Errorf("it starts at %s", start)
	}
	b.Go(func() {
		time.Sleep(time.Hour)
		b.Signal()
	})
	if err := b.Rest(); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ limit, want time.Duration }{{time.Minute, time.Minute}, {24 * time.Hour, 59 * time.Minute}} {
		if passed, err := b.Wait(c.limit); passed != c.want || err != nil {
			t.Errorf("a wait of at most %s took %s, want %s: %v", c.limit, passed, c.want, err)
		}
	}
}

// synctest answers a goroutine that is left behind with a panic, which would end this test's process.
func TestALeakedGoroutineDoesNotEndTheProcess(t *testing.T) {
	leaky := newBubble(t, false)
	leaky.Go(func() { select {} })
	leaky.Close()
	next := newBubble(t, false)
	defer next.Close()
	if passed, err := next.Wait(time.Hour); passed != time.Hour || err != nil {
		t.Errorf("in the next bubble %s passed: %v", passed, err)
	}
}

func TestOnlyACarefulBubbleComesToRestOnALock(t *testing.T) {
	for careful, want := range map[bool]error{false: clock.ErrLocked, true: nil} {
		var lock sync.Mutex
		b := newBubble(t, careful)
		lock.Lock()
		b.Go(lock.Lock)
		if err := b.Rest(); !errors.Is(err, want) || b.NeedsCare() != careful {
			t.Errorf("careful: %v; Rest gives %v, and NeedsCare %v", careful, err, b.NeedsCare())
		}
		lock.Unlock()
		b.Close()
	}
}

func TestABubbleTellsItsGoroutinesFromThoseOfAnother(t *testing.T) {
	b, other := newBubble(t, false), newBubble(t, false)
	defer b.Close()
	defer other.Close()
	var own, foreign bool
	var nested error
	b.Do(func() {
		own, foreign = b.Holds(), other.Holds()
		_, nested = clock.NewBubble(time.Now(), false)
	})
	if !own || foreign || nested == nil {
		t.Errorf("it holds its own: %v; another holds it: %v; a bubble within gives %v", own, foreign, nested)
	}
}

func TestRestWaitsForAllThatDescendsFromASubject(t *testing.T) {
	for name, s := range map[string]clock.Clock{"real": clock.NewReal(), "bubble": newBubble(t, false), "careful bubble": newBubble(t, true)} {
		var release chan struct{}
		var hops atomic.Int32
		s.Do(func() { release = make(chan struct{}) })
		var hop func()
		hop = func() {
			s.Outside(func() { time.Sleep(time.Millisecond) })
			if hops.Add(1) < 5 {
				go hop()
			}
			<-release
		}
		s.Go(hop)
		if err := s.Rest(); err != nil || hops.Load() != 5 {
			t.Errorf("%s: at rest after %d of 5 goroutines: %v", name, hops.Load(), err)
		}
		s.Do(func() { close(release) })
		s.Close()
	}
}

// All but the first of these rests may do without a goroutineDump.
func TestABubbleWithLocksIsNeverTakenToRestTooSoon(t *testing.T) {
	var lock sync.Mutex
	b := newBubble(t, true)
	defer b.Close()
	b.ExpectLocks()
	lock.Lock()
	defer lock.Unlock()
	b.Go(lock.Lock)
	for round := range 300 {
		var left atomic.Int32
		left.Store(20)
		var hop func()
		hop = func() {
			if left.Load()%7 == int32(round%7) {
				b.Outside(runtime.Gosched)
			}
			if left.Add(-1) > 0 {
				go hop()
			}
		}
		b.Go(hop)
		if err := b.Rest(); err != nil || left.Load() != 0 {
			t.Fatalf("in round %d it was at rest with %d goroutines to go: %v", round, left.Load(), err)
		}
	}
}

func TestOnOneProcessorRestDoesNotWaitForWhatWasLeftBehind(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var stop, done atomic.Bool
	defer stop.Store(true)
	go func() {
		for !stop.Load() {
			runtime.Gosched()
		}
	}()
	b := newBubble(t, true)
	defer b.Close()
	b.Go(func() { done.Store(true) })
	if err := b.Rest(); err != nil || !done.Load() {
		t.Errorf("at rest with the work done: %v, %v", done.Load(), err)
	}
}
