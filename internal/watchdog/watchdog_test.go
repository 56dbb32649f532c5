//go:build unix

package watchdog_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"testing"

	"github.com/racer/racer/internal/watchdog"
)

// What kill -9 of the parent does is tested with real servers, in test/controlplane.
func TestStopEndsWhatWasLaunchedAndRemovesTheFolder(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	dog, err := watchdog.Start("test-")
	if err != nil {
		t.Fatal(err)
	}
	waiting := exec.CommandContext(t.Context(), "sh", "-c", "read -r _")
	input, err := waiting.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	if _, err := dog.Launch(waiting); err != nil {
		t.Fatal(err)
	}
	dog.Stop()
	if err := waiting.Wait(); waiting.ProcessState.Exited() {
		t.Errorf("the command was not killed: %v", err)
	}
	if _, err := os.Stat(dog.Dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
}

func TestAGroupThatHasEndedIsNoLongerRegistered(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	dog, err := watchdog.Start("test-")
	if err != nil {
		t.Fatal(err)
	}
	defer dog.Stop()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", ":")
	end, err := dog.Launch(cmd)
	if err := errors.Join(err, cmd.Wait()); err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadDir(dog.PIDFile(""))
	end()
	if after, _ := os.ReadDir(dog.PIDFile("")); len(before) != 1 || len(after) != 0 {
		t.Errorf("%d groups were registered, and then %d; want 1 and 0", len(before), len(after))
	}
}
