package check

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// endBy sends a signal to a search once it has a worker, and waits for all its processes and files to go.
func (p project) endBy(t *testing.T, signal syscall.Signal) {
	t.Helper()
	scratch := t.TempDir()
	p.edit(t, "racer.yaml", "", "version: 1\nenv: {MARK: "+scratch+"}\n")
	workers := func() (n int) {
		paths, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, path := range paths {
			if env, _ := os.ReadFile(path); bytes.Contains(env, []byte("MARK="+scratch)) {
				n++
			}
		}
		return n
	}
	await := func(what string, holds func() bool) {
		if wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, 5*time.Minute, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
			t.Fatal("waited in vain for " + what)
		}
	}
	cmd := exec.CommandContext(t.Context(), p.racer, "check")
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "TMPDIR="+scratch)
	must(t, cmd.Start())
	await("a worker", func() bool { return workers() > 0 })
	must(t, cmd.Process.Signal(signal))
	if cmd.Wait() == nil {
		t.Error("a search that was ended has passed")
	}
	await("the workers and their files to go", func() bool {
		left, _ := os.ReadDir(scratch)
		return workers()+len(left) == 0
	})
}
