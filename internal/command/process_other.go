//go:build !unix

package command

import "os/exec"

func detach(*exec.Cmd) {}

// kill ends the program alone: there are no process groups here.
func kill(cmd *exec.Cmd) { _ = cmd.Process.Kill() }
