package rival

import (
	"encoding/base64"
	"testing"
	"time"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/model"
)

func TestAMovedTimeKeepsItsFormAndIsNotMasked(t *testing.T) {
	now := time.Now()
	for sample, want := range map[any]any{
		"2020-01-01T00:00:00+02:00":       "2099-06-15T00:00:00Z",
		"2020-01-01T00:00:00.000001Z":     "2099-06-15T00:00:00.000000Z",
		now.Unix():                        model.FarFuture.Unix(),
		now.UnixNano():                    model.FarFuture.UnixNano(),
		fieldpath.Encode(now.UnixMilli()): fieldpath.Encode(model.FarFuture.UnixMilli()),
	} {
		got, ok := timeLike(sample, model.FarFuture)
		if text := fieldpath.Encode(got); !ok || got != want || model.MaskTimes(text) != text {
			t.Errorf("%v became %v, want %v and no mask", sample, got, want)
		}
		if text := fieldpath.Encode(sample); model.MaskTimes(text) == text {
			t.Errorf("%v is not masked", sample)
		}
	}
	if got, ok := timeLike("backup at 2020-01-01T00:00:00Z", model.FarFuture); ok {
		t.Errorf("a sentence became %v", got)
	}
}

func TestAPathLeadsIntoADocument(t *testing.T) {
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	setNew := fieldChange(func(root map[string]any, path fieldpath.Path) error {
		if !path.Set(root, "new") {
			return errNoField
		}
		return nil
	})
	for _, c := range []struct{ before, path, after string }{
		{`{"a": {"b": 1}, "n": 9007199254740993}`, "doc.a.b", `{"a":{"b":"new"},"n":9007199254740993}`},
		{`[{"name": "x"}]`, "doc[name=x].b", `[{"b":"new","name":"x"}]`},
		{encoded(`{}`), "doc.a", encoded(`{"a":"new"}`)},
		{`{"a": "new"}`, "doc.a", `{"a": "new"}`},
		{`{"a": 1}`, "doc", "new"},
		{`{"a": `, "doc.a", `{"a": `},
	} {
		path, err := fieldpath.Parse(c.path)
		if err != nil {
			t.Fatal(err)
		}
		root := map[string]any{"doc": c.before}
		if err := setNew.within(root, path, false); root["doc"] != c.after {
			t.Errorf("%s in %s gave %s (%v), want %s", c.path, c.before, root["doc"], err, c.after)
		}
	}
}

func TestAManagersPartHoldsOnlyItsFieldsAndEntries(t *testing.T) {
	object := `{"a":1,"b":2,"set":["x","y"],"ports":[{"port":80,"name":"web","other":1},{"port":81}],"atomic":{"c":3}}`
	set := `{"f:a":{},"f:set":{"v:\"y\"":{}},"f:ports":{"k:{\"port\":80}":{".":{},"f:name":{}}},"f:atomic":{}}`
	const want = `{"a":1,"atomic":{"c":3},"ports":[{"name":"web","port":80}],"set":["y"]}`
	if got := fieldpath.Encode(managed(decodeValue([]byte(object)), decodeValue([]byte(set)))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
