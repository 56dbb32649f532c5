// Package check runs an installed racer on a copy of the example operator, which knows nothing of a checkout.
package check

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/racer/racer/reports"
)

const module = "github.com/racer/racer"

type project struct{ racer, dir string }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, dir string, words ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &complaints
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return out.String(), complaints.String(), cmd.ProcessState.ExitCode()
}

func mustRun(t *testing.T, dir string, words ...string) {
	t.Helper()
	if _, stderr, status := run(t, dir, words...); status != 0 {
		t.Fatal(stderr)
	}
}

func buildRacer(t *testing.T) string {
	t.Helper()
	racer := filepath.Join(t.TempDir(), "racer")
	mustRun(t, "../..", "go", "build", "-o", racer, "./cmd/racer")
	return racer
}

func newProject(t *testing.T) project {
	t.Helper()
	p := project{racer: buildRacer(t), dir: t.TempDir()}
	must(t, os.CopyFS(p.dir, os.DirFS("../../examples/operator")))
	mustRun(t, p.dir, "go", "mod", "edit", "-droprequire", module, "-dropreplace", module)
	return p
}

// edit holds until the test ends. A file that does not exist counts as empty.
func (p project) edit(t *testing.T, file, old, replacement string) {
	t.Helper()
	path := filepath.Join(p.dir, file)
	content, err := os.ReadFile(path)
	if !bytes.Contains(content, []byte(old)) {
		t.Fatalf("%s has no %q", file, old)
	}
	must(t, os.WriteFile(path, bytes.Replace(content, []byte(old), []byte(replacement), 1), 0o600))
	t.Cleanup(func() {
		if err != nil {
			must(t, os.Remove(path))
			return
		}
		must(t, os.WriteFile(path, content, 0o600))
	})
}

func (p project) result(t *testing.T, wantStatus int, args ...string) *reports.Result {
	t.Helper()
	stdout, stderr, status := run(t, p.dir, append([]string{p.racer, args[0], "--format", "json"}, args[1:]...)...)
	var report reports.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || len(report.Scenarios) != 1 {
		t.Fatalf("status %d and no report: %v\n%s", status, err, stderr)
	}
	if status != wantStatus {
		t.Fatalf("want status %d, got %d:\n%s", wantStatus, status, report.Scenarios[0])
	}
	return report.Scenarios[0]
}

func (p project) files(t *testing.T) map[string]string {
	t.Helper()
	all, tree := map[string]string{}, os.DirFS(p.dir)
	must(t, fs.WalkDir(tree, ".", func(path string, _ fs.DirEntry, err error) error {
		content, _ := fs.ReadFile(tree, path) // A folder has none.
		all[path] = string(content)
		return err
	}))
	return all
}

func wantOne(t *testing.T, result *reports.Result, kind reports.Kind, words string) {
	t.Helper()
	if len(result.Findings) != 1 || result.Findings[0].Kind != kind || !strings.Contains(result.String(), words) {
		t.Fatalf("want one finding, %s, that says %q:\n%s", kind, words, result)
	}
}

// wantReadmeStory looks for each line of the README's first story.
func wantReadmeStory(t *testing.T, result *reports.Result) {
	t.Helper()
	readme, err := os.ReadFile("../../README.md")
	must(t, err)
	_, story, _ := strings.Cut(string(readme), "```text\n")
	story, _, _ = strings.Cut(story, "```")
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for line := range strings.Lines(story) {
		if !strings.Contains(squeeze(result.String()), squeeze(line)) {
			t.Errorf("the README's line %q is not in:\n%s", line, result)
		}
	}
}

// The cases share one folder, and so its build.
func TestCheck(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	const controller, children = "internal/controller/website_controller.go", "internal/controller/children.go"

	t.Run("as it is", func(t *testing.T) {
		before := p.files(t)
		if result := p.result(t, 0, "check"); result.Coverage.Depth != 1 || result.Coverage.Writes == 0 || len(result.Coverage.Unreached) > 0 {
			t.Errorf("want a whole search that reaches each write:\n%s", result)
		}
		if !maps.Equal(before, p.files(t)) {
			t.Error("the project has changed")
		}
	})
	t.Run("a part is no pass", func(t *testing.T) { p.result(t, 3, "check", "--runs", "2") })
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run("nothing outlives "+signal.String(), func(t *testing.T) { p.endBy(t, signal) })
	}
	t.Run("a kind of another project's", func(t *testing.T) {
		p.edit(t, controller, "Owns(&appsv1.Deployment{}).", `Owns(&appsv1.Deployment{}).
			Owns(&metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "example.org/v1", Kind: "Gadget"}}).
			Owns(&metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "web.example.com/v1", Kind: "Sister"}}).`)
		if text := p.result(t, 1, "check", "--runs", "20").String(); !strings.Contains(text, "groups=example.org,resources=gadgets,verbs=watch") {
			t.Errorf("want it served, and its watch forbidden:\n%s", text)
		}
	})
	t.Run("examples that the webhook refuses", func(t *testing.T) {
		sample, err := os.ReadFile(filepath.Join(p.dir, "config/samples/shop.yaml"))
		must(t, err)
		p.edit(t, "config/samples/shop.yaml", string(sample), "")
		// The smallest comes first.
		for name, html := range map[string]string{"a": "<script>", "b": "Open as usual", "c": "<script> and much more"} {
			p.edit(t, name+".yaml", "", strings.Replace(string(sample), "Open", html, 1))
		}
		result := p.result(t, 3, "check", "--runs", "2")
		if text := result.String(); result.Schedules == 0 || !strings.Contains(text, "Not tested: a.yaml") || !strings.Contains(text, "Not tested: c.yaml") || strings.Contains(text, "Not tested: b.yaml") {
			t.Errorf("want b.yaml alone raced:\n%s", text)
		}
	})
	t.Run("its webhooks on a real server", func(t *testing.T) {
		// The sample is refused only if the server takes the one's default to the other.
		p.edit(t, "internal/webhook/website.go", "site.Spec.Replicas = max(site.Spec.Replicas, 1)", `site.Spec.HTML += "<script>"`)
		if _, stderr, status := run(t, p.dir, p.racer, "check", "--backend", "envtest"); status != 2 || !strings.Contains(stderr, "may not hold scripts") {
			t.Errorf("want the sample defaulted, and then refused; got status %d:\n%s", status, stderr)
		}
	})
	t.Run("a main that keeps a channel", func(t *testing.T) {
		p.edit(t, "cmd/main.go", "func main() {", `var once chan bool

func main() {
	if once == nil {
		once = make(chan bool)
	}
	close(once)`)
		p.edit(t, "racer.yaml", "", "version: 1\nonlyMoves: [crash]\n")
		if _, stderr, _ := run(t, p.dir, p.racer, "check", "--duration", "5s"); !strings.Contains(stderr, "as a binary, since its main cannot be called twice in one process: the subject keeps a channel") {
			t.Errorf("want it raced as a binary:\n%s", stderr)
		}
	})
	t.Run("a main that elects its own leader, and calls a service", p.raceByHand)
	t.Run("without a verb", func(t *testing.T) {
		out := t.TempDir()
		replay := func(t *testing.T, wantStatus int) {
			traces, _ := filepath.Glob(filepath.Join(out, "*.trace.json"))
			if len(traces) != 1 {
				t.Fatalf("want one trace, got %q", traces)
			}
			p.result(t, wantStatus, "replay", traces[0], ".")
		}
		t.Run("found", func(t *testing.T) {
			p.edit(t, "config/rbac/role.yaml", "  - delete\n", "")
			wantOne(t, p.result(t, 1, "check", "--runs", "20", "--out", out), reports.Forbidden, `groups="",resources=configmaps,verbs=delete`)
			replay(t, 1)
			p.result(t, 3, "check", "--runs", "20", "--write-baseline", filepath.Join(t.TempDir(), "baseline.json"))
		})
		replay(t, 0)
	})
	t.Run("without an Owns", func(t *testing.T) {
		p.edit(t, controller, "Owns(&corev1.ConfigMap{}).", "")
		p.edit(t, "racer.yaml", "", "version: 1\nonlyMoves: [delete]\n")
		wantOne(t, p.result(t, 1, "check"), reports.NotWoken, "ConfigMap is watched, but")
	})
	t.Run("without a precondition", func(t *testing.T) {
		p.edit(t, children, ", ResourceVersion: &page.ResourceVersion", "")
		p.edit(t, "racer.yaml", "", "version: 1\nonlyMoves: [disown]\n")
		whole, out := p.result(t, 1, "check", "--confirm"), t.TempDir()
		wantOne(t, whole, reports.DeletedUnowned, "send the resourceVersion")
		if c := whole.Findings[0].Confirmation; c == nil || !c.Confirmed {
			t.Errorf("want it confirmed on a real server, got %+v", c)
		}
		wantReadmeStory(t, whole)
		for _, shard := range []string{"0/2", "1/2"} {
			run(t, p.dir, p.racer, "check", "--shard", shard, "--out", out)
		}
		merged := p.result(t, 1, "report", out)
		if wantOne(t, merged, reports.DeletedUnowned, "depth 1 complete"); merged.Findings[0].ID != whole.Findings[0].ID || merged.Schedules != whole.Schedules {
			t.Errorf("the shards give\n%s\nand one machine\n%s", merged, whole)
		}
	})

	for _, c := range []struct {
		name, file, old, replacement, words string
		status                              int
	}{
		{"a main that does not compile", "cmd/main.go", "flag.Parse()", "flag.Parsley()", "undefined: flag.Parsley", 2},
		{"a main that exits", "config/manager/manager.yaml", "--webhooks", "--no-such-flag", "no-such-flag", 3},
		{"a main that says why on stderr", "cmd/main.go", "flag.Parse()", `println("no certificates"); os.Exit(1)`, "no certificates", 3},
		{"a broken kustomization", "config/default/kustomization.yaml", "../rbac", "../roles", "roles", 2},
		{"a sample that the schema refuses", "config/samples/shop.yaml", "replicas: 1", "replicas: 0", "spec.replicas", 2},
		{"a sample that the webhook refuses", "config/samples/shop.yaml", "Open", "<script>", "may not hold scripts", 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			p.edit(t, c.file, c.old, c.replacement)
			if stdout, stderr, status := run(t, p.dir, p.racer, "check"); status != c.status || !strings.Contains(stdout+stderr, c.words) {
				t.Errorf("want status %d and %q, got %d:\n%s%s", c.status, c.words, status, stdout, stderr)
			}
		})
	}
	t.Run("no operator", func(t *testing.T) {
		if _, stderr, status := run(t, t.TempDir(), p.racer, "check"); status != 2 || !strings.Contains(stderr, "operator") {
			t.Errorf("got status %d:\n%s", status, stderr)
		}
	})
}
