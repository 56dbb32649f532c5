package main

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// The loops race the safe pruner as one would without racer. They have one schedule for each orphan.

// raceByHand recreates one orphan just before its delete, and runs the pruner again if that is refused.
func raceByHand(ctx context.Context, c client.WithWatch, target int) error {
	moved := false
	raced := interceptor.NewClient(c, interceptor.Funcs{
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			if !moved && o.GetName() == orphan(target).Name {
				moved = true
				if err := errors.Join(c.Delete(ctx, orphan(target)), c.Create(ctx, orphan(target))); err != nil {
					return err
				}
			}
			return c.Delete(ctx, o, options...)
		},
	})
	err := prune(ctx, raced, asSeen)
	if !apierrors.IsConflict(err) {
		return errors.Join(fmt.Errorf("the delete of the recreated %s met no conflict", orphan(target).Name), err)
	}
	return prune(ctx, raced, asSeen)
}

func stockFakeLoop(ctx context.Context, objects, rounds int) (fmt.Stringer, error) {
	for i := range objects * rounds {
		if err := raceByHand(ctx, fake.NewClientBuilder().WithObjects(orphans(objects)...).Build(), i%objects); err != nil {
			return nil, err
		}
	}
	return schedules(objects * rounds), nil
}

// envtestLoop uses envtest as it comes, but for the client's rate limit.
func envtestLoop(ctx context.Context, objects, rounds int) (_ fmt.Stringer, err error) {
	environment := &envtest.Environment{UseExistingCluster: new(false)}
	config, err := environment.Start()
	if err != nil {
		return nil, fmt.Errorf("start envtest: %w", err)
	}
	defer func() { err = errors.Join(err, environment.Stop()) }()
	config.QPS = -1
	c, err := client.NewWithWatch(config, client.Options{})
	if err != nil {
		return nil, err
	}
	for i := range objects * rounds {
		for _, o := range orphans(objects) {
			if err := c.Create(ctx, o); err != nil {
				return nil, err
			}
		}
		if err := raceByHand(ctx, c, i%objects); err != nil {
			return nil, err
		}
	}
	return schedules(objects * rounds), nil
}
