package upstream

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

func controllerRuntime() []harness.Scenario {
	return []harness.Scenario{
		named("controller-runtime/get-then-update", "Get, then Update", onWeb(getThenUpdate)),
		named("controller-runtime/create-or-update", "CreateOrUpdate adding a finalizer", addFinalizer(controllerutil.CreateOrUpdate)),
		deeper(reports.WroteReplacement, named("controller-runtime/create-or-patch", "CreateOrPatch adding a finalizer",
			addFinalizer(controllerutil.CreateOrPatch), reports.LostWrite)),
		named("controller-runtime/driven-update", "CreateOrUpdate, through the Applicator driver", drivenCreateOr(controllerutil.CreateOrUpdate)),
		deeper(reports.LostWrite, named("controller-runtime/driven-patch", "CreateOrPatch, through the Applicator driver",
			drivenCreateOr(controllerutil.CreateOrPatch), reports.WroteReplacement)),
	}
}

func getThenUpdate(ctx context.Context, env *harness.Env) error {
	read := web()
	if err := env.Client.Get(ctx, webKey, read); err != nil {
		return client.IgnoreNotFound(err)
	}
	paint(read)
	return env.Client.Update(ctx, read)
}

type createOr func(context.Context, client.Client, client.Object, controllerutil.MutateFn) (controllerutil.OperationResult, error)

func addFinalizer(write createOr) harness.Scenario {
	return onWeb(func(ctx context.Context, env *harness.Env) error {
		o := web()
		_, err := write(ctx, env.Client, o, func() error {
			// The server refuses a new finalizer on a terminating object.
			if o.DeletionTimestamp == nil {
				controllerutil.AddFinalizer(o, finalizer)
			}
			return nil
		})
		return err
	})
}

var errStrangers = errors.New("the object is a stranger's")

func drivenCreateOr(write createOr) harness.Scenario {
	apply := func(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, marks drivers.Marks) (drivers.Outcome, error) {
		o := desired.DeepCopy()
		result, err := write(ctx, env.Client, o, func() error {
			if !marks.On(o) {
				return errStrangers
			}
			for name, value := range desired.Object {
				if name != "metadata" {
					o.Object[name] = value
				}
			}
			return nil
		})
		switch {
		case errors.Is(err, errStrangers):
			return drivers.Skipped, nil
		case result == controllerutil.OperationResultCreated:
			return drivers.Created, err
		case result == controllerutil.OperationResultNone:
			return drivers.Unchanged, err
		}
		return drivers.Updated, err
	}
	return drivers.ForApplicator(drivers.ApplicatorFunc(apply), drivers.Config{Marks: drivers.Marks{Labels: map[string]string{"app": "demo"}}})
}
