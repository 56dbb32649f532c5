package folderlock

import (
	"errors"
	"path/filepath"
	"syscall"
	"time"
)

const (
	deleteOnClose    = 0x04000000
	sharingViolation = syscall.Errno(32)
)

// Lock makes the racers that share a folder take turns. Each holds a file open that it shares with nobody.
func Lock(folder string) (unlock func()) {
	name, err := syscall.UTF16PtrFromString(filepath.Join(folder, ".racer.lock"))
	if err != nil {
		return func() {}
	}
	// Access is also denied, for a moment, to a file that is being deleted.
	for denials := 0; denials < 100; time.Sleep(10 * time.Millisecond) {
		file, err := syscall.CreateFile(name, syscall.GENERIC_WRITE, 0, nil, syscall.OPEN_ALWAYS, deleteOnClose, 0)
		if err == nil {
			return func() { _ = syscall.CloseHandle(file) }
		}
		if !errors.Is(err, sharingViolation) {
			denials++
		}
	}
	return func() {}
}
