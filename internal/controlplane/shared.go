package controlplane

import "context"

var (
	sharedTurn  = make(chan struct{}, 1) // A lock that a context can stop waiting for.
	sharedPlane *Plane
)

// Shared returns the process's control plane. It starts one on first use, and
// again if the last one has died or been stopped. ctx bounds only the start.
func Shared(ctx context.Context) (*Plane, error) {
	select {
	case sharedTurn <- struct{}{}:
		defer func() { <-sharedTurn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if sharedPlane != nil {
		if sharedPlane.life.Err() == nil {
			return sharedPlane, nil
		}
		sharedPlane.Stop()
	}
	var err error
	sharedPlane, err = Start(ctx)
	return sharedPlane, err
}

// StopShared stops the shared control plane, if there is one. Without this call
// it ends a moment after the process does.
func StopShared() {
	sharedTurn <- struct{}{}
	defer func() { <-sharedTurn }()
	if sharedPlane != nil {
		sharedPlane.Stop()
		sharedPlane = nil
	}
}
