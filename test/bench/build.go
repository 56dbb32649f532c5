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

const (
	racerModule    = "github.com/racer/racer"
	operatorModule = racerModule + "/examples/operator"
)

// A build is the workload command and the example operator's test, compiled against one
// checkout of racer. Every build has the test module's libraries, so only racer differs.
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
	if _, err := os.Stat(filepath.Join(checkout, "harness")); err != nil {
		return nil, fmt.Errorf("%s is no checkout of racer: %w", checkout, err)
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
		{"mod", "edit", modfile, "-replace=" + racerModule + "=" + checkout,
			"-require=" + operatorModule + "@v0.0.0", "-replace=" + operatorModule + "=" + filepath.Join(checkout, "examples", "operator")},
		{"build", modfile, "-mod=mod", "-o", dir, "./bench/workload"},
		{"test", modfile, "-mod=mod", "-c", "-vet=off", "-o", filepath.Join(dir, "operator"), operatorModule + "/internal/controller"},
	} {
		if _, _, err := execute(ctx, ".", "go", args...); err != nil {
			return nil, err
		}
	}
	return &build{checkout: checkout, dir: dir}, nil
}

func (b *build) workload(ctx context.Context, name string, size, rounds int, flags ...string) (measurement, error) {
	return measure(ctx, ".", filepath.Join(b.dir, "workload"), append(flags, "-size", strconv.Itoa(size), "-rounds", strconv.Itoa(rounds), name)...)
}

// repeated is workload, less the CPU time that it takes to start and end the process, and envtest's servers.
func (b *build) repeated(ctx context.Context, name string, size, rounds int) (measurement, error) {
	idle, err := b.workload(ctx, name, size, 0)
	if err != nil {
		return measurement{}, err
	}
	busy, err := b.workload(ctx, name, size, rounds)
	busy.cpu -= idle.cpu
	return busy, err
}

// operator measures the example operator's own test, since its reconciler is internal to that module.
func (b *build) operator(ctx context.Context) (measurement, error) {
	dir := filepath.Join(b.checkout, "examples", "operator", "internal", "controller")
	return measure(ctx, dir, filepath.Join(b.dir, "operator"), "-test.run", "^TestTheReconcilerAlone$", "-test.v", "-schedules", "0")
}

// A measurement is what one process cost, with the children that it waited for.
type measurement struct {
	// count is of schedules, or of passes if the workload prints those.
	count     int
	cpu       time.Duration
	peakBytes int64
}

func (m measurement) String() string {
	return fmt.Sprintf("%10d %8.2f %8.0f", m.count, m.cpu.Seconds(), float64(m.peakBytes)/1e6)
}

func (m measurement) millisecondsEach() float64 { return m.cpu.Seconds() * 1000 / float64(m.count) }

var printedCount = regexp.MustCompile(`(\d+) (?:schedules|passes)`)

func measure(ctx context.Context, dir, program string, args ...string) (measurement, error) {
	output, state, err := execute(ctx, dir, program, args...)
	if err != nil {
		return measurement{}, err
	}
	count := printedCount.FindSubmatch(output)
	if count == nil {
		return measurement{}, fmt.Errorf("%s printed no count:\n%s", program, output)
	}
	m := measurement{cpu: state.UserTime() + state.SystemTime(), peakBytes: state.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" { // Only macOS counts in bytes.
		m.peakBytes *= 1024
	}
	m.count, err = strconv.Atoi(string(count[1]))
	return m, err
}

func execute(ctx context.Context, dir, program string, args ...string) ([]byte, *os.ProcessState, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	// An interrupt, unlike a kill, lets the envtest loop stop its servers.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Minute
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(output))
	}
	return output, cmd.ProcessState, nil
}
