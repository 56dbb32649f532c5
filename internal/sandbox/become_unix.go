//go:build unix

package sandbox

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// become replaces this process, so that the program's files, exit status and signals need no go-between.
func become(program string, args, env []string) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	if err := unix.Dup2(int(null.Fd()), 0); err != nil {
		return os.NewSyscallError("dup2", err)
	}
	err = syscall.Exec(program, append([]string{program}, args...), env)
	if os.IsNotExist(err) {
		return fmt.Errorf("cannot run %s: it, its interpreter or its loader lies outside the folders that the operator may read", program)
	}
	return fmt.Errorf("cannot run %s: %w", program, err)
}
