package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// plan is a Spec that has been checked and looked up, as the first process reads it.
type plan struct {
	// Program is empty to try the namespaces out.
	Program   string
	Args, Env []string
	Files     map[string][]byte
	Dirs      []string
	Isolated  bool
	Mounts    []mount
}

const (
	plainPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	tempDir   = "/tmp"
)

func planOf(spec Spec) (*plan, error) {
	if !initialized {
		return nil, errNoInit
	}
	program, err := exec.LookPath(spec.Program)
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return nil, err
	}
	p := &plan{Program: program, Args: spec.Args, Env: spec.Env, Files: map[string][]byte{}, Dirs: []string{Home, tempDir}, Isolated: !spec.Unisolated}
	if strings.ContainsRune(strings.Join(slices.Concat(spec.Args, spec.Env), ""), 0) {
		return nil, errors.New("an argument or a variable holds a NUL character")
	}
	for name, content := range spec.Files {
		p.Files[path.Clean(name)] = content
	}
	for _, dir := range spec.Dirs {
		p.Dirs = append(p.Dirs, path.Clean(dir))
	}
	if err := p.addCertificates(spec.Certificates); err != nil {
		return nil, err
	}
	if p.Isolated {
		p.addSystemFiles()
	}
	own := slices.Concat(slices.Sorted(maps.Keys(p.Files)), p.Dirs)
	if err := p.checkPaths(own); err != nil {
		return nil, err
	}
	if p.Isolated {
		visible, err := visiblePaths(append(slices.Clone(spec.Visible), program))
		if err != nil {
			return nil, err
		}
		p.Mounts = mountsOf(systemPaths(), visible, own)
	}
	return p, nil
}

// hostname is the name of the sandbox, which operators take for that of their pod.
func (p *plan) hostname() string {
	for _, pair := range slices.Backward(p.Env) {
		if name, ok := strings.CutPrefix(pair, "HOSTNAME="); ok && name != "" && len(name) <= 63 {
			return name
		}
	}
	return Hostname
}

func (p *plan) addSystemFiles() {
	for name, content := range map[string]string{
		"/etc/passwd":        "root:x:0:0::" + Home + ":/bin/sh\n",
		"/etc/group":         "root:x:0:\n",
		"/etc/hosts":         "127.0.0.1 localhost " + p.hostname() + "\n::1 localhost\n",
		"/etc/resolv.conf":   "nameserver 127.0.0.1\n",
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
	} {
		if _, given := p.Files[name]; !given {
			p.Files[name] = []byte(content)
		}
	}
}

func (p *plan) checkPaths(own []string) error {
	for _, name := range own {
		if !path.IsAbs(name) || name == "/" {
			return fmt.Errorf("cannot mount %q: it must be an absolute path below /", name)
		}
		if within("/proc", name) {
			return fmt.Errorf("cannot mount %s: /proc is the system's", name)
		}
		for dir := name; dir != "/"; dir = path.Dir(dir) {
			if _, isFile := p.Files[dir]; isFile && (dir != name || slices.Contains(p.Dirs, name)) {
				return fmt.Errorf("cannot mount %s: %s is mounted as a file", name, dir)
			}
		}
	}
	return nil
}

// within reports whether name is the folder or lies below it.
func within(folder, name string) bool {
	return name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}

// writeFiles makes the program's own files and folders below root.
func (p *plan) writeFiles(root string) error {
	for _, dir := range p.Dirs {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o755); err != nil {
			return err
		}
	}
	for name, content := range p.Files {
		if err := os.MkdirAll(filepath.Join(root, path.Dir(name)), 0o755); err != nil {
			return err
		}
		// A mounted file may be a script.
		if err := os.WriteFile(filepath.Join(root, name), content, 0o755); err != nil {
			return err
		}
	}
	return nil
}

// environment returns the program's variables. The caller's TMPDIR gives way, since
// an operator looks there for what its manifests mount in /tmp.
func (p *plan) environment(root string) []string {
	home, temp := filepath.Join(root, Home), filepath.Join(root, tempDir)
	added := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"TMPDIR", "GOTMPDIR", "PWD", socketVariable, dialVariable, relayVariable}, name)
	})
	// Environ keeps the last of two with one name.
	return (&exec.Cmd{Env: slices.Concat([]string{"PATH=" + plainPath, "HOME=" + home, "TMPDIR=" + temp}, p.Env, added)}).Environ()
}
