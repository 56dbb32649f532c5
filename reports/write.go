package reports

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/racer/racer/internal/escape"
)

// WriteFile stores what write produces at path, making folders as needed. The
// file appears whole or not at all: after a failure an earlier one is intact.
func WriteFile(path string, write func(io.Writer) error) error {
	return writeFile(path, 0o644, write)
}

func writeFile(path string, mode fs.FileMode, write func(io.Writer) error) error {
	if err := replaceFile(path, mode, write); err != nil {
		return fmt.Errorf("writing %s: %w", escape.Line(path), err)
	}
	return nil
}

func replaceFile(path string, mode fs.FileMode, write func(io.Writer) error) error {
	if path == "" {
		return errors.New("the path is empty")
	}
	if info, err := os.Stat(path); err == nil {
		if info.IsDir() {
			return errors.New("it is a folder")
		}
		if !info.Mode().IsRegular() {
			return writeInPlace(path, write)
		}
		// A file that its owner made private stays so, and a link stays a link.
		mode &= info.Mode().Perm() | 0o600
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	// Unlike os.CreateTemp and a chmod, this respects the umask.
	temporary := filepath.Join(folder, ".racer-"+rand.Text()+".tmp")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	defer file.Close()
	if err := write(file); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// writeInPlace serves pipes and devices, which a rename would destroy.
func writeInPlace(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
