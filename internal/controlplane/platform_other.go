//go:build !unix

package controlplane

import (
	"fmt"
	"os/exec"
	"runtime"
)

func checkPlatform() error {
	return fmt.Errorf("the envtest backend needs Linux or macOS, and this is %s: use the fake backend, or WSL", runtime.GOOS)
}

func detach(*exec.Cmd) {}

func kill(*exec.Cmd) {}

func writeScript(string, string) error { return checkPlatform() }
