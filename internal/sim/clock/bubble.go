package clock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
)

// Bubble is the clock of virtual time: a bubble of testing/synctest.
//
// The runtime ends the process if a bubble's channel is used from outside, so
// the scheduler gives its orders to one goroutine within: the agent.
type Bubble struct {
	// careful is set to find rest by goroutineDump, which is slow. synctest.Wait is
	// quick, but never returns while a goroutine waits for a lock that a parked call holds.
	careful bool
	// shortcut is used once it is known that care is needed, which only a goroutineDump can tell.
	shortcut shortcut
	id       int
	agent    int
	// signal belongs to the bubble. The other channels do not.
	signal chan struct{}
	orders chan func()
	obeyed chan struct{}
	ended  chan struct{}
	lost   bool
	// resting is set while nothing can have woken a goroutine since the last Rest.
	resting bool
	// met is set once a goroutine was found waiting for a lock or a socket.
	met bool
	// LocksAreFree, if set, tells that no goroutine is likely to wait for a lock, which spares a Wait its goroutineDump. If one does, the bubble is lost.
	LocksAreFree func() bool
	// now is in Unix nanoseconds. It moves only during a Wait.
	now atomic.Int64

	errand   sync.Mutex
	errands  chan func()
	returned chan struct{}
	away     absences
}

// NewBubble returns an empty bubble whose clock starts at that time.
func NewBubble(start time.Time, careful bool) (*Bubble, error) {
	if inBubble() {
		return nil, errors.New("virtual time cannot be had inside another synctest bubble")
	}
	b := &Bubble{
		careful: careful, orders: make(chan func()), obeyed: make(chan struct{}, 1), ended: make(chan struct{}),
		errands: make(chan func()), returned: make(chan struct{}),
	}
	go b.runErrands()
	b.now.Store(start.UnixNano())
	go b.host(start)
	b.Do(func() {})
	return b, nil
}

// Bubbles are kept from client-go's handlers of stray errors. One of those notes the time of each
// error in a global, and would then make real time wait until it has caught up with a bubble's.
func init() {
	for i, handle := range utilruntime.ErrorHandlers {
		utilruntime.ErrorHandlers[i] = func(ctx context.Context, err error, message string, keysAndValues ...any) {
			if !inBubble() {
				// Keep the logged file and line those of whoever reported the error.
				handle(klog.NewContext(ctx, klog.FromContext(ctx).WithCallDepth(1)), err, message, keysAndValues...)
			}
		}
	}
}

func (b *Bubble) host(present time.Time) {
	defer close(b.ended)
	// synctest panics if goroutines are left behind, which real code does.
	defer func() { _ = recover() }()
	synctest.Test(new(testing.T), func(*testing.T) {
		time.Sleep(time.Until(present.Round(0)))
		agent := self()
		b.id, b.agent, b.signal = agent.bubble, agent.id, make(chan struct{}, 1)
		for order := range b.orders {
			order()
			b.obeyed <- struct{}{}
		}
		// Whatever stops after a pause gets to.
		time.Sleep(time.Minute)
	})
}

func (b *Bubble) runErrands() {
	for {
		select {
		case errand := <-b.errands:
			errand()
			b.returned <- struct{}{}
		case <-b.ended:
			return
		}
	}
}

// Go implements Clock.
func (b *Bubble) Go(f func()) { b.Do(func() { go f() }) }

// Do implements Clock.
func (b *Bubble) Do(f func()) {
	b.resting = false
	if !b.lost {
		b.orders <- f
		<-b.obeyed
	}
}

// await is Do for an order that returns only if all other goroutines block durably.
func (b *Bubble) await(order func()) error {
	const suspicion = 20 * time.Millisecond
	if b.lost {
		return ErrLocked
	}
	b.orders <- order
	timer := time.NewTimer(suspicion)
	defer timer.Stop()
	for stuck, began := 0, time.Now(); stuck < 3 && time.Since(began) < time.Minute; {
		select {
		case <-b.obeyed:
			return nil
		case <-timer.C:
		}
		stuck++
		looked, pause, back := time.Now(), suspicion, b.away.back.Load()
		members := b.members()
		if b.away.left.Load() != back || holdsClock(members) == nil || slices.ContainsFunc(members, func(g goroutine) bool { return !g.blocked() }) {
			// A dump of thousands of goroutines must not take the time of those that are busy.
			stuck, pause = 0, max(suspicion, 10*time.Since(looked))
		}
		timer.Reset(pause)
	}
	b.lost = true
	if holder := holdsClock(b.members()); holder != nil {
		return fmt.Errorf("%w (%s)", ErrLocked, holder.waiting())
	}
	return ErrLocked
}

func (b *Bubble) members() []goroutine {
	return slices.DeleteFunc(goroutineDump(), func(g goroutine) bool { return g.bubble != b.id || g.id == b.agent })
}

func holdsClock(members []goroutine) *goroutine {
	if i := slices.IndexFunc(members, func(g goroutine) bool { return !g.durable() }); i >= 0 {
		return &members[i]
	}
	return nil
}

// Rest implements Clock.
func (b *Bubble) Rest() error {
	if b.lost {
		return ErrLocked
	}
	if b.resting {
		return nil
	}
	defer func() { b.resting = true }()
	if !b.careful {
		return b.await(synctest.Wait)
	}
	// Whoever left the clock meanwhile only looked blocked. That is mostly over by the next look.
	const looks = 3
	for range looks {
		back := b.away.back.Load()
		if !b.met || !b.shortcut.rest() {
			break
		}
		if b.away.left.Load() == back {
			return nil
		}
	}
	var took time.Duration
	members, err := awaitRest(func() []goroutine {
		defer func(began time.Time) { took = time.Since(began) }(time.Now())
		return b.members()
	}, &b.away)
	b.met = b.met || holdsClock(members) != nil
	b.shortcut.learn(took)
	return err
}

// ExpectLocks tells a careful bubble that its subjects have needed that before.
func (b *Bubble) ExpectLocks() { b.met = true }

// Relax stops being careful, if that has not been needed so far.
func (b *Bubble) Relax() { b.careful = b.met }

// NeedsCare reports whether the subjects were seen to wait for a lock or a socket.
func (b *Bubble) NeedsCare() bool { return b.met }

// Lost reports whether virtual time has stopped for good.
func (b *Bubble) Lost() bool { return b.lost }

// Wait implements Clock.
func (b *Bubble) Wait(limit time.Duration) (passed time.Duration, err error) {
	const lockLooks = 20
	b.resting = false
	for looks, began := 0, time.Now(); b.careful && (b.LocksAreFree == nil || !b.LocksAreFree()); time.Sleep(time.Millisecond) {
		// A socket may yet answer.
		members, err := awaitRest(b.members, &b.away)
		if err != nil {
			return 0, err
		}
		holder := holdsClock(members)
		if holder == nil {
			break
		}
		signalled := false
		b.Do(func() { signalled = b.drain() })
		if signalled {
			return 0, nil
		}
		// Only a goroutine outside the bubble could still open a lock, and it would not hold that for long.
		locked := !slices.ContainsFunc(members, func(g goroutine) bool { return !g.durable() && !g.locked() })
		if looks++; locked && looks > lockLooks || time.Since(began) > socketLimit {
			return 0, &FrozenError{Goroutine: holder.waiting(), ByLock: locked}
		}
	}
	var elapsed atomic.Int64
	err = b.await(func() {
		began, timer := time.Now(), time.NewTimer(limit)
		defer timer.Stop()
		select {
		case <-b.signal:
			elapsed.Store(int64(min(time.Since(began), limit-1)))
		case <-timer.C:
			elapsed.Store(int64(limit))
		}
		b.now.Store(time.Now().UnixNano())
	})
	return time.Duration(elapsed.Load()), err
}

// Now implements Clock.
func (b *Bubble) Now() time.Time { return time.Unix(0, b.now.Load()) }

func (b *Bubble) drain() bool {
	select {
	case <-b.signal:
		return true
	default:
		return false
	}
}

// Close implements Clock. Goroutines that do not end are left behind.
func (b *Bubble) Close() {
	close(b.orders)
	if b.lost {
		return
	}
	limit := socketLimit
	if b.met {
		limit = 20 * time.Millisecond
	}
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-b.ended:
	case <-timer.C:
	}
}

// Signal implements Clock.
func (b *Bubble) Signal() {
	if inBubble() {
		select {
		case b.signal <- struct{}{}:
		default:
		}
	}
}

// Holds implements Clock.
func (b *Bubble) Holds() bool { return !inBubble() || self().bubble == b.id }

// Outside implements Clock.
func (b *Bubble) Outside(f func()) {
	b.away.left.Add(1)
	defer b.away.back.Add(1)
	b.errand.Lock()
	defer b.errand.Unlock()
	select {
	case b.errands <- f:
		<-b.returned
	case <-b.ended:
	}
}
