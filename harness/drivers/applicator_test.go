package drivers_test

import (
	"context"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

func TestCorrectApplicatorIsClean(t *testing.T) {
	for name, marks := range everyMarking {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario := drivers.ForApplicator(drivers.ApplicatorFunc(safeApply), drivers.Config{Marks: marks})
			scenario.WorldCount, scenario.Faults = 3, true
			harness.Check(t, scenario, harness.WithTraceDir(""))
		})
	}
}

// misreporting is the correct applicator, but for saying one outcome in place of another.
func misreporting(real, said drivers.Outcome) drivers.ApplicatorFunc {
	return func(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, marks drivers.Marks) (drivers.Outcome, error) {
		outcome, err := safeApply(ctx, env, desired, marks)
		if outcome == real {
			outcome = said
		}
		return outcome, err
	}
}

// garbling is the correct applicator, but for changing what is desired.
func garbling(change func(desired *unstructured.Unstructured)) drivers.ApplicatorFunc {
	return func(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, marks drivers.Marks) (drivers.Outcome, error) {
		change(desired)
		return safeApply(ctx, env, desired, marks)
	}
}

func forceApply(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, _ drivers.Marks) (drivers.Outcome, error) {
	return drivers.Applied, env.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(desired), client.FieldOwner("demo"), client.ForceOwnership)
}

func TestApplicatorChecks(t *testing.T) {
	for name, c := range map[string]struct {
		applicator drivers.ApplicatorFunc
		config     drivers.Config
		words      string
	}{
		"overwrites a stranger's": {applicator: forceApply, words: "did not create"},
		"is meant to":             {applicator: forceApply, config: drivers.Config{TakesOver: true}},
		"drops the content":       {applicator: garbling(func(o *unstructured.Unstructured) { delete(o.Object, "data") }), words: "desired in data."},
		"drops the marks":         {applicator: garbling(func(o *unstructured.Unstructured) { o.SetLabels(nil) }), words: "does not bear the marks"},
		"uses another name":       {applicator: garbling(func(o *unstructured.Unstructured) { o.SetName(strings.Replace(o.GetName(), "2", "b", 1)) }), words: "does not exist"},
		"says only applied":       {applicator: misreporting(drivers.Created, drivers.Applied)},
		"created as updated":      {applicator: misreporting(drivers.Created, drivers.Updated), words: "no existing object"},
		"updated as created":      {applicator: misreporting(drivers.Updated, drivers.Created), words: "did not create it"},
		"updated as unchanged":    {applicator: misreporting(drivers.Updated, drivers.Unchanged), words: "but changed it"},
		"created as skipped":      {applicator: misreporting(drivers.Created, drivers.Skipped), words: "but changed it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.config.Marks = labelled
			correct := drivers.ForApplicator(drivers.ApplicatorFunc(safeApply), c.config)
			wantBroken(t, inFixedWorld(drivers.ForApplicator(c.applicator, c.config)), correct, c.words)
		})
	}
}

func TestShrunkApplyWorldsAccuseOnlyTheFlawed(t *testing.T) {
	dropsAnEntry := garbling(func(o *unstructured.Unstructured) {
		if parts, _, _ := unstructured.NestedSlice(o.Object, "spec", "parts"); len(parts) > 1 {
			o.Object["spec"].(map[string]any)["parts"] = parts[:1]
		}
	})
	for name, marks := range everyMarking {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := drivers.Config{Marks: marks, Kinds: []drivers.Kind{drivers.Widgets()}, MinObjects: 12}
			correct := drivers.ForApplicator(drivers.ApplicatorFunc(safeApply), config)
			wantBroken(t, inWorlds(1, drivers.ForApplicator(dropsAnEntry, config)), correct, "spec.parts[1]")
			wantBroken(t, inWorlds(1, drivers.ForApplicator(misreporting(drivers.Skipped, drivers.Unchanged), config)), correct, "as unchanged, but it differs")
		})
	}
}

func TestApplicatorWithAnUnknownOutcome(t *testing.T) {
	vague := func(context.Context, *harness.Env, *unstructured.Unstructured, drivers.Marks) (drivers.Outcome, error) {
		return "done", nil
	}
	result := explore(t, inFixedWorld(drivers.ForApplicator(drivers.ApplicatorFunc(vague), drivers.Config{Marks: labelled})))
	if result.Verdict != reports.Inconclusive || !strings.Contains(result.Reason, `the outcome "done"`) {
		t.Errorf("got\n%v", result)
	}
}
