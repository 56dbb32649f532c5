package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestCheck(t *testing.T) {
	for _, c := range []struct{ name, file, source, want string }{
		{"sound code", "user/more.go", `package user; func more() { dep.Do(1) }`, ""},
		{"a body", "user/more.go", `package user; func more() { dep.Do() }`, "not enough arguments"},
		{"a test", "user/more_test.go", `package user; func more() { dep.Gone() }`, "undefined: dep.Gone"},
		{"an unused import", "user/more.go", `package user`, "not used"},
		{"a missing package", "user/more.go", `package user; import _ "example.com/dep/gone"; var _ = dep.Do`, "example.com/dep/gone"},
		{"a dependency's signature", "dep/more.go", `package dep; func more(gone) {}`, "undefined: gone"},
		{"a dependency's body", "dep/more.go", `package dep; func more() { gone() }`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := strings.Replace(c.source, "package user", `package user; import "example.com/dep"`, 1)
			dir := t.TempDir()
			err := os.CopyFS(dir, fstest.MapFS{
				"dep/go.mod":   {Data: []byte("module example.com/dep\ngo 1.26.0\n")},
				"dep/dep.go":   {Data: []byte(`package dep; import "math/bits"; func Do(n uint) int { return bits.Len(n) }`)},
				"user/go.mod":  {Data: []byte("module example.com/user\ngo 1.26.0\nrequire example.com/dep v0.0.0\nreplace example.com/dep => ../dep\n")},
				"user/user.go": {Data: []byte(`package user; import _ "example.com/dep"`)},
				c.file:         {Data: []byte(source)},
			})
			if err != nil {
				t.Fatal(err)
			}
			err = check(dir+"/user", "", []string{"./..."})
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got error %v, want %q", err, c.want)
			}
		})
	}
}
