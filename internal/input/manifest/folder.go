package manifest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FilesIn returns the YAML and JSON files under a folder that are not hidden,
// in order of name. It follows links, and enters the folders below that enter accepts.
func FilesIn(folder string, enter func(folder string) bool) ([]string, error) {
	w := walk{enter: enter, visited: map[string]bool{}}
	err := w.add(folder)
	return w.files, err
}

type walk struct {
	enter   func(string) bool
	visited map[string]bool
	files   []string
}

func (w *walk) add(folder string) error {
	if !firstVisit(w.visited, folder) {
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return fileError(folder, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		switch info, statErr := os.Stat(path); {
		case statErr != nil && HasExtension(path):
			err = fileError(path, statErr)
		case statErr != nil:
		case info.IsDir() && w.enter(path):
			err = w.add(path)
		case info.Mode().IsRegular() && HasExtension(path):
			w.files = append(w.files, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// HasExtension reports whether the path ends as those of YAML and JSON files do.
func HasExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// firstVisit records path, by whatever links it was reached.
func firstVisit(seen map[string]bool, path string) bool {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	first := !seen[path]
	seen[path] = true
	return first
}
