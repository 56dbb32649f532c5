//go:build !unix

package watchdog

import "os/exec"

// Detach does nothing: there are no process groups here.
func Detach(*exec.Cmd) {}

// Kill ends the program alone.
func Kill(cmd *exec.Cmd) { _ = cmd.Process.Kill() }

// HasSurvivors is false, since children cannot be told here.
func HasSurvivors(*exec.Cmd) bool { return false }
