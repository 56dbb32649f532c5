//go:build !unix

package controlplane

import (
	"fmt"
	"runtime"
)

func checkPlatform() error {
	return fmt.Errorf("the envtest backend needs Linux or macOS, and this is %s: use the fake backend, or WSL", runtime.GOOS)
}

func writeScript(string, string) error { return checkPlatform() }
