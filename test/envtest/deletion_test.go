package envtest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// guardedSecret is a Secret, owned by a ConfigMap, that may be deleted only if the expression holds.
func guardedSecret(expression string, paths ...harness.DeletionPath) harness.DeletionGuard {
	held := metav1.ObjectMeta{Namespace: "team", Name: "vault", Finalizers: []string{"example.com/hold"}}
	secret := &corev1.Secret{ObjectMeta: held}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: held.Name}}
	name := metav1.ObjectMeta{Name: "guard"}
	rule := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Delete},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
	}
	return harness.DeletionGuard{
		Object: secret, Users: []harness.DeletionUser{{Name: "dev"}}, Paths: paths,
		Given: []client.Object{
			&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
				MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: rule}}},
				Validations:      []admissionv1.Validation{{Expression: expression, Message: "it is guarded"}},
			}},
			&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
				PolicyName: name.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
			}},
			&corev1.ConfigMap{ObjectMeta: held},
		},
	}
}

func wantDeletions(t *testing.T, guard harness.DeletionGuard, wants ...harness.Deletion) {
	t.Helper()
	table, err := guard.Table(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if len(table.Deletions) != len(wants) {
		t.Fatalf("want %d cells, got\n%s", len(wants), table)
	}
	for i, want := range wants {
		got := table.Deletions[i]
		if table.Outcome(want.User, want.Path) != want.Outcome || got.User != want.User || !strings.Contains(got.Reason, want.Reason) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestDeletionUsersKeepTheirGroupsAndRoles(t *testing.T) {
	guard := guardedSecret(`"ops" in request.userInfo.groups || "system:masters" in request.userInfo.groups || has(oldObject.metadata.labels)`,
		harness.PathDelete, harness.PathBreakGlass)
	guard.BreakGlass = `{"metadata":{"labels":{"doomed":"yes"}}}`
	guard.Users = []harness.DeletionUser{{Name: "ops", Groups: []string{"ops"}}, {Name: "dev"}, {Name: "guest", Groups: []string{"ops"}, OwnRoles: true}}
	wantDeletions(t, guard,
		harness.Deletion{User: "ops", Path: harness.PathDelete, Outcome: harness.DeletionDone},
		harness.Deletion{User: "dev", Path: harness.PathDelete, Outcome: harness.DeletionDenied, Reason: "it is guarded"},
		harness.Deletion{User: "guest", Path: harness.PathDelete, Outcome: harness.DeletionDenied, Reason: "cannot delete resource"},
		harness.Deletion{User: "ops", Path: harness.PathBreakGlass, Outcome: harness.DeletionDone},
		harness.Deletion{User: "dev", Path: harness.PathBreakGlass, Outcome: harness.DeletionDone},
		harness.Deletion{User: "guest", Path: harness.PathBreakGlass, Outcome: harness.DeletionDenied, Reason: "cannot patch resource"},
	)
}

func TestARefusedNamespaceControllerHangsOnlyIfTheCollectorCannotStepIn(t *testing.T) {
	guard := guardedSecret(`request.userInfo.username.endsWith(":generic-garbage-collector")`, harness.PathNamespace)
	wantDeletions(t, guard, harness.Deletion{User: "dev", Path: harness.PathNamespace, Outcome: harness.DeletionDone})

	guard.Object.SetOwnerReferences(nil)
	wantDeletions(t, guard, harness.Deletion{
		User: "dev", Path: harness.PathNamespace, Outcome: harness.DeletionHangs, Reason: "kube-system:namespace-controller was refused",
	})
}

func TestADeletionScenarioInEveryReport(t *testing.T) {
	scenario := guardedSecret("false", harness.PathCollection, harness.PathOwner).Scenario(
		harness.Deletion{Path: harness.PathCollection, Outcome: harness.DeletionDenied},
		harness.Deletion{Path: harness.PathOwner, Outcome: harness.DeletionDone},
	)
	scenario.Name, scenario.Expect = "vault", []reports.Kind{reports.BrokeContract}
	dir := t.TempDir()
	result := harness.Check(t, scenario, harness.WithTraceDir(dir))
	if result == nil || len(result.Findings) != 1 {
		t.Fatalf("got %v", result)
	}
	const row = "dev   denied      hangs"
	wantWords(t, result.String(), "caught vault", `"owner" hangs`, "generic-garbage-collector", "Covered: 2 schedules\n", row)

	path := filepath.Join(dir, "report.json")
	if err := reports.WriteFile(path, (&reports.Report{Version: reports.Version, Scenarios: []*reports.Result{result}}).WriteJSON); err != nil {
		t.Fatal(err)
	}
	loaded, err := reports.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	if err := loaded.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	wantWords(t, page.String(), `<h3>who can delete Secret team/vault`, `<td class="hangs" title=`)
}

func TestAFailingDeletionScenarioSavesNoTrace(t *testing.T) {
	scenario := guardedSecret("true", harness.PathDelete).Scenario(harness.Deletion{Path: harness.PathDelete, Outcome: harness.DeletionDenied})
	dir, test := t.TempDir(), &failureCounter{T: t}
	harness.Check(test, scenario, harness.WithTraceDir(dir))
	if saved, _ := os.ReadDir(dir); test.failures != 1 || len(saved) > 0 {
		t.Errorf("%d failures, and the files %v", test.failures, saved)
	}
}

type failureCounter struct {
	*testing.T
	failures int
}

func (c *failureCounter) Errorf(string, ...any) { c.failures++ }

func TestADeletionScenarioThatCannotRunIsNoPass(t *testing.T) {
	guard := guardedSecret("true", harness.PathDelete)
	want := harness.Deletion{Path: harness.PathDelete, Outcome: harness.DeletionDone}
	wantKinds(t, explore(t, guard.Scenario(want)))

	stopped, stop := context.WithCancel(t.Context())
	stop()
	if result, err := harness.Explore(stopped, guard.Scenario(want)); err != nil || result.Verdict != reports.Inconclusive {
		t.Errorf("when stopped: got %v, %v", result, err)
	}

	// The API server is running by now, so only the controller manager is missed.
	for _, variable := range []string{"KUBEBUILDER_ASSETS", "PATH", "HOME", "XDG_DATA_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	guard.Paths = nil
	if result := explore(t, guard.Scenario(want)); result.Verdict != reports.NotRun || !strings.Contains(result.Reason, "kube-controller-manager") {
		t.Errorf("with no controller manager: got %v", result)
	}
}

func TestDeletionGuardMistakesAreNamed(t *testing.T) {
	type guard = harness.DeletionGuard
	for words, spoil := range map[string]func(*guard, *harness.Deletion){
		"the guarded Object: it is nil":  func(g *guard, _ *harness.Deletion) { g.Object = nil },
		"at least one user":              func(g *guard, _ *harness.Deletion) { g.Users = nil },
		"user 2 needs a Name of its own": func(g *guard, _ *harness.Deletion) { g.Users = append(g.Users, g.Users[0]) },
		"control character":              func(g *guard, _ *harness.Deletion) { g.Users[0].Name = "a\nb" },
		"JSON merge patch":               func(g *guard, _ *harness.Deletion) { g.BreakGlass = "allow=true" },
		`unknown path "evict"`:           func(g *guard, _ *harness.Deletion) { g.Paths = append(g.Paths, "evict") },
		"its kind is built in":           func(g *guard, _ *harness.Deletion) { g.Paths = append(g.Paths, harness.PathCRD) },
		"there is no BreakGlass":         func(g *guard, _ *harness.Deletion) { g.Paths = append(g.Paths, harness.PathBreakGlass) },
		"ConfigMap vault, is not given":  func(g *guard, _ *harness.Deletion) { g.Given = g.Given[:2] },
		`"deb" is not one of the Users`:  func(_ *guard, w *harness.Deletion) { w.User = "deb" },
		"owner is not one of the Paths":  func(_ *guard, w *harness.Deletion) { w.Path = harness.PathOwner },
		`unknown outcome ""`:             func(_ *guard, w *harness.Deletion) { w.Outcome = "" },
	} {
		g, want := guardedSecret("false", harness.PathDelete), harness.Deletion{Path: harness.PathDelete, Outcome: harness.DeletionDenied}
		spoil(&g, &want)
		if _, err := harness.Explore(t.Context(), g.Scenario(want)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
	if _, err := harness.Explore(t.Context(), guardedSecret("false").Scenario()); err == nil || !strings.Contains(err.Error(), "could not fail") {
		t.Errorf("with no wants: got %v", err)
	}
}
