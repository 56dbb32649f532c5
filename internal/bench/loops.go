package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/racer/racer/internal/controlplane"
)

// byHand is the schedule as people write it today: an interceptor recreates the
// orphan before its delete, and the test then looks whether it is still there.
func byHand(ctx context.Context, c client.WithWatch) error {
	raced := interceptor.NewClient(c, interceptor.Funcs{
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			if err := errors.Join(c.Delete(ctx, object(namespace, orphan)), c.Create(ctx, object(namespace, orphan))); err != nil {
				return err
			}
			return c.Delete(ctx, o, options...)
		},
	})
	if err := prune(ctx, raced); err != nil {
		return err
	}
	// The stock fake has no UIDs, so there it is gone.
	return client.IgnoreNotFound(c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: orphan}, &corev1.ConfigMap{}))
}

func timeEach(times int, step func() error) (time.Duration, error) {
	start := time.Now()
	for range times {
		if err := step(); err != nil {
			return 0, err
		}
	}
	return time.Since(start) / time.Duration(times), nil
}

func stockFakeLoop(ctx context.Context) (time.Duration, error) {
	return timeEach(200, func() error { return byHand(ctx, fake.NewClientBuilder().WithObjects(objects(10)...).Build()) })
}

// envtestLoop uses envtest with its own defaults, as a user would. Starting it is not timed.
func envtestLoop(ctx context.Context) (each time.Duration, err error) {
	etcd, apiServer := &envtest.Etcd{}, &envtest.APIServer{}
	if etcd.Path, err = controlplane.FindBinary("etcd"); err != nil {
		return 0, err
	}
	if apiServer.Path, err = controlplane.FindBinary("kube-apiserver"); err != nil {
		return 0, err
	}
	environment := &envtest.Environment{UseExistingCluster: new(false), ControlPlane: envtest.ControlPlane{Etcd: etcd, APIServer: apiServer}}
	config, err := environment.Start()
	if err != nil {
		return 0, fmt.Errorf("starting envtest: %w", err)
	}
	defer func() { err = errors.Join(err, environment.Stop()) }()
	config.QPS = -1
	c, err := client.NewWithWatch(config, client.Options{})
	if err != nil {
		return 0, err
	}
	return timeEach(150, func() error {
		for _, o := range objects(10) {
			if err := c.Create(ctx, o); err != nil {
				return err
			}
		}
		return errors.Join(byHand(ctx, c), c.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace(namespace)))
	})
}
