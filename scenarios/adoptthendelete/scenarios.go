// Package adoptthendelete is the story of an app whose manifests include a
// cluster-scoped object that another installation made.
//
// Deploying puts the app's label on the object, and deleting the app then
// destroys it: no race is needed. The fix is to refuse what the app did not
// create. Where adoption is meant, an orphan-on-delete annotation saves the
// object, but the label must come off or it blocks the next app; and the patch
// that adopts needs a lock, or two apps both believe that they own it.
//
// Source: reports against https://github.com/carvel-dev/kapp
package adoptthendelete

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	fresh := deployAndDelete("creates", "the app that refuses, where the name is free", app{name: "shop"})
	fresh.Given = nil
	unlocked := deployOnly("two-apps-unlocked", "adopts an unowned object that another app adopts at the same moment",
		app{name: "shop", adopts: true, unlocked: true}, reports.LostWrite)
	unlocked.ExpectDeeper = []reports.Kind{reports.WroteReplacement}
	return []harness.Scenario{
		deployAndDelete("silent", "adopts another installation's ClusterRole, and deletes it with the app",
			app{name: "shop", adopts: true}, reports.BrokeContract),
		deployAndDelete("refuses", "refuses an object that it did not create", app{name: "shop"}),
		fresh,
		handOver("orphan-keeps-label", "orphans the object on delete, but its label blocks the next app",
			app{name: "shop", adopts: true, orphans: true}, reports.BrokeContract),
		handOver("orphan-removes-label", "orphans the object on delete, and takes its label off",
			app{name: "shop", adopts: true, orphans: true, unlabels: true}),
		unlocked,
		deployOnly("two-apps-locked", "adopts with an optimistic lock, so only one app owns the object",
			app{name: "shop", adopts: true}),
	}
}

func deployOnly(name, description string, a app, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name:        "adopt-then-delete/" + name,
		Description: description,
		Given:       []client.Object{metricsReader()},
		Subject:     func(ctx context.Context, env *harness.Env) error { return a.deploy(ctx, env.Client) },
		Expect:      expect,
	}
}

func deployAndDelete(name, description string, a app, expect ...reports.Kind) harness.Scenario {
	s := deployOnly(name, description, a, expect...)
	s.ProtectStrangers = true
	s.Subject = func(ctx context.Context, env *harness.Env) error {
		if err := a.deploy(ctx, env.Client); err != nil {
			return err
		}
		return a.delete(ctx, env.Client)
	}
	return s
}

// handOver deletes the first app, and then deploys another with the same manifest.
func handOver(name, description string, first app, expect ...reports.Kind) harness.Scenario {
	s := deployOnly(name, description, first, expect...)
	s.Setup = s.Subject
	s.Subject = func(ctx context.Context, env *harness.Env) error {
		if err := first.delete(ctx, env.Client); err != nil {
			return err
		}
		return app{name: "blog", adopts: true}.deploy(ctx, env.Client)
	}
	s.Checks = []harness.Invariant{
		{Name: "an object marked orphan-on-delete survives", Holds: sparesOrphans},
		{Name: "a deleted app blocks no other", Holds: func(run *harness.Run) error {
			leftBehind := takenError{owner: first.name, uid: run.Given()[0].GetUID()}
			if slices.ContainsFunc(run.Attempts(), func(a harness.Attempt) bool { return errors.Is(a.Err, leftBehind) }) {
				return fmt.Errorf("the next deploy was refused, since the label of %s was left behind", first.name)
			}
			return nil
		}},
	}
	return s
}

func sparesOrphans(run *harness.Run) error {
	for _, call := range run.Calls() {
		for _, change := range call.Changes {
			if call.Actor == reports.Subject && change.After == nil && change.Before.GetAnnotations()[orphanAnnotation] != "" {
				return fmt.Errorf("it deleted %s", change.Object.Name)
			}
		}
	}
	return nil
}
