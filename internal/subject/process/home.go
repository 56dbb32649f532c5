package process

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// homePlan is what a command's home folder starts with. It holds copies and never
// a link, since whatever is written or removed through a link reaches the original.
type homePlan struct {
	// entries has each folder before its content.
	entries []homeEntry
	// variables holds, by name, the paths within the home folder that each is to list.
	variables map[string][]string
}

// homeEntry is one file or folder of the user's.
type homeEntry struct {
	// from is absolute, and to is relative to the command's home folder.
	from, to string
	mode     fs.FileMode
	// launched is set for a program that is run where it is, by a script in its place.
	launched bool
}

// make makes a home folder for one attempt. Many programs read ~/.kube/config whatever KUBECONFIG says.
func (p *homePlan) make(home string, config clientcmdapi.Config) error {
	content, err := clientcmd.Write(config)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(home, kubeFolder), 0o700); err != nil {
		return err
	}
	for _, entry := range p.entries {
		if err := entry.copyTo(filepath.Join(home, entry.to)); err != nil {
			return err
		}
	}
	return os.WriteFile(kubeconfigIn(home), content, 0o600)
}

func (p *homePlan) variablesFor(home string) []string {
	var pairs []string
	for name, paths := range p.variables {
		var list []string
		for _, path := range paths {
			list = append(list, filepath.Join(home, path))
		}
		pairs = append(pairs, name+"="+strings.Join(list, string(os.PathListSeparator)))
	}
	return pairs
}

func (e homeEntry) copyTo(path string) error {
	if e.mode.IsDir() {
		return os.MkdirAll(path, 0o700)
	}
	// A process that is forked while a program is open for writing keeps it from being run.
	if e.mode&0o111 != 0 {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	if e.launched {
		return os.WriteFile(path, []byte("#!/bin/sh\nexec '"+strings.ReplaceAll(e.from, "'", `'\''`)+"' \"$@\"\n"), 0o700)
	}
	original, err := os.Open(e.from)
	if err != nil {
		return nil //nolint:nilerr // The command could not read it either.
	}
	defer original.Close()
	copied, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, e.mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, original)
	return cmp.Or(err, copied.Close())
}
