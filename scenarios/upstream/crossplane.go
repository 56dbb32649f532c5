package upstream

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

func crossplane() []harness.Scenario {
	return []harness.Scenario{
		named("crossplane/updating-read-modify", "APIUpdatingApplicator, given an object that was read", readModify(updating), reports.LostWrite),
		named("crossplane/updating-sparse", "APIUpdatingApplicator, given only the wanted fields", sparse(updating)),
		named("crossplane/patching-read-modify", "APIPatchingApplicator, given an object that was read", readModify(patching)),
		named("crossplane/patching-sparse", "APIPatchingApplicator, given only the wanted fields", sparse(patching)),
		named("crossplane/controllable-updating", "MustBeControllableBy before a sparse update", controllable(updating)),
		deeper(reports.WroteReplacement, named("crossplane/controllable-patching", "MustBeControllableBy before a sparse patch",
			controllable(patching), reports.LostWrite)),
		named("crossplane/add-finalizer", "APIFinalizer.AddFinalizer", finalizing((*resource.APIFinalizer).AddFinalizer)),
		named("crossplane/remove-finalizer", "APIFinalizer.RemoveFinalizer", finalizing((*resource.APIFinalizer).RemoveFinalizer, finalizer)),
		named("crossplane/driven-updating", "controllable-updating, through the Applicator driver", drivenCrossplane(updating)),
		deeper(reports.WroteReplacement, named("crossplane/driven-patching", "controllable-patching, through the Applicator driver",
			drivenCrossplane(patching), reports.LostWrite)),
	}
}

type newApplicator func(client.Client) resource.Applicator

func updating(c client.Client) resource.Applicator { return resource.NewAPIUpdatingApplicator(c) }
func patching(c client.Client) resource.Applicator { return resource.NewAPIPatchingApplicator(c) }

func readModify(applicator newApplicator) harness.Scenario {
	return onWeb(func(ctx context.Context, env *harness.Env) error {
		read := web()
		if err := env.Client.Get(ctx, webKey, read); err != nil {
			return client.IgnoreNotFound(err)
		}
		paint(read)
		return applicator(env.Client).Apply(ctx, read)
	})
}

func paint(c *corev1.ConfigMap) {
	if c.Data == nil {
		c.Data = map[string]string{}
	}
	c.Data["color"] = "green"
}

func sparse(applicator newApplicator) harness.Scenario {
	return onWeb(func(ctx context.Context, env *harness.Env) error {
		desired := web()
		desired.Finalizers = []string{finalizer}
		paint(desired)
		return applicator(env.Client).Apply(ctx, desired)
	})
}

func composite() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "composite"}}
}

func controlledBy(owner *corev1.ConfigMap) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
}

func controllable(applicator newApplicator) harness.Scenario {
	s := onWeb(func(ctx context.Context, env *harness.Env) error {
		owner := composite()
		if err := env.Client.Get(ctx, client.ObjectKeyFromObject(owner), owner); err != nil {
			return client.IgnoreNotFound(err)
		}
		desired := web()
		desired.OwnerReferences = controlledBy(owner)
		paint(desired)
		err := applicator(env.Client).Apply(ctx, desired, resource.MustBeControllableBy(owner.UID))
		return resource.Ignore(resource.IsNotControllable, err)
	})
	s.Given[0].SetOwnerReferences(controlledBy(composite()))
	s.Given = append(s.Given, composite())
	return s
}

func finalizing(change func(*resource.APIFinalizer, context.Context, resource.Object) error, given ...string) harness.Scenario {
	s := onWeb(func(ctx context.Context, env *harness.Env) error {
		read := web()
		if err := env.Client.Get(ctx, webKey, read); err != nil {
			return client.IgnoreNotFound(err)
		}
		return change(resource.NewAPIFinalizer(env.Client, finalizer), ctx, read)
	})
	s.Given[0].SetFinalizers(given)
	return s
}

func drivenCrossplane(applicator newApplicator) harness.Scenario {
	apply := func(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, marks drivers.Marks) (drivers.Outcome, error) {
		err := applicator(env.Client).Apply(ctx, desired, resource.MustBeControllableBy(marks.Owner.GetUID()))
		if resource.IsNotControllable(err) {
			return drivers.Skipped, nil
		}
		return drivers.Applied, err
	}
	// MustBeControllableBy is meant to take over an object that has no controller.
	return drivers.ForApplicator(drivers.ApplicatorFunc(apply), drivers.Config{Marks: drivers.Marks{Owner: composite()}, TakesOver: true})
}
