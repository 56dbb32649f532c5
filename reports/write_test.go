package reports_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/racer/racer/reports"
)

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path := put(t, filepath.Join(folder, "report.json"), "old")
	err := reports.WriteFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		return errors.Join(err, errDiskFull)
	})
	wantError(t, err, path, errDiskFull.Error())
	entries, err := os.ReadDir(folder)
	must(t, err)
	if len(entries) != 1 || contents(t, path) != "old" {
		t.Errorf("the folder holds %v, and the file %q", entries, contents(t, path))
	}
	wantError(t, reports.WriteFile(folder, sample().WriteJSON), "it is a folder")
	wantError(t, reports.WriteFile("", sample().WriteJSON), "the path is empty")
	wantError(t, reports.WriteFile(filepath.Join(path, "below"), sample().WriteJSON), path)
}
