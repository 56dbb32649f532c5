package explain_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/reports"
)

func TestAValueIsHiddenUnderAnyEncoding(t *testing.T) {
	const value = "pä55 wo/rd?>>~'"
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := packer.Write([]byte(strings.Repeat(value, 9))); errors.Join(err, packer.Close()) != nil {
		t.Fatal(err)
	}
	long := encode(strings.Repeat("x", 50) + value)
	secrets := explain.Secrets{}.WithWorld(model.World{Given: mt.Given(secret(value))})
	for name, encoded := range map[string]string{
		"base64 after one":  encode("a" + value + "z"),
		"base64 after two":  encode("ab" + value + "z"),
		"URL-safe":          base64.RawURLEncoding.EncodeToString([]byte(value)),
		"base64 twice":      encode("a" + encode("b"+value)),
		"base64 of JSON":    encode(string(kube.JSON([]string{value}))),
		"wrapped":           long[:76] + "\n" + long[76:],
		"compressed":        encode(packed.String()),
		"hex":               fmt.Sprintf("%x", value),
		"hex in capitals":   fmt.Sprintf("% X", value),
		"as Go prints":      strings.Trim(fmt.Sprintf("%d", []byte(value)), "[]"),
		"in a URL":          url.QueryEscape(value),
		"in a path":         strings.ToLower(url.PathEscape(value)),
		"as Python escapes": `p\u00e455 wo\/rd?>>~'`,
		"its digest":        fmt.Sprintf("%x", sha256.Sum256([]byte(value))),
	} {
		if got := secrets.Hide("it is (" + encoded + ").")[0]; got != "it is (<secret>)." {
			t.Errorf("%s: %s", name, got)
		}
	}
	if harmless := encode("nothing to hide") + ` 100% \d deadbeef`; secrets.Hide(harmless)[0] != harmless {
		t.Errorf("%s became %s", harmless, secrets.Hide(harmless))
	}
}

func TestThePasswordWithinAValueIsHidden(t *testing.T) {
	for _, value := range []string{"db://me:TELLTALE@127.0.0.1:5432/shop", `{"user": "me", "password": "TELLTALE"}`} {
		if got := (explain.Secrets{}).WithWorld(model.World{Given: mt.Given(secret(value))}).Hide("TELLTALE")[0]; got != "<secret>" {
			t.Errorf("%s leaves %s", value, got)
		}
	}
}

func TestACaseComesBackAsItWas(t *testing.T) {
	const value = `TELL"TALE`
	short := mt.Object("Secret/pin", mt.Set("data.pin", "Nzc3"))
	short.SetAnnotations(map[string]string{"kubectl.kubernetes.io/last-applied-configuration": `{"data":{"pin":"Nzc3"},"kind":"Secret"}`})
	whole := model.World{Given: mt.Given(secret(value), short), Input: kube.JSON(map[string]any{
		"args": []string{"dropped", "-p=" + value}, "byToken": map[string]int{value: 1}, "typed": map[string]any{"stringData": map[string]string{"pin": "777"}},
	})}
	newCase := func() *reports.Case {
		c := &reports.Case{Input: bytes.Replace(whole.Input, []byte(`"dropped",`), nil, 1), Schedule: []reports.Event{{Move: reports.Move{
			Path: `args[="--pass=TELL\"TALE"]`, Value: kube.JSON([]string{value + "-rival-1", "cml2YWwtMQ=="}),
		}}}}
		for _, o := range whole.Given {
			c.Given = append(c.Given, kube.JSON(o))
		}
		return c
	}
	c := newCase()
	explain.Secrets{}.Withhold(c, whole)
	for _, form := range []string{"TELL", "VEVMT", "Nzc3", "777"} {
		if stored := string(kube.JSON(c)); strings.Contains(stored, form) {
			t.Errorf("%s is in %s", form, stored)
		}
	}
	restored, err := explain.Restore(*c, whole)
	if got, want := kube.JSON(restored), kube.JSON(newCase()); err != nil || !bytes.Equal(bytes.TrimSpace(got), want) {
		t.Errorf("%v: got\n%s\nwant\n%s", err, got, want)
	}
}
