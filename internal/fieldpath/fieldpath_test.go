package fieldpath

import (
	"encoding/json"
	"slices"
	"testing"
)

const sample = `{"metadata":{"labels":{"a.io/b":"c"},"finalizers":["x","y","x"]},
	"spec":{"containers":[{"name":"web 1","image":"i"}],"rules":[{"verbs":["get"]}],"empty":{}}}`

func decode(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestEveryLeafIsFoundAgainByItsName(t *testing.T) {
	want := map[string]string{
		`metadata.labels["a.io/b"]`:           `"c"`,
		`metadata.finalizers[="x"]`:           `"x", "x"`,
		`metadata.finalizers[="y"]`:           `"y"`,
		`spec.containers[name="web 1"].name`:  `"web 1"`,
		`spec.containers[name="web 1"].image`: `"i"`,
		`spec.rules[={"verbs":["get"]}]`:      `{"verbs":["get"]}`,
	}
	leaves := Flatten(decode(t, sample))
	if len(leaves) != len(want) {
		t.Errorf("got %v", leaves)
	}
	for name, value := range want {
		path, err := Parse(name)
		if err != nil || leaves[name].Value != value || !slices.Equal(path, leaves[name].Path) {
			t.Fatalf("%s: %v, %v, %v", name, path, leaves[name], err)
		}
		object := decode(t, sample)
		if !path.Remove(object) || Flatten(object)[name].Value == value {
			t.Errorf("%s was not removed", name)
		}
	}
}

func TestOrderAndEmptinessAreNoDifference(t *testing.T) {
	a := Flatten(decode(t, `{"l":[{"name":"a"},{"name":"b"}],"m":{},"v":1}`))
	b := Flatten(decode(t, `{"l":[{"name":"b"},{"name":"a"}],"n":[],"v":2}`))
	if got := Diff(a, b); len(got) != 1 || got[0].Name != "v" || got[0].Before != "1" || got[0].After != "2" {
		t.Errorf("got %v", got)
	}
}

func TestSetMakesMapsButNoEntries(t *testing.T) {
	for text, want := range map[string]bool{"a.b.c": true, `spec.containers[name="web 1"].a.b`: true, "spec.containers[name=db].image": false, "spec.rules.x": false} {
		object := decode(t, sample)
		path, _ := Parse(text)
		set := path.Set(object, "v")
		if got, _ := path.Get(object); set != want || (got == "v") != want {
			t.Errorf("%s: set %v, got %v", text, set, got)
		}
	}
}

func TestPatterns(t *testing.T) {
	leaf, _ := Parse("spec.containers[name=web].image")
	for text, want := range map[string]bool{
		".spec": true, "spec.containers[*].image": true, "spec.*": true, "spec.containers[name=db]": false, "spe": false,
	} {
		if pattern, err := Parse(text); err != nil || leaf.Under(pattern) != want {
			t.Errorf("%s: want %v, error %v", text, want, err)
		}
	}
	for _, text := range []string{"", ".", "a..b", "a[", "a[0]", "labels.a/b", `a["b]`, "a[=]", "a[name=]"} {
		if path, err := Parse(text); err == nil {
			t.Errorf("%q was read as %v", text, path)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"spec.replicas", `a["b.c"][name=x][*]`, `a[={"b":[1.0]}].c`, `a[k="\u003c"]`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(path.String()); err != nil || !slices.Equal(path, again) {
			t.Fatalf("%q is written as %q, which reads as %v, %v", text, path, again, err)
		}
		object := decode(t, sample)
		path.Set(object, "v")
		path.Remove(object)
	})
}

func TestAnEntryGoesByItsOneName(t *testing.T) {
	entries := Entries([]any{
		map[string]any{"nodeName": "a", "ready": true},
		map[string]any{"nodeName": "b", "podName": "c"},
		map[string]any{"nodeName": "d", "type": "e"},
	})
	if entries[0].Name != "nodeName" || entries[1].Type != Entry || entries[2].Name != "type" {
		t.Errorf("got %+v", entries)
	}
}
