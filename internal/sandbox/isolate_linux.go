package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// self is this program, even if its file has been replaced or is out of sight.
const self = "/proc/self/exe"

// isolate starts the command in new namespaces. As in a container, the program is process 1, and all others end with it.
func isolate(cmd *exec.Cmd) {
	cmd.Path = self
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
		UidMappings: mappings("uid_map", os.Geteuid()),
		GidMappings: mappings("gid_map", os.Getegid()),
	}
}

// mappings make the user root. Root keeps every ID, or it could not read a project that another user owns.
func mappings(file string, id int) []syscall.SysProcIDMap {
	var all []syscall.SysProcIDMap
	if os.Geteuid() == 0 && id == 0 {
		content, _ := os.ReadFile("/proc/self/" + file)
		for line := range strings.Lines(string(content)) {
			var first, outside, size int
			if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
				all = append(all, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
			}
		}
	}
	if all == nil {
		return []syscall.SysProcIDMap{{HostID: id, Size: 1}}
	}
	return all
}

// remedy names the setting that forbids user namespaces.
func remedy() string {
	for _, setting := range []struct{ name, forbids, allows string }{
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"user.max_user_namespaces", "0", "10000"},
	} {
		if value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(setting.name, ".", "/")); strings.TrimSpace(string(value)) == setting.forbids {
			return fmt.Sprintf("; `sudo sysctl %s=%s` allows them", setting.name, setting.allows)
		}
	}
	return "; a container's seccomp or AppArmor profile may forbid them"
}

func (p *plan) runIsolated() error {
	// Capabilities belong to a thread.
	runtime.LockOSThread()
	dir, _ := os.Getwd()
	if err := p.makeRoot(); err != nil {
		return err
	}
	_ = os.Chdir(dir) // It stays in / if that is not visible.
	if err := errors.Join(raiseLoopback(), os.NewSyscallError("sethostname", unix.Sethostname([]byte(p.hostname())))); err != nil {
		return err
	}
	if err := dropPrivileges(); err != nil || p.Program == "" {
		return err
	}
	if err := shareNetwork(); err != nil {
		return fmt.Errorf("opening ports: %w", err)
	}
	return become(p.Program, p.Args, p.environment("/"))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil || os.Getenv(relayVariable) == "" {
		return os.NewSyscallError("raising loopback", err)
	}
	// The kernel takes the mask from the address's class, and on loopback the whole of that network is local.
	alias, err := unix.NewIfreq("lo:1")
	if err != nil {
		return err
	}
	if err := alias.SetInet4Addr(RelayAddress.AsSlice()); err != nil {
		return err
	}
	return os.NewSyscallError("adding an address to loopback", unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias))
}

// dropPrivileges keeps the programs that follow from undoing the mounts. They may still read what the user may, and listen on any port.
func dropPrivileges() error {
	for capability := uintptr(0); ; capability++ {
		if capability == unix.CAP_DAC_OVERRIDE || capability == unix.CAP_NET_BIND_SERVICE {
			continue
		}
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) { // It is past the last one.
			return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		}
		if err != nil {
			return os.NewSyscallError("prctl", err)
		}
	}
}
