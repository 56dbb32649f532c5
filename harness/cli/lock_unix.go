//go:build unix && !aix && !solaris

package cli

import (
	"os"
	"syscall"
)

// lockFolder makes the racers that share a folder take turns, where its file system has locks.
func lockFolder(folder string) (unlock func()) {
	file, err := os.Open(folder)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	return func() { _ = file.Close() }
}
