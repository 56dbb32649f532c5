package sandbox

import (
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func (p *plan) runUnisolated() error {
	temp := os.Getenv("TMPDIR")
	if temp == "" {
		return errors.New("an unisolated program needs a TMPDIR for its files")
	}
	root, err := os.MkdirTemp(temp, "root-")
	if err != nil {
		return err
	}
	if err := p.writeFiles(root); err != nil {
		return err
	}
	// A container starts in its root, from where a relative name finds its files.
	if dir, _ := os.Getwd(); filepath.Dir(dir) == dir {
		if err := os.Chdir(root); err != nil {
			return err
		}
	}
	p.Args, p.Env = p.moved(root, p.Args), p.moved(root, p.Env)
	// Windows has other names for these.
	if os.PathSeparator != '/' {
		p.Env = append(p.Env, "USERPROFILE="+filepath.Join(root, Home), "TMP="+filepath.Join(root, tempDir))
	}
	return become(p.Program, p.Args, p.environment(root))
}

// moved points each word such as /etc/config or --config=/etc/config, that names one of the program's own paths, below root.
func (p *plan) moved(root string, words []string) []string {
	own := slices.Concat(slices.Collect(maps.Keys(p.Files)), p.Dirs)
	var moved []string
	for _, word := range words {
		start := strings.IndexByte(word, '=') + 1
		name := path.Clean(word[start:])
		holds := slices.ContainsFunc(own, func(held string) bool { return within(name, held) })
		// The user's own files may lie in /tmp too.
		inside := slices.ContainsFunc(p.Dirs, func(dir string) bool { return dir != tempDir && within(dir, name) })
		if name != "/" && (holds || inside) {
			word = word[:start] + filepath.Join(root, name)
		}
		moved = append(moved, word)
	}
	return moved
}
