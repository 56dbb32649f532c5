package link

import (
	"go/format"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRewrite(t *testing.T) {
	// In want, L and E stand for the names of racer's packages, and +L and +E for their imports.
	expand := strings.NewReplacer(
		"+L", `; import racer__linked "`+linkedPackage+`"`, "L.", "racer__linked.",
		"+E", `; import racer__podexec "`+execPackage+`"`, "E.", "racer__podexec.",
	)
	for _, test := range []struct {
		name, text, want string
		inMain           bool
	}{
		{
			name: "a call and a value",
			text: "package p // c\nimport \"os\"\nvar exit = os.Exit\nfunc f() { os.Exit(len(os.Args)) } // os.Exit",
			want: "package p+L // c\nimport \"os\"\nvar exit = L.Exit\nfunc f() { L.Exit(len(os.Args)) } // os.Exit\nvar _ = os.Exit",
		},
		{
			name: "another name, and a line break after the dot",
			text: "package p\nimport m `sigs.k8s.io/controller-runtime/pkg/manager`\nvar f = m.\n\tNew",
			want: "package p+L\nimport m `sigs.k8s.io/controller-runtime/pkg/manager`\nvar f = L.\n\tNewManager\nvar _ = m.New",
		},
		{
			name: "a dot import",
			text: "package p\nimport . \"log\"\nfunc f(t T) { t.Fatal(T{Fatal: Fatalf}); Fatal := 1; _ = Fatal }",
			want: "package p+L\nimport . \"log\"\nfunc f(t T) { t.Fatal(T{Fatal: L.Fatalf}); Fatal := 1; _ = Fatal }\nvar _ = Fatalf",
		},
		{
			name: "a name that is shadowed in places",
			text: "package p\nimport \"log\"\nfunc f(log T) { log.Fatal() }\nfunc g() { log.Fatal(); log := log.Default(); log.Fatal() }",
			want: "package p+L\nimport \"log\"\nfunc f(log T) { log.Fatal() }\nfunc g() { L.Fatal(); log := log.Default(); log.Fatal() }\nvar _ = log.Fatal",
		},
		{
			name: "another package of the same name",
			text: "package p\nimport \"example.com/log\"\nfunc f() { log.Fatal() }",
		},
		{
			name: "a variable of another file",
			text: "package p\nimport _ \"log\"\nfunc f() { log.Fatal() }",
		},
		{
			name: "servers",
			text: "package p\nfunc f() { go s.ListenAndServe(); err := http.ListenAndServe(a, nil); s.ListenAndServeTLS(c, k) }",
			want: "package p+L\nfunc f() { go L.Idle(s.ListenAndServe)(); err := L.Idle(http.ListenAndServe)(a, nil); s.ListenAndServeTLS(c, k) }",
		},
		{
			name: "the guard of a signal handler, and other channels",
			text: "package p\nimport \"os/signal\"\nfunc f() { close(once); signal.Notify(c); close(stop) }\nfunc g() { close(ready) }\nfunc h(c C) { close(c); signal.Notify(d) }",
			want: "package p+L\nimport \"os/signal\"\nfunc f() { func(any) {}(once); L.Notify(c); close(stop) }\nfunc g() { close(ready) }\nfunc h(c C) { close(c); L.Notify(d) }\nvar _ = signal.Notify",
		},
		{
			name: "transports",
			text: "package p\nimport h \"net/http\"\nvar a, b = &h.Transport{}, h.DefaultTransport.(*h.Transport).Clone()\nvar c, d = &http.Transport{}, request.Clone()",
			want: "package p+L\nimport h \"net/http\"\nvar a, b = L.Mocked(&h.Transport{}), L.Mocked(h.DefaultTransport.(*h.Transport).Clone())\nvar c, d = &http.Transport{}, request.Clone()",
		},
		{
			name: "exec",
			text: "package p\nimport (\"os\"; \"k8s.io/client-go/tools/remotecommand\")\nvar a, b = remotecommand.NewSPDYExecutor, os.Exit",
			want: "package p+L+E\nimport (\"os\"; \"k8s.io/client-go/tools/remotecommand\")\nvar a, b = E.NewSPDYExecutor, L.Exit\nvar _ = os.Exit\nvar _ = remotecommand.NewSPDYExecutor",
		},
		{
			name: "main, in a file from Windows with cgo", inMain: true,
			text: "\ufeffpackage main\r\n// int n;\r\nimport \"C\"\r\nfunc main() { main(); main := T{main: 1}; main.main() }\r\nfunc (T) main() {}\r\n",
			want: "\ufeffpackage main+L\r\n// int n;\r\nimport \"C\"\r\nfunc main__() { main__(); main := T{main: 1}; main.main() }\r\nfunc (T) main() {}\r\n\nfunc main() { L.Serve(main__) }",
		},
		{
			name: "main, from another file", inMain: true,
			text: "package main\nfunc f() { main() }",
			want: "package main\nfunc f() { main__() }",
		},
		{name: "main, in a library", text: "package p\nfunc main() {}"},
		{name: "no Go", text: "<<<<<<< HEAD", inMain: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := rewrite([]byte(test.text), test.inMain)
			if diff := cmp.Diff(expand.Replace(test.want), string(got)); diff != "" {
				t.Error(diff)
			}
			if _, err := format.Source(got); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestOnlyTheProjectsOwnPackagesAreRewritten(t *testing.T) {
	root := t.TempDir()
	packages := &listing{byPath: map[string]*goPackage{}}
	for path, owner := range map[string]*goModule{
		"member":         {Main: true},
		"replaced":       {Replace: &module{Path: "../replaced"}},
		"fork":           {Replace: &module{Path: "../fork"}},
		"published":      {},
		"other version":  {Replace: &module{"example.com/other", "v1.0.0"}},
		"vendor/private": {Replace: &module{Path: "vendor/private"}},
		"standard":       nil,
	} {
		packages.byPath[path] = &goPackage{ImportPath: path, Dir: filepath.Join(root, path), GoFiles: []string{"p.go"}, Module: owner}
		mustWrite(t, filepath.Join(root, path, "p.go"), "package p\nimport \"os\"\nvar _ = os.Exit")
	}
	packages.byPath[linkedPackage] = &goPackage{ImportPath: linkedPackage, Imports: []string{"fork"}}
	files := &overlay{dir: t.TempDir(), Replace: map[string]string{}}
	if err := rewriteProject(packages, filepath.Join(root, "vendor"), files); err != nil {
		t.Fatal(err)
	}
	want := []string{filepath.Join(root, "member", "p.go"), filepath.Join(root, "replaced", "p.go")}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(files.Replace))); diff != "" {
		t.Error(diff)
	}
}

func mustWrite(t *testing.T, path, text string) {
	t.Helper()
	if err := writeFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}
