package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// While the root is put together, the machine's is at oldRoot.
const (
	oldRoot = "/old"
	newRoot = "/new"
)

// makeRoot moves to a root in memory, which goes with the last process.
func (p *plan) makeRoot() error {
	// Any folder will do for a start, since the move uncovers it again. This one is sure to exist.
	const stage = "/proc"
	for _, step := range []func() error{
		func() error { return mountAt("/", "", "", unix.MS_REC|unix.MS_PRIVATE) },
		func() error { return mountAt(stage, "tmpfs", "tmpfs", 0) },
		func() error { return cmp.Or(os.Mkdir(stage+oldRoot, 0o755), os.Mkdir(stage+newRoot, 0o755)) },
		func() error { return os.NewSyscallError("pivot_root", unix.PivotRoot(stage, stage+oldRoot)) },
		func() error { return mountAt(newRoot, "tmpfs", "tmpfs", unix.MS_NOSUID) },
		// These come before the machine's folders, so that nothing can be written into one.
		func() error { return p.writeFiles(newRoot) },
		mountDevices,
		mountProc,
		p.mountAll,
		func() error { return os.Chdir(newRoot) },
		// This leaves the former root on top of the new one, from where it is taken off.
		func() error { return os.NewSyscallError("pivot_root", unix.PivotRoot(".", ".")) },
		func() error { return os.NewSyscallError("umount", unix.Unmount(".", unix.MNT_DETACH)) },
		func() error { return os.Chdir("/") },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func mountAt(target, source, kind string, flags uintptr) error {
	if err := unix.Mount(source, target, kind, flags, ""); err != nil {
		return fmt.Errorf("mounting %s: %w", target, err)
	}
	return nil
}

func (p *plan) mountAll() error {
	for _, m := range p.Mounts {
		if err := m.make(); err != nil {
			return err
		}
		if !m.Link {
			if err := makeReadOnly(newRoot + m.Path); err != nil {
				return fmt.Errorf("making %s read-only: %w", m.Path, err)
			}
		}
	}
	return nil
}

func (m mount) make() error {
	target := newRoot + m.Path
	err := os.MkdirAll(filepath.Dir(target), 0o755)
	switch {
	case err != nil:
	case m.Link:
		return os.Symlink(m.Source, target)
	case m.Dir:
		err = os.MkdirAll(target, 0o755)
	default:
		err = os.WriteFile(target, nil, 0o644)
	}
	if err != nil {
		return err
	}
	return mountAt(target, oldRoot+m.Source, "", unix.MS_BIND|unix.MS_REC)
}

func makeReadOnly(target string) error {
	err := unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if !errors.Is(err, unix.ENOSYS) {
		return err
	}
	// Before Linux 5.12 it takes a remount, which must repeat the flags that the machine has set.
	var stat unix.Statfs_t
	if err := unix.Statfs(target, &stat); err != nil {
		return err
	}
	kept := uintptr(stat.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return unix.Mount("", target, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|kept, "")
}

func mountDevices() error {
	var mounts []mount
	for _, name := range []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"} {
		mounts = append(mounts, mount{Path: name, Source: name})
	}
	for name, source := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		mounts = append(mounts, mount{Path: "/dev/" + name, Source: "/proc/self/fd" + source, Link: true})
	}
	for _, m := range mounts {
		if err := m.make(); err != nil {
			return err
		}
	}
	return os.MkdirAll(newRoot+"/dev/shm", 0o755)
}

func mountProc() error {
	const target = newRoot + "/proc"
	if err := os.Mkdir(target, 0o755); err != nil {
		return err
	}
	if mountAt(target, "proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC) != nil {
		// A container that masks parts of /proc is refused a new one. The user namespace
		// still keeps the environment and the files of other processes from being read.
		if err := mountAt(target, oldRoot+"/proc", "", unix.MS_BIND|unix.MS_REC); err != nil {
			return err
		}
	}
	return makeReadOnly(target)
}
