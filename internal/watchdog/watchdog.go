// Package watchdog keeps child processes and temporary files from outliving
// this process, however it ends.
package watchdog

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

const shell = "/bin/sh"

// script waits for its input to close, then kills the process groups that are
// registered in the folder and removes it. The kernel closes that input however
// we end, so no exit hook is needed. The rename turns away late registrations.
const script = `
trap '' HUP INT PIPE QUIT TERM
PATH=/usr/bin:/bin:$PATH
dir=$1
read -r _
mv "$dir/running" "$dir/stopping"
for file in "$dir"/stopping/*; do
	read -r pid <"$file" && kill -s KILL -- "-$pid"
done
for pause in 0 1 1 1 1; do
	rm -rf "$dir" && exit
	find "$dir" -type d -exec chmod u+rwx {} \;
	sleep $pause
done
`

// A Watchdog owns a temporary folder and the process groups that are registered with it.
type Watchdog struct {
	// Dir is an absolute path that only this user can read.
	Dir string

	// cmd and lifeline are nil on a system without a shell, where only Stop removes the folder.
	cmd      *exec.Cmd
	lifeline io.Closer
}

// Start makes a temporary folder whose name starts with prefix, and watches over it.
func Start(prefix string) (*Watchdog, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	// The script starts first, so that the folder is never unwatched.
	w := &Watchdog{Dir: filepath.Join(parent, prefix+rand.Text()[:12])}
	if err := w.startScript(); err != nil {
		return nil, fmt.Errorf("starting the watchdog: %w", err)
	}
	if err := cmp.Or(os.Mkdir(w.Dir, 0o700), os.Mkdir(w.PIDFile(""), 0o700)); err != nil {
		w.Stop()
		return nil, fmt.Errorf("making a temporary folder in %s: %w", parent, err)
	}
	return w, nil
}

func (w *Watchdog) startScript() (err error) {
	if _, err := exec.LookPath(shell); err != nil {
		return nil //nolint:nilerr // Commands also run on Windows, and in images without a shell.
	}
	w.cmd = exec.Command(shell, "-c", script, "racer-watchdog", w.Dir)
	Detach(w.cmd)
	if w.lifeline, err = w.cmd.StdinPipe(); err != nil {
		return err
	}
	return w.cmd.Start()
}

// PIDFile is where the leader of a process group registers by writing its id. Remove
// the file once the group has ended, since the id may then go to a stranger's process.
func (w *Watchdog) PIDFile(name string) string { return filepath.Join(w.Dir, "running", name) }

// Launch starts a command as a registered process group. Calling end kills the group.
func (w *Watchdog) Launch(cmd *exec.Cmd) (end func(), err error) {
	Detach(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	id := strconv.Itoa(cmd.Process.Pid)
	end = func() {
		Kill(cmd)
		_ = os.Remove(w.PIDFile(id))
	}
	if err := os.WriteFile(w.PIDFile(id), []byte(id+"\n"), 0o600); err != nil {
		end()
		_ = cmd.Wait()
		return nil, err
	}
	return end, nil
}

// Trip does what Stop does, and does not wait. Stop must still be called.
func (w *Watchdog) Trip() {
	if w.cmd != nil {
		_ = w.lifeline.Close()
	}
}

// Stop returns when every registered group has been killed and the folder is gone.
func (w *Watchdog) Stop() {
	w.Trip()
	if w.cmd != nil {
		_ = w.cmd.Wait()
	}
	_ = os.RemoveAll(w.Dir)
}
