package cli

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

// origin is where a scenario came from. Two commands or two files may have the
// same name, and their origins keep one's results from replacing the other's.
type origin struct {
	// path is the scenario's file, or the folder that its command runs in.
	path string
	// words are what defines a command's scenario besides.
	words []string
}

// label says in a result where it came from.
func (t *target) label(result *reports.Result, folder string) {
	from := t.origin
	if from.path != "" && from.words != nil {
		// Even a digest would let a reader of the report guess at a password. A command that never ran has not shown which word is one.
		from.words, result.Name = t.usersWords(from.words), t.usersWords([]string{result.Name})[0]
		if result.Search == nil || result.Schedules == 0 && len(result.Findings) == 0 && result.Reason == search.Interrupted {
			from.words = []string{}
		}
	}
	result.Origin = from.digest(folder)
	if result.Search != nil {
		result.Search.Source = from.digest(".")
	}
}

// digest is empty for a scenario of the catalog. It takes the path as seen from
// the output folder, so it stays the same when a checkout moves with its results.
func (o origin) digest(folder string) string {
	if o.path == "" && o.words == nil {
		return ""
	}
	path := o.path
	if path != "" {
		path = relativeTo(folder, path)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", filepath.ToSlash(path), o.words))
	return fmt.Sprintf("%x", sum[:6])
}

func relativeTo(folder, path string) string {
	// Abs fails only once the working folder is gone, and then no command runs.
	folder, _ = filepath.Abs(folder)
	path, _ = filepath.Abs(path)
	if relative, err := filepath.Rel(folder, path); err == nil {
		return relative
	}
	return path
}
