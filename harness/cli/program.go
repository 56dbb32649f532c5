package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
)

// version is set by the linker in a release build.
var version string

func versionText() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func programName() string { return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") }

// invocation returns the words that start this program again from the same folder.
func invocation() []string {
	if onPath, err := exec.LookPath(programName()); err == nil && sameFile(onPath, os.Args[0]) {
		return []string{programName()}
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || !strings.Contains(os.Args[0], string(filepath.Separator)+"go-build") {
		return []string{os.Args[0]}
	}
	// The binary of a go run is not one to point at.
	folder := "." + strings.TrimPrefix(info.Path, info.Main.Path)
	if _, err := os.Stat("go.mod"); err == nil && info.Main.Path != "" && isFolder(folder) {
		return []string{"go", "run", folder}
	}
	return []string{programName()}
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
