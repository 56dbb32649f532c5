package linked

import (
	"context"
	"runtime"
	"time"

	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/racer/racer/internal/subject"
)

// NewLeaderElector stands in for that of package leaderelection. It wins at once, with no call, and never has to renew.
func NewLeaderElector(config leaderelection.LeaderElectionConfig) (*leaderelection.LeaderElector, error) {
	if _, err := leaderelection.NewLeaderElector(config); err != nil {
		return nil, err
	}
	const decade = 10 * 365 * 24 * time.Hour
	config.RetryPeriod, config.RenewDeadline, config.LeaseDuration = decade, 2*decade, 3*decade
	config.Lock, config.Coordinated = &ownLock{Interface: config.Lock}, false
	p, stopped := subject.Current(), config.Callbacks.OnStoppedLeading
	config.Callbacks.OnStoppedLeading = func() {
		// It would exit, and the end of a run is no failure.
		if p.Context.Err() != nil {
			runtime.Goexit()
		}
		stopped()
	}
	return leaderelection.NewLeaderElector(config)
}

// RunOrDie stands in for that of package leaderelection.
func RunOrDie(ctx context.Context, config leaderelection.LeaderElectionConfig) {
	elector, err := NewLeaderElector(config)
	if err != nil {
		panic(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(subject.Current().Context, cancel)()
	elector.Run(ctx)
}

// ownLock is one that nobody else can see.
type ownLock struct {
	resourcelock.Interface
	record resourcelock.LeaderElectionRecord
}

func (l *ownLock) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return new(l.record), nil, nil
}

func (l *ownLock) Update(_ context.Context, record resourcelock.LeaderElectionRecord) error {
	l.record = record
	return nil
}

func (*ownLock) RecordEvent(string) {}
