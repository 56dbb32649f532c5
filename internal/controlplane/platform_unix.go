//go:build unix

package controlplane

import (
	"os"
	"syscall"
)

func checkPlatform() error { return nil }

// writeScript holds off forks, since a child that inherits the open file makes running it fail with ETXTBSY.
func writeScript(path, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o700)
}
