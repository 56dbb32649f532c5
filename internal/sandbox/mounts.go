package sandbox

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
)

// mount shows a path of the machine's in the sandbox, read-only.
type mount struct {
	Path string
	// Source is what Path leads to, or with Link what it is a link to.
	Source    string
	Link, Dir bool
}

// systemPaths hold programs and libraries, and the settings that those need.
func systemPaths() []string {
	var paths []string
	for _, pattern := range []string{
		"/usr", "/bin", "/sbin", "/lib*", "/opt", "/nix/store", "/gnu/store",
		"/etc/alternatives", "/etc/ld.so.*", "/etc/ld-musl-*", "/etc/localtime", "/etc/os-release", "/etc/protocols", "/etc/services", "/etc/mime.types",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf",
		"/etc/ca-certificates", "/etc/crypto-policies", "/etc/java*", "/etc/python*",
	} {
		found, _ := filepath.Glob(pattern)
		for _, name := range found {
			if resolved, err := filepath.EvalSymlinks(name); err == nil {
				paths = append(paths, name, resolved)
			}
		}
	}
	return paths
}

// homes returns the user's home folder, by HOME and by the system's records, with and without links.
func homes() []string {
	names := []string{os.Getenv("HOME")}
	if current, err := user.Current(); err == nil {
		names = append(names, current.HomeDir)
	}
	var found []string
	for _, name := range names {
		// An account with no home has / or a folder of the system's in its place.
		if resolved, err := filepath.EvalSymlinks(name); err == nil && filepath.IsAbs(name) && resolved != "/" && !slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, resolved) {
			found = append(found, filepath.Clean(name), resolved)
		}
	}
	return found
}

// visiblePaths returns the paths as they are named, and where they lead.
func visiblePaths(names []string) ([]string, error) {
	var paths []string
	for _, name := range names {
		absolute, err := filepath.Abs(name)
		if err != nil {
			return nil, err
		}
		resolved, err := filepath.EvalSymlinks(absolute)
		if err != nil {
			return nil, fmt.Errorf("cannot show %s to the operator: %w", name, err)
		}
		if resolved == "/" || resolved == tempDir || slices.Contains(homes(), resolved) {
			return nil, fmt.Errorf("cannot show %s to the operator, which must not see all of HOME or /tmp; move the project into a folder of its own", name)
		}
		paths = append(paths, resolved, absolute)
	}
	return paths, nil
}

type mountPlanner struct {
	mounts []mount
	// omitted are left out of any folder that holds them.
	omitted []string
}

// mountsOf shows the system's and the visible paths, with room for the sandbox's own.
func mountsOf(system, visible, own []string) []mount {
	m := &mountPlanner{omitted: slices.Concat(own, homes(), []string{"/run", "/var/run"})}
	// A folder comes before what it holds.
	for _, name := range slices.Sorted(slices.Values(slices.Concat(system, visible))) {
		m.show(name)
	}
	return m.mounts
}

func (m *mountPlanner) show(name string) {
	if slices.Contains(m.omitted, name) || slices.ContainsFunc(m.mounts, func(shown mount) bool { return within(shown.Path, name) }) {
		return
	}
	source, err := filepath.EvalSymlinks(name)
	if err != nil {
		return
	}
	info, err := os.Stat(source)
	switch {
	case err != nil:
	case info.IsDir() && slices.ContainsFunc(m.omitted, func(omitted string) bool { return within(name, omitted) }):
		// Nothing can be added to a read-only folder or taken from it, so it is put together anew.
		entries, _ := os.ReadDir(name)
		for _, entry := range entries {
			m.show(filepath.Join(name, entry.Name()))
		}
	case source != name:
		m.mounts = append(m.mounts, mount{Path: name, Source: source, Link: true})
	default:
		m.mounts = append(m.mounts, mount{Path: name, Source: source, Dir: info.IsDir()})
	}
}
