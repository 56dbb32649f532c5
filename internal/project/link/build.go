package link

import (
	"context"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

const (
	// A racer starts its program again and again, so one that a later build has replaced stays for a while.
	programsKept = 3
	programLife  = 6 * time.Hour
)

// build is the folder in which one main is built in one way. It is locked.
type build struct {
	project *project
	dir     string
	unlock  func()
}

func (p *project) startBuild(ctx context.Context, way string) (*build, error) {
	dir, unlock, err := cacheEntry(ctx, "builds", digest([]byte(p.dir), []byte(p.main), []byte(way)))
	return &build{p, dir, unlock}, err
}

// output is where the go command builds. It compares what it finds there with its inputs, and keeps it if they match.
func (b *build) output() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(b.dir, "operator.exe")
	}
	return filepath.Join(b.dir, "operator")
}

func (b *build) announce(say func(string), line string) {
	if _, err := os.Stat(b.output()); err != nil {
		line += "; the first build can take minutes"
	}
	if say != nil {
		say(line)
	}
}

func (b *build) compile(ctx context.Context, tool goTool) (string, error) {
	if _, err := tool.run(ctx, "build", "-o", b.output(), b.project.main); err != nil {
		return "", err
	}
	return b.publish()
}

// publish gives the output a name by its content, under which the next build cannot change it.
func (b *build) publish() (string, error) {
	sum, err := digestFile(b.output())
	if err != nil {
		return "", err
	}
	programs := filepath.Join(b.dir, "programs")
	program := filepath.Join(programs, sum, filepath.Base(b.output()))
	if err := touchFolder(filepath.Dir(program)); err != nil {
		return "", err
	}
	prune(programs, programsKept, programLife)
	if _, err := os.Stat(program); err == nil || os.Link(b.output(), program) == nil {
		return program, nil
	}
	// Without hard links, the next build has to link again.
	return program, os.Rename(b.output(), program)
}

func digestFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return short(hash), err
}
