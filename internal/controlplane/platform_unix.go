//go:build unix

package controlplane

import (
	"os"
	"os/exec"
	"syscall"
)

func checkPlatform() error { return nil }

// detach puts a command out of reach of the signals that a terminal sends to our process group.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}

// kill ends a detached command with its children: a binary on PATH may be a shim.
func kill(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
}

// writeScript holds off forks, since a child that inherits the open file makes running it fail with ETXTBSY.
func writeScript(path, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o700)
}
