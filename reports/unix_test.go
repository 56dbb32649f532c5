//go:build unix

package reports_test

import (
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/racer/racer/reports"
)

func modeOf(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	return info.Mode()
}

func TestTracesWithSecretsArePrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	const secret = `{"apiVersion":"v1","kind":"Secret","data":{"k":"dg=="}}`
	input := func(text string) reports.Case { return reports.Case{Input: json.RawMessage(text)} }
	move := func(m reports.Move) reports.Case { return reports.Case{Schedule: []reports.Event{{Move: m}}} }
	for name, c := range map[string]reports.Case{
		"given":         {Given: []json.RawMessage{json.RawMessage(secret)}},
		"shrunk away":   {Private: true},
		"nested input":  input(`{"desired":[` + secret + `]}`),
		"typed input":   input(`{"metadata":{"name":"s"},"data":{"k":"dg=="}}`),
		"YAML in input": input(`"apiVersion: v1\nkind: Secret\n"`),
		"move's target": move(reports.Move{Target: reports.Ref{Kind: "Secret"}, Value: json.RawMessage(`"dg=="`)}),
		"move's value":  move(reports.Move{Value: json.RawMessage(secret)}),
	} {
		trace := violated("s", deletedReplacement()).Trace(0)
		path := filepath.Join(t.TempDir(), "t.json")
		must(t, trace.Save(path))
		if mode := modeOf(t, path); mode != 0o644 {
			t.Errorf("without a Secret the mode is %v", mode)
		}
		trace.Case = c
		must(t, trace.Save(path))
		if mode := modeOf(t, path); mode != 0o600 {
			t.Errorf("%s: the mode is %v", name, mode)
		}
	}
}

func writing(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func TestWriteFileKeepsLinksAndPrivacy(t *testing.T) {
	target := put(t, filepath.Join(t.TempDir(), "target"), "old")
	must(t, os.Chmod(target, 0o600))
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(target, link))
	must(t, reports.WriteFile(link, writing("new")))
	if contents(t, target) != "new" || modeOf(t, target) != 0o600 || modeOf(t, link).Type() != fs.ModeSymlink {
		t.Errorf("target %q %v, link %v", contents(t, target), modeOf(t, target), modeOf(t, link))
	}
}

func TestWriteFileFeedsAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(t, err)
	defer reader.Close()
	must(t, reports.WriteFile(path, writing("report")))
	if got, err := io.ReadAll(reader); string(got) != "report" {
		t.Errorf("got %q, %v", got, err)
	}
}
