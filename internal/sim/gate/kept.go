package gate

import "sync"

// kept is what the attempts of a run share outside the cluster.
type kept struct {
	mu     sync.Mutex
	values map[Caller]any
	closes []func()
	over   bool
	// void is the first failure of one of them.
	void error
}

// Keep returns the value that the caller's attempts share. The first opens it, and the end of the run closes it.
func Keep[T any](s *Session, open func() (value T, release func(), err error)) (value T, err error) {
	k := &s.run.kept
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.over {
		return value, ErrAttemptOver
	}
	if known, ok := k.values[s.Caller]; ok {
		return known.(T), nil
	}
	value, release, err := open()
	if err != nil {
		return value, err
	}
	if k.values == nil {
		k.values = map[Caller]any{}
	}
	k.values[s.Caller], k.closes = value, append(k.closes, release)
	return value, nil
}

// Void has the run end in an error that is not the subject's.
func (s *Session) Void(err error) {
	k := &s.run.kept
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.void == nil && !k.over {
		k.void = err
	}
}

func (k *kept) close() error {
	k.mu.Lock()
	closes, void := k.closes, k.void
	k.closes, k.over = nil, true
	k.mu.Unlock()
	for _, release := range closes {
		release()
	}
	return void
}
