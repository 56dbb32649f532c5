package explain_test

import (
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/reports"
)

func secret(value string) *kube.Object {
	return mt.Object("Secret/login", mt.Set("data.password", base64.StdEncoding.EncodeToString([]byte(value))))
}

// toldWith returns the whole finding of a subject that overwrites a field with the text, and prints and returns it too.
func toldWith(t *testing.T, text string, known explain.Secrets, given ...*kube.Object) string {
	t.Helper()
	e := evidence(t, race{
		Given: given,
		Run:   script{mt.Prints(strings.Split(text, "\n")...), mt.Retry(errors.New(text)), read, grow, mt.Patch("web", size(text))},
		First: script{grow, read},
	})
	e.Secrets = known
	return strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(kube.JSON(explain.Tell(e)))) + explain.Trouble(e.Run.History, "it failed")
}

func TestASecretsValueIsHiddenInEveryForm(t *testing.T) {
	const key = "-----BEGIN KEY-----\nfirstTELLTALEline\nsecondTELLTALEline\n-----END KEY-----\n"
	for name, c := range map[string]struct{ value, printed string }{
		"plain":                {"TELLTALE", "the password is TELLTALE."},
		"without its newline":  {"TELLTALE\n", "TELLTALE"},
		"quoted":               {`TELLTALE"\x`, strconv.Quote(`TELLTALE"\x`)},
		"as Go writes JSON":    {"TELLTALE<&>", string(kube.JSON("TELLTALE<&>"))},
		"many lines":           {key, key},
		"each with a prefix":   {key, "+ " + strings.ReplaceAll(key, "\n", "\n+ ")},
		"with Windows endings": {strings.ReplaceAll(key, "\n", "\r\n"), "> " + strings.ReplaceAll(key, "\n", "\n> ")},
		"around a UID":         {"TELLTALE-" + string(kube.StandInUID("x")), "TELLTALE-" + string(kube.StandInUID("x"))},
		"around a time":        {"TELLTALE until 2030-01-01T00:00:00Z", "TELLTALE until 2030-01-01T00:00:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			encoded := base64.StdEncoding.EncodeToString([]byte(c.value))
			told := toldWith(t, c.printed+" "+encoded, explain.Secrets{}, mt.Object("web"), secret(c.value))
			if strings.Contains(told, "TELLTALE") || strings.Contains(told, encoded) || !strings.Contains(told, "<secret>") {
				t.Error(told)
			}
		})
	}
}

func TestAValueStaysHiddenOnceShrinkingHasDroppedItsSecret(t *testing.T) {
	if told := toldWith(t, "TELLTALE", explain.Secrets{}, mt.Object("web")); !strings.Contains(told, "TELLTALE") {
		t.Errorf("with no Secret, the value is hidden:\n%s", told)
	}
	known := explain.Secrets{}.With(script{}.Play(secret("TELLTALE")))
	if told := toldWith(t, "TELLTALE", known, mt.Object("web")); strings.Contains(told, "TELLTALE") {
		t.Error(told)
	}
}

func TestAValueThatTheServerRefusedIsHidden(t *testing.T) {
	sent := func(s *model.Step) { s.Body = []byte(`{"stringData":{"password":"TELLTALE"}}`) }
	h := script{mt.Refused(mt.With(sent, mt.Create("Secret/login"))), mt.Prints("sending TELLTALE")}.Play()
	if text := explain.Trouble(h, "TELLTALE is not valid"); strings.Contains(text, "TELLTALE") || !strings.Contains(text, "sending <secret>") {
		t.Error(text)
	}
}

func TestAChangedSecretShowsThatItChangedAndNotHow(t *testing.T) {
	choose := mt.RivalEdits("Secret/login", mt.Set("data.password", "Yg=="))
	told := explain.Tell(evidence(t, race{
		Given: mt.Given(secret("a")),
		Run:   script{mt.Get("Secret/login"), choose, mt.Patch("Secret/login", mt.Set("data.password", "Yw=="))}, First: script{choose},
	}))
	want := []reports.FieldDiff{{Path: "data.password", Before: `"<secret>"`, After: `"<secret>"`}}
	if diff := cmp.Diff(want, told.Steps[2].Effects[0].Fields); diff != "" || strings.Contains(told.Explanation, "Yg==") {
		t.Error(diff, told.Explanation)
	}
}

func TestAnOrdinaryWordInASecretLeavesNamesLabelsAndPathsAlone(t *testing.T) {
	web := mt.Object("web", mt.Set(`metadata.labels["rabbitmq.example/role"]`, "administrator"))
	const text = "rabbitmq.example/role=administrator in metadata.labels"
	for _, word := range []string{"rabbitmq", "administrator", "labels", "rabbit", "admin", "meta"} {
		if told := toldWith(t, text, explain.Secrets{}, web, secret(word)); strings.Contains(told, "<secret>") || !strings.Contains(told, text) {
			t.Errorf("a Secret that holds %q gives:\n%s", word, told)
		}
	}
	// Part of a label's word is no public word by itself.
	if told := toldWith(t, "the password is admin", explain.Secrets{}, web, secret("admin")); !strings.Contains(told, "the password is <secret>") {
		t.Error(told)
	}
}
