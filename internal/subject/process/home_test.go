//go:build unix

package process

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, folder string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(folder, name), fs.FileMode(0o600)
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), mode)))
	}
}

// scratchHome is the user's home folder for the rest of the test.
func scratchHome(t *testing.T, files map[string]string) string {
	home := t.TempDir()
	put(t, home, files)
	t.Setenv("HOME", home)
	for _, name := range slices.Concat(sharedVariables, emptyVariables, toolVariables, otherVariables) {
		t.Setenv(name, "")
	}
	return home
}

func contentOf(t *testing.T, folders ...string) map[string]string {
	content := map[string]string{}
	for _, folder := range folders {
		check(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path)
			content[path] = string(data)
			return err
		}))
	}
	return content
}

func TestNothingThatACommandDoesAtHomeReachesTheUsersOrTheNextAttempt(t *testing.T) {
	home := scratchHome(t, map[string]string{".netrc": "netrc\n", ".config/tool/settings": "config\n", ".own/settings": "own\n", ".cache/kept": "cache\n"})
	outside := t.TempDir()
	put(t, outside, map[string]string{"dotfiles/rc": "linked\n", "data/tool/state": "data\n", "helm/repositories.yaml": "helm\n"})
	check(t, errors.Join(
		os.Symlink(filepath.Join(outside, "dotfiles"), filepath.Join(home, ".folder")),
		os.Symlink(filepath.Join(outside, "dotfiles/rc"), filepath.Join(home, ".own/rc")),
		os.Symlink(".", filepath.Join(outside, "dotfiles/loop")),
	))
	for name, path := range map[string]string{
		"XDG_CONFIG_HOME": home + "/.config", "XDG_CACHE_HOME": home + "/.cache", "OWN_HOME": home + "/.own",
		"XDG_DATA_HOME": outside + "/data", "HELM_CONFIG_HOME": outside + "/helm",
	} {
		t.Setenv(name, path)
	}
	before := contentOf(t, home, outside)
	command := must(New(Shell(`set -e
		for file in ~/.netrc "$XDG_CONFIG_HOME/tool/settings" "$OWN_HOME/settings" ~/.folder/rc ~/.own/rc "$XDG_DATA_HOME/tool/state" "$HELM_CONFIG_HOME/repositories.yaml"; do
			command -p cat "$file"; echo more >>"$file"
		done
		test ! -e "$XDG_CACHE_HOME/new"; : >"$XDG_CACHE_HOME/new"
		command -p rm -rf ~/.config/tool/ ~/.folder/ "$XDG_DATA_HOME/tool/"`), "", nil))
	for range 2 {
		output, err := command.Run(t.Context(), &rest.Config{Host: "http://gate.invalid"})
		if want := []string{"netrc", "config", "own", "linked", "linked", "data", "helm"}; err != nil || !slices.Equal(output, want) {
			t.Errorf("got %q, %v", output, err)
		}
	}
	if after := contentOf(t, home, outside); !maps.Equal(before, after) {
		t.Errorf("the user's files were\n%q\nand are\n%q", before, after)
	}
}

func TestSettingsAndPluginsWorkBesideMuchElse(t *testing.T) {
	large := "#!/bin/sh\necho \"$1\"; exit\n" + strings.Repeat("#", largestProgram)
	files := map[string]string{
		".gitconfig": "git\n", ".config/tool/deep/er/settings": "tool\n", ".config/browser/settings": "top\n",
		".local/share/helm/plugins/diff/bin/diff": large,
		".krew/store/it's/v1/run":                 "#!/bin/sh\nown=$(command -p readlink \"$0\"); command -p cat \"${own%/*}/beside\"\n", ".krew/store/it's/v1/beside": "krew\n",
		".kube/production": "theirs", "video": strings.Repeat("x", int(folderLimit.bytes)+1),
	}
	for i := range 2 * folderLimit.entries {
		files[fmt.Sprint(".config/browser/cache/", i)], files[fmt.Sprint("src/", i)], files[fmt.Sprint(".local/share/helm/plugins/diff/docs/", i)] = "", "", ""
	}
	home := scratchHome(t, files)
	check(t, errors.Join(
		os.Mkdir(filepath.Join(home, ".krew/bin"), 0o700),
		os.Symlink(filepath.Join(home, ".krew/store/it's/v1/run"), filepath.Join(home, ".krew/bin/kubectl-it")),
		os.Symlink(".kube/production", filepath.Join(home, ".production")),
	))
	t.Setenv("SOURCES", filepath.Join(home, "src"))
	t.Setenv("HELM_PLUGINS", t.TempDir()+":"+filepath.Join(home, ".local/share/helm/plugins"))
	output, err := runShell(t.Context(), `set -e; cd; test "${HELM_PLUGINS#*:}" = ~/.local/share/helm/plugins; command -p cat .gitconfig .config/tool/deep/er/settings .config/browser/settings
		.local/share/helm/plugins/diff/bin/diff helm; .krew/bin/kubectl-it; test -e "$SOURCES/1"
		: >.local/share/helm/plugins/diff/bin/diff
		for path in .config/browser/cache src video .production; do test ! -e $path || echo $path; done`)
	if want := []string{"git", "tool", "top", "helm", "krew"}; err != nil || !slices.Equal(output, want) {
		t.Errorf("got %q, %v", output, err)
	}
	if string(must(os.ReadFile(filepath.Join(home, ".local/share/helm/plugins/diff/bin/diff")))) != large {
		t.Error("the user's plugin was overwritten")
	}
}

func TestTheCopyOfAHomeIsBounded(t *testing.T) {
	files := map[string]string{".zz/settings": ""}
	for i := range 2 * othersLimit.entries {
		files[fmt.Sprintf(".tool%d/%d", i%20, i)] = ""
	}
	scratchHome(t, files)
	plan := planHome(nil, t.TempDir())
	if len(plan.entries) > othersLimit.entries+1 || !slices.ContainsFunc(plan.entries, func(e homeEntry) bool { return e.to == ".zz/settings" }) {
		t.Errorf("%d entries are copied, and the smallest folder must be among them", len(plan.entries))
	}
}
