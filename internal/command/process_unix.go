//go:build unix

package command

import (
	"os/exec"
	"syscall"
)

// detach gives the command a session, and so a process group, of its own. With
// no terminal, a prompt fails at once where it would stop the command.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func kill(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
