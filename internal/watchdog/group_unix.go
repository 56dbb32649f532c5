//go:build unix

package watchdog

import (
	"os/exec"
	"syscall"
)

// Detach gives a command a session, and so a process group, of its own. A terminal's
// signals do not reach it, and a prompt fails at once where it would stop the command.
func Detach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
}

// Kill ends a detached command with its children.
func Kill(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

// HasSurvivors reports whether a detached command that has been waited for left any child running.
func HasSurvivors(cmd *exec.Cmd) bool { return syscall.Kill(-cmd.Process.Pid, 0) == nil }
