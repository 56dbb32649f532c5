package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// findProgram returns the absolute path of a program, as a shell in dir and with env would find it.
func findProgram(name, dir string, env []string) (string, error) {
	if filepath.Base(name) != name {
		return executable(name, dir)
	}
	searchPath := os.Getenv("PATH")
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, "PATH="); ok {
			searchPath = value
		}
	}
	for _, folder := range filepath.SplitList(searchPath) {
		if _, err := exec.LookPath(under(dir, filepath.Join(folder, name))); err == nil && folder != "" {
			return executable(filepath.Join(folder, name), dir)
		}
	}
	hint := ""
	if strings.ContainsAny(name, " \t") {
		hint = "; give its words one by one, or use sh -c"
	} else if _, err := os.Stat(under(dir, name)); err == nil {
		hint = "; for the file of that name, write ./" + name
	}
	return "", errors.New("it is not on PATH" + hint)
}

func under(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

func executable(name, dir string) (string, error) {
	path, err := exec.LookPath(under(dir, name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", errors.New("there is no such file")
	case errors.Is(err, fs.ErrPermission):
		return "", errors.New("it is not executable; chmod +x it")
	case err != nil:
		return "", errors.Unwrap(err)
	}
	return path, checkScript(path, dir)
}

// checkScript names the mistakes for which the kernel says only "no such file" or "exec format error".
func checkScript(path, dir string) error {
	start := firstBytes(path)
	if runtime.GOOS == "windows" || start == nil || bytes.IndexByte(start, 0) >= 0 {
		return nil
	}
	line, _, _ := strings.Cut(string(start), "\n")
	line, marked := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !marked || len(words) == 0 {
		return errors.New("it is a script that does not start with a line such as #!/bin/sh")
	}
	if strings.HasSuffix(line, "\r") {
		return errors.New("it has Windows line endings; save it with LF")
	}
	if _, err := os.Stat(under(dir, words[0])); err != nil {
		return fmt.Errorf("its interpreter %q is missing", words[0])
	}
	return nil
}

// firstBytes is nil for a file that cannot be read, which may still run.
func firstBytes(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	return start
}
