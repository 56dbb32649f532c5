package clock

import (
	"slices"
	"sync"
	"time"
)

// Real is the clock of real time. Its Rest takes a goroutineDump, which stops the
// world, so it is only asked of subjects that have goroutines of their own.
type Real struct {
	signal chan struct{}
	timer  *time.Timer
	nested bool
	away   absences

	mu sync.Mutex
	// family holds the goroutines that Go started, and those known to descend from them.
	family map[int]bool
}

// NewReal returns an empty clock.
func NewReal() *Real {
	return &Real{signal: make(chan struct{}, 1), family: map[int]bool{}, nested: inBubble(), timer: time.NewTimer(time.Hour)}
}

// Go implements Clock.
func (s *Real) Go(f func()) {
	s.away.left.Add(1)
	go func() {
		s.mu.Lock()
		s.family[Goroutine()] = true
		s.mu.Unlock()
		s.away.back.Add(1)
		f()
	}()
}

// Leave says that the calling goroutine only tends another process, so that it is never at rest.
func (s *Real) Leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.family, Goroutine())
}

// Do implements Clock.
func (s *Real) Do(f func()) { f() }

// Rest implements Clock.
func (s *Real) Rest() error {
	_, err := awaitRest(s.members, &s.away)
	return err
}

// Remaining returns how many of the subjects' goroutines have not ended.
func (s *Real) Remaining() int { return len(s.members()) }

func (s *Real) members() []goroutine {
	all := goroutineDump()
	s.mu.Lock()
	defer s.mu.Unlock()
	for grew := true; grew; {
		grew = false
		for _, g := range all {
			if s.family[g.parent] && !s.family[g.id] {
				s.family[g.id], grew = true, true
			}
		}
	}
	return slices.DeleteFunc(all, func(g goroutine) bool { return !s.family[g.id] })
}

// Wait implements Clock.
func (s *Real) Wait(limit time.Duration) (time.Duration, error) {
	began := time.Now()
	s.timer.Reset(limit)
	select {
	case <-s.signal:
		return min(time.Since(began), limit-1), nil
	case <-s.timer.C:
		return limit, nil
	}
}

// Now implements Clock.
func (s *Real) Now() time.Time { return time.Now() }

// Close implements Clock.
func (s *Real) Close() { s.timer.Stop() }

// Signal implements Clock.
func (s *Real) Signal() {
	select {
	case s.signal <- struct{}{}:
	default:
	}
}

// Holds implements Clock.
func (s *Real) Holds() bool { return inBubble() == s.nested }

// Outside implements Clock.
func (s *Real) Outside(f func()) {
	s.away.left.Add(1)
	defer s.away.back.Add(1)
	f()
}
