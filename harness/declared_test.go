package harness_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func TestAllowAndExpect(t *testing.T) {
	scenario := pruning(byUID)
	scenario.Expect = kinds(reports.DeletedUnowned)
	if result := explore(t, scenario); !result.AsExpected() || result.Verdict != reports.Violated {
		t.Errorf("an expected finding must pass, and stay a violation:\n%s", result)
	}
	scenario.Expect = kinds(reports.DeletedUnowned, reports.LostWrite)
	if result := explore(t, scenario); result.AsExpected() {
		t.Errorf("a missing finding must not pass:\n%s", result)
	}
	scenario.Expect = nil
	scenario.Allow = []harness.Allowance{{Kind: reports.DeletedUnowned, On: harness.Selector{Name: "web"}, Reason: "nobody relabels these"}}
	result := explore(t, scenario)
	wantKinds(t, result)
	wantWords(t, result.String(), "nobody relabels these")
	scenario.Given = given(configMap("web"), configMap("worker"))
	wantKinds(t, explore(t, scenario), reports.DeletedUnowned)
}

func TestStrangersAreAtMostANoteUnlessProtected(t *testing.T) {
	scenario := harness.Scenario{Given: given(configMap("web")), Subject: setting("size", func(*corev1.ConfigMap) string { return "large" })}
	result := explore(t, scenario)
	wantKinds(t, result)
	if len(result.Notes) > 0 {
		t.Errorf("to write to an object that nobody controls is worth no note:\n%s", result)
	}
	deleting := harness.Scenario{Given: scenario.Given, Subject: func(ctx context.Context, env *harness.Env) error {
		return client.IgnoreNotFound(env.Client.Delete(ctx, configMap("web")))
	}}
	wantWords(t, strings.Join(explore(t, deleting).Notes, "\n"), "deletes a stranger's ConfigMap")

	scenario.ProtectStrangers = true
	for _, own := range [][]harness.Selector{nil, {{Labels: "app=demo"}}} {
		scenario.Own = own
		result = explore(t, scenario)
		wantKinds(t, result, reports.BrokeContract)
		if f := result.Findings[0]; !f.NoRace || len(f.Case.Schedule) != len(own) {
			t.Errorf("want no race, and a move only if the given object is its own:\n%s", result)
		}
	}
	scenario.Subject = pruner(byVersion)
	wantKinds(t, explore(t, scenario))
}

func TestOwnMovesAndChecks(t *testing.T) {
	use := harness.Move{Name: "start using web", Do: onWeb(func(ctx context.Context, env *harness.Env, _ *corev1.ConfigMap) error {
		return env.Client.Create(ctx, &corev1.Secret{ObjectMeta: metaOf("user")})
	})}
	inUseStays := harness.Invariant{Name: "what is in use stays", Holds: func(run *harness.Run) error {
		var users corev1.SecretList
		if err := run.List(&users); err != nil || len(users.Items) == 0 {
			return err
		}
		return run.Get(webKey, &corev1.ConfigMap{})
	}}
	scenario := harness.Scenario{Given: given(configMap("web")), Moves: []harness.Move{use}, Checks: []harness.Invariant{inUseStays}}
	scenario.Subject = func(ctx context.Context, env *harness.Env) error {
		var users corev1.SecretList
		if err := env.Client.List(ctx, &users); err != nil || len(users.Items) > 0 {
			return err
		}
		return pruner(byVersion)(ctx, env)
	}
	result := explore(t, scenario)
	wantKinds(t, result, reports.BrokeContract)
	if f := result.Findings[0]; f.NoRace || f.Case.Schedule[0].Move.Name != use.Name {
		t.Errorf("want a race with the scenario's move:\n%s", result)
	}
	scenario.Moves = nil
	wantKinds(t, explore(t, scenario))

	scenario.Moves = []harness.Move{{Name: "never", Do: func(context.Context, *harness.Env) error { return errors.New("not today") }}}
	wantInconclusive(t, explore(t, scenario), `"never" happened in no gap`, "not today")
}

func TestTheCollectorIsAnActorAndTheSubjectIsBlamedOnEitherBackend(t *testing.T) {
	child := &corev1.Secret{ObjectMeta: metaOf("child")}
	child.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "web"}}
	scenario := pruning(byVersion)
	scenario.Given, scenario.Protect = given(child, configMap("web")), []harness.Selector{{Kind: "Secret"}}
	scenario.GarbageCollector = false
	wantKinds(t, explore(t, scenario, onBackend()))
	scenario.GarbageCollector = true
	result := explore(t, scenario, onBackend())
	wantKinds(t, result, reports.BrokeContract)
	f := result.Findings[0]
	if last := f.Steps[len(f.Steps)-1]; last.Actor != reports.Collector || f.Steps[f.Damaging-1].Actor != reports.Subject {
		t.Errorf("want the collector's delete, blamed on the subject's:\n%s", result)
	}
	scenario.Protect, scenario.CollectorInGaps = nil, true
	wantKinds(t, explore(t, scenario, harness.WithRuns(200)))
}

func TestSetupRunsOnceAndItsWorkIsStoredOnEitherBackend(t *testing.T) {
	setups := 0
	scenario := harness.Scenario{Subject: pruner(byUID), Setup: func(ctx context.Context, env *harness.Env) error {
		setups++
		return env.Client.Create(ctx, configMap("web"))
	}}
	result := explore(t, scenario)
	wantKinds(t, result, reports.DeletedUnowned)
	again, err := harness.Replay(t.Context(), scenario, result.Trace(0), onBackend())
	if err != nil || setups != 1 {
		t.Fatalf("%d set-ups, error %v", setups, err)
	}
	wantKinds(t, again, reports.DeletedUnowned)
}

func TestEveryRunStartsFromTheSameStateOnEitherBackend(t *testing.T) {
	leavesAMess := func(ctx context.Context, env *harness.Env) error {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "fixed"}}
		held := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "held", Namespace: "fixed", Finalizers: []string{"example.com/for-ever"}}}
		err := errors.Join(env.Client.Create(ctx, namespace), env.Client.Create(ctx, held), env.Client.Delete(ctx, namespace))
		return errors.Join(reconcile.TerminalError(err), pruner(byVersion)(ctx, env))
	}
	fresh := harness.Invariant{Name: "the names were free", Holds: func(run *harness.Run) error {
		if calls := run.Calls(); calls[0].Actor == reports.Subject && (calls[0].Status != 201 || calls[1].Actor == reports.Subject && calls[1].Status != 201) {
			return fmt.Errorf("got %d and %d", calls[0].Status, calls[1].Status)
		}
		return nil
	}}
	scenario := harness.Scenario{
		Given: given(configMap("web")), Subject: leavesAMess, Checks: []harness.Invariant{fresh}, OnlyMoves: []reports.MoveKind{reports.MoveDisown},
	}
	wantKinds(t, explore(t, scenario, onBackend()))
}

type gadget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Colours           []string `json:"colours,omitempty"`
}

type gadgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []gadget `json:"items"`
}

func (g *gadget) DeepCopyObject() runtime.Object {
	return &gadget{TypeMeta: g.TypeMeta, ObjectMeta: *g.DeepCopy(), Colours: slices.Clone(g.Colours)}
}

func (l *gadgetList) DeepCopyObject() runtime.Object {
	return &gadgetList{TypeMeta: l.TypeMeta, ListMeta: l.ListMeta, Items: slices.Clone(l.Items)}
}

func TestAGoTypeNeedsNoCRDOnEitherBackend(t *testing.T) {
	scheme, version := runtime.NewScheme(), schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme.AddKnownTypeWithName(version.WithKind("Gadget"), &gadget{})
	scheme.AddKnownTypeWithName(version.WithKind("GadgetList"), &gadgetList{})
	metav1.AddToGroupVersion(scheme, version)
	scenario := harness.Scenario{Scheme: scheme, Given: given(&gadget{ObjectMeta: metav1.ObjectMeta{Name: "global"}, Colours: []string{"red"}})}
	scenario.Subject = func(ctx context.Context, env *harness.Env) error {
		var g gadget
		if err := env.Client.Get(ctx, client.ObjectKey{Name: "global"}, &g); err != nil || slices.Contains(g.Colours, "blue") {
			return client.IgnoreNotFound(err)
		}
		patch := client.MergeFrom(g.DeepCopyObject().(client.Object))
		g.Colours = append(g.Colours, "blue")
		return env.Client.Patch(ctx, &g, patch)
	}
	wantKinds(t, explore(t, scenario, onBackend()), reports.LostWrite)
}

func TestWhatTheFakeCannotDoNeverPasses(t *testing.T) {
	scenario := pruning(byVersion)
	deletes := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Delete},
		Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"}},
	}
	scenario.Given = append(scenario.Given, &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: "guard"},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: deletes}}},
			Validations:      []admissionv1.Validation{{Expression: "false"}},
		},
	}, &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "guard"},
		Spec:       admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: "guard", ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
	})
	wantInconclusive(t, explore(t, scenario), "envtest", "ValidatingAdmissionPolicy guard")
}

func TestSecretValuesStayOutOfReports(t *testing.T) {
	const old, next = "correct horse", "battery\nstaple"
	scenario := harness.Scenario{Given: given(&corev1.Secret{ObjectMeta: metaOf("web"), StringData: map[string]string{"password": old}})}
	scenario.Checks = []harness.Invariant{{Name: "tells", Holds: func(*harness.Run) error { return fmt.Errorf("it was %s", old) }}}
	scenario.Subject = func(ctx context.Context, env *harness.Env) error {
		secret := &corev1.Secret{ObjectMeta: metaOf("web"), StringData: map[string]string{"password": next}}
		env.Record("changing "+old+" to "+next, fmt.Sprintf("%q", next))
		return errors.Join(env.Client.Update(ctx, secret), client.IgnoreAlreadyExists(env.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metaOf("copy"), Data: secret.StringData})))
	}
	result := explore(t, scenario)
	encoded, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, result.String(), "it was <secret>")
	for _, form := range []string{"horse", "battery", "staple", base64.StdEncoding.EncodeToString([]byte(old)), base64.StdEncoding.EncodeToString([]byte(next))} {
		if strings.Contains(string(encoded), form) {
			t.Errorf("the report holds %q:\n%s", form, encoded)
		}
	}
}
