//go:build unix

package cli_test

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/cli"
	"github.com/racer/racer/scenarios"
)

// TestMain puts this test binary on PATH as racer. Under that name it is the command line.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "racer" {
		cli.Main(renamed("prune-recreated/by-name", "prune/by-name"), renamed("prune-recreated/uid-and-version", "prune/guarded"))
	}
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	bin, err := os.MkdirTemp("", "racer-bin-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	if err := errors.Join(os.Symlink(self, filepath.Join(bin, "racer")), os.Setenv("PATH", bin+":"+os.Getenv("PATH"))); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func renamed(from, to string) harness.Scenario {
	all := scenarios.All()
	scenario := all[slices.IndexFunc(all, func(s harness.Scenario) bool { return s.Name == from })]
	scenario.Name = to
	return scenario
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
