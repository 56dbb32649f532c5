//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// A build is the workload command, compiled against one checkout of racer.
type build struct {
	checkout string
	// dir holds its binaries.
	dir string
}

func newBuild(ctx context.Context, checkout, scratch string) (*build, error) {
	checkout, err := filepath.Abs(checkout)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(name)
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), text, 0o600)); err != nil {
			return nil, err
		}
	}
	modfile := "-modfile=" + filepath.Join(dir, "go.mod")
	for _, args := range [][]string{
		{"mod", "edit", modfile, "-replace=github.com/racer/racer=" + checkout},
		{"build", modfile, "-mod=mod", "-o", dir, "./bench/workload"},
	} {
		if _, _, err := execute(ctx, ".", "go", args...); err != nil {
			return nil, err
		}
	}
	return &build{checkout: checkout, dir: dir}, nil
}

func (b *build) workload(ctx context.Context, name string, objects, rounds int) (measurement, error) {
	return measure(ctx, ".", filepath.Join(b.dir, "workload"), "-objects", strconv.Itoa(objects), "-rounds", strconv.Itoa(rounds), name)
}

// operator measures the example operator's own test, since its reconciler is internal to that module.
func (b *build) operator(ctx context.Context) (measurement, error) {
	dir, binary := filepath.Join(b.checkout, "examples", "operator", "internal", "controller"), filepath.Join(b.dir, "operator")
	if _, _, err := execute(ctx, dir, "go", "test", "-c", "-vet=off", "-o", binary); err != nil {
		return measurement{}, err
	}
	return measure(ctx, dir, binary, "-test.run", "^TestRaces$", "-test.v")
}

// A measurement is what one process cost, with the children that it waited for.
type measurement struct {
	schedules int
	cpu       time.Duration
	peakBytes int64
}

func (m measurement) String() string {
	return fmt.Sprintf("%10d %8.2f %8.0f", m.schedules, m.cpu.Seconds(), float64(m.peakBytes)/1e6)
}

var scheduleCount = regexp.MustCompile(`(\d+) schedules`)

func measure(ctx context.Context, dir, program string, args ...string) (measurement, error) {
	output, state, err := execute(ctx, dir, program, args...)
	if err != nil {
		return measurement{}, err
	}
	count := scheduleCount.FindSubmatch(output)
	if count == nil {
		return measurement{}, fmt.Errorf("%s printed no count of schedules:\n%s", program, output)
	}
	m := measurement{cpu: state.UserTime() + state.SystemTime(), peakBytes: state.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" { // Only macOS counts in bytes.
		m.peakBytes *= 1024
	}
	m.schedules, err = strconv.Atoi(string(count[1]))
	return m, err
}

func execute(ctx context.Context, dir, program string, args ...string) ([]byte, *os.ProcessState, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	// An interrupt, unlike a kill, lets the envtest loop stop its servers.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(output))
	}
	return output, cmd.ProcessState, nil
}
