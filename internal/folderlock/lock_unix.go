//go:build unix && !aix && !solaris

package folderlock

import (
	"errors"
	"os"
	"syscall"
)

// Lock makes the racers that share a folder take turns, where its file system has locks.
func Lock(folder string) (unlock func()) {
	file, err := os.Open(folder)
	if err != nil {
		return func() {}
	}
	for errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX), syscall.EINTR) {
	}
	return func() { _ = file.Close() }
}
