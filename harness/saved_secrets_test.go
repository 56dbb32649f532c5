package harness_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

const password = `TELLTALE-"pass&word"?>~`

func login(value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metaOf("login"), StringData: map[string]string{"password": value}}
}

func copiesOf(value string) map[string]string {
	return map[string]string{
		"plain": "password=" + value, "json": fmt.Sprintf(`{"password":%q}`, value), "url": "db://me:" + url.QueryEscape(value) + "@db",
		"hex": hex.EncodeToString([]byte(value)), "basic": base64.StdEncoding.EncodeToString([]byte("me1:" + value + "!")),
		"safe": base64.RawURLEncoding.EncodeToString([]byte("m:" + value)),
	}
}

// leaking needs the Secret and its copies to agree, spreads the value, and then prunes with a race.
func leaking(ctx context.Context, env *harness.Env) error {
	var secret corev1.Secret
	var web corev1.ConfigMap
	var input string
	if err := errors.Join(env.Client.Get(ctx, client.ObjectKeyFromObject(login("")), &secret), env.Client.Get(ctx, webKey, &web)); err != nil {
		return client.IgnoreNotFound(err)
	}
	value := string(secret.Data["password"])
	if env.Input(&input) == nil && input != value || web.Data["basic"] != copiesOf(value)["basic"] {
		return nil
	}
	env.Record(fmt.Sprint(copiesOf(value), secret.Data))
	return client.IgnoreNotFound(env.Client.Delete(ctx, &web))
}

func leakingWorld(value string) harness.World {
	web := configMap("web")
	web.Data = copiesOf(value)
	return harness.World{Given: given(login(value), web), Input: value}
}

// savedWithout fails if any file that can be made of the result gives the value away. It returns the traces, read back.
func savedWithout(t *testing.T, result *reports.Result, value string) (traces []*reports.Trace) {
	t.Helper()
	var files bytes.Buffer
	report, path := &reports.Report{Scenarios: []*reports.Result{result}}, filepath.Join(t.TempDir(), "file.json")
	err := errors.Join(report.WriteJSON(&files), report.WriteHTML(&files), report.WriteJUnit(&files), report.WriteAnnotations(&files), reports.NewBaseline(report).Save(path))
	files.WriteString(fileAt(t, path))
	for i := range result.Findings {
		saving := result.Trace(i).Save(path)
		trace, loading := reports.LoadTrace(path)
		files.WriteString(fileAt(t, path))
		traces, err = append(traces, trace), errors.Join(err, saving, loading)
	}
	if err != nil || len(traces) == 0 {
		t.Fatalf("%v:\n%s", err, result)
	}
	start := value[:8]
	forms := []string{start, hex.EncodeToString([]byte(start)), strings.Trim(fmt.Sprintf("%d", []byte(start)), "[]")}
	for offset := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(start[offset:offset+6])))
	}
	for _, form := range forms {
		if i := strings.Index(files.String(), form); i >= 0 {
			t.Errorf("a file holds %q:\n%s", form, files.String()[max(0, i-300):min(files.Len(), i+100)])
		}
	}
	return traces
}

func wantReplays(t *testing.T, scenario harness.Scenario, traces []*reports.Trace) {
	t.Helper()
	for _, trace := range traces {
		again, err := harness.Replay(t.Context(), scenario, trace)
		if err != nil || !trace.ShowsIn(again) || len(again.Coverage.Grid) > 0 {
			t.Errorf("%s does not replay: %v\n%v", trace.Finding.ID, err, again)
		}
	}
}

func TestNoFileHoldsASecretAndTracesReplay(t *testing.T) {
	world := leakingWorld(password)
	for name, scenario := range map[string]harness.Scenario{
		"given": {Given: world.Given, Input: world.Input},
		"made anew by each set-up": {Setup: func(ctx context.Context, env *harness.Env) error {
			made := leakingWorld(password + rand.Text()).Given
			return errors.Join(env.Client.Create(ctx, made[0]), env.Client.Create(ctx, made[1]))
		}},
		"generated": {WorldCount: 2, Worlds: rapid.Map(rapid.StringMatching(`[a-z]{4}`), func(end string) harness.World { return leakingWorld(password + end) })},
	} {
		t.Run(name, func(t *testing.T) {
			scenario.Subject = leaking
			wantReplays(t, scenario, savedWithout(t, explore(t, scenario), password))
		})
	}
}

func TestACopyIsWithheldThoughTheSetUpDeletesTheSecret(t *testing.T) {
	scenario := pruning(byUID)
	scenario.Setup = func(ctx context.Context, env *harness.Env) error {
		return errors.Join(env.Client.Create(ctx, login(password)), env.Client.Update(ctx, leakingWorld(password).Given[1]), env.Client.Delete(ctx, login("")))
	}
	wantReplays(t, scenario, savedWithout(t, explore(t, scenario), password))
}

func TestAValueThatTheSubjectCopiesIsInNoMoveOrName(t *testing.T) {
	const value = "telltale-4711"
	for name, objects := range map[string][]client.Object{"given": given(login(value)), "its own": nil} {
		t.Run(name, func(t *testing.T) {
			scenario := harness.Scenario{Given: objects, Subject: func(ctx context.Context, env *harness.Env) error {
				if err := env.Client.Create(ctx, login(value)); client.IgnoreAlreadyExists(err) != nil {
					return err
				}
				pod := &corev1.Pod{ObjectMeta: metaOf("web"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web", Args: []string{"--password=" + value}}}}}
				if pod.Labels["token"] = value; objects != nil {
					pod.Name += "-" + value
				}
				// What was not there a moment ago is taken for its own.
				if err := env.Client.Get(ctx, client.ObjectKeyFromObject(pod), &corev1.Pod{}); err == nil || client.IgnoreNotFound(err) != nil {
					return err
				}
				return errors.Join(client.IgnoreAlreadyExists(env.Client.Create(ctx, pod)), client.IgnoreNotFound(env.Client.Delete(ctx, pod)))
			}}
			wantReplays(t, scenario, savedWithout(t, explore(t, scenario), value))
		})
	}
}

func TestAReplayTakesTheValuesThatTheScenarioHasNow(t *testing.T) {
	trace, err := reports.LoadTrace("../reports/testdata/v3/secret.trace.json")
	if err != nil {
		t.Fatal(err)
	}
	world := leakingWorld("since rotated")
	scenario := harness.Scenario{Given: world.Given, Input: world.Input, Subject: leaking}
	wantReplays(t, scenario, []*reports.Trace{trace})

	renamed := login("")
	renamed.StringData = map[string]string{"token": password}
	for want, objects := range map[string][]client.Object{
		"has no Secret default/login": world.Given[1:], "has no stringData.password in Secret default/login": given(renamed, world.Given[1]),
	} {
		scenario.Given = objects
		_, err := harness.Replay(t.Context(), scenario, trace)
		wantWords(t, fmt.Sprint(err), "holds no Secret values", want)
	}
}

func TestAnOlderTraceWithASecretReplaysWithAWarning(t *testing.T) {
	trace, err := reports.LoadTrace("../reports/testdata/v2/counter.trace.json")
	if err != nil {
		t.Fatal(err)
	}
	trace.Case.Given = append(trace.Case.Given, []byte(`{"apiVersion":"v1","kind":"Secret","metadata":{"name":"login"},"stringData":{"password":"TELLTALE"}}`))
	result, err := harness.Replay(t.Context(), harness.Scenario{Subject: addingOne()}, trace)
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, result.String(), "lost-write", "holds the values of Secrets")
	savedWithout(t, result, "TELLTALE")
}
