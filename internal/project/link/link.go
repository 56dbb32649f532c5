// Package link builds a project's main, with racer's worker linked into it or as it is.
//
// It writes nothing into the project. A workspace in the user's cache joins the project's modules with
// racer's source, and an overlay stands in for the files that it rewrites.
package link

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// Request names what to build.
type Request struct {
	ModuleDir string
	// Main is the main package, such as ./cmd.
	Main string
	// Say is told of progress. It may be nil.
	Say func(line string)
}

// UnlinkableError says why a project must be raced as a binary.
type UnlinkableError struct{ Reason string }

func (e *UnlinkableError) Error() string {
	return "racer cannot be linked into the project: " + e.Reason
}

// CompileError says that the project does not compile, even without racer.
type CompileError struct {
	Main string
	// Output is what the go command printed.
	Output string
}

func (e *CompileError) Error() string {
	return fmt.Sprintf("%s does not compile:\n%s", e.Main, e.Output)
}

// Linked builds the project's main with racer's worker in it, and returns the program's path.
// The program lies in the user's cache, and a later build does not change it.
func Linked(ctx context.Context, r Request) (program string, err error) {
	p, err := readProject(ctx, r)
	if err != nil {
		return "", err
	}
	if _, err := kubernetesOf(p.requirements()); err != nil {
		return "", err
	}
	b, err := p.startBuild(ctx, "linked")
	if err != nil {
		return "", err
	}
	defer b.unlock()
	source, err := unpackSource(ctx, p.tool)
	if err != nil {
		return "", err
	}
	choice, err := chooseVersions(p.requirements(), source.needs, source.releases)
	if err != nil {
		return "", err
	}
	b.announce(r.Say, "Building "+p.name()+" with racer")
	program, err = b.link(ctx, source, choice.least)
	var failed *goError
	if !errors.As(err, &failed) {
		return program, err
	}
	if _, err := p.plain(ctx, r.Say); err != nil {
		return "", err
	}
	if raised := choice.after(failed.output); !slices.Equal(raised, choice.least) {
		if program, err = b.link(ctx, source, raised); !errors.As(err, &failed) {
			return program, err
		}
	}
	return "", &UnlinkableError{Reason: "it compiles alone, but not with racer:\n" + failed.output}
}

// Plain builds the project's main as it is, and returns the program's path, as [Linked] does.
func Plain(ctx context.Context, r Request) (program string, err error) {
	p, err := readProject(ctx, r)
	if err != nil {
		return "", err
	}
	return p.plain(ctx, r.Say)
}

func (p *project) plain(ctx context.Context, say func(string)) (string, error) {
	b, err := p.startBuild(ctx, "plain")
	if err != nil {
		return "", err
	}
	defer b.unlock()
	b.announce(say, "Building "+p.name())
	tool := p.tool
	// In a workspace the go command adds to go.work.sum as it pleases, so it gets a copy.
	if p.workFile != "" && p.vendorDir == "" {
		if tool, err = b.useWorkspace(tool, p.workspace()); err != nil {
			return "", err
		}
	}
	if _, err := listMain(ctx, tool, p.main); err != nil {
		return "", p.blame(err)
	}
	program, err := b.compile(ctx, tool)
	return program, p.blame(err)
}

// blame takes a failure of the go command for the project's own.
func (p *project) blame(err error) error {
	if failed := (*goError)(nil); errors.As(err, &failed) {
		return &CompileError{Main: p.name(), Output: failed.output}
	}
	return err
}

// link builds with racer, whose module is given those requirements.
func (b *build) link(ctx context.Context, source *source, required []module) (string, error) {
	files, err := newOverlay(filepath.Join(b.dir, "overlay"), b.project.tool)
	if err != nil {
		return "", err
	}
	if alternative := b.project.tool.pathFlag("modfile"); alternative != "" {
		files.Replace[filepath.Join(b.project.dir, "go.mod")] = alternative
	}
	if err := files.put(filepath.Join(source.dir, "go.mod"), goMod(racerModule, source.goVersion, required)); err != nil {
		return "", err
	}
	tool, packages, err := b.resolve(ctx, source, files)
	if err != nil {
		return "", err
	}
	if err := rewriteProject(packages, b.project.vendorDir, files); err != nil {
		return "", err
	}
	if err := files.save(); err != nil {
		return "", err
	}
	return b.compile(ctx, tool)
}

// resolve writes the workspace, and lists the packages of main and of racer in it.
//
// A vendor folder holds only the packages that the project imports. So the modules that racer imports come from
// the module cache, and the others, which may be private or patched, from that folder. Each module that turns out
// to be racer's can import further ones.
func (b *build) resolve(ctx context.Context, source *source, files *overlay) (goTool, *listing, error) {
	vendored, err := readVendor(b.project.vendorDir)
	if err != nil {
		return goTool{}, nil, err
	}
	for _, m := range vendored {
		if err := files.put(filepath.Join(m.dir, "go.mod"), goMod(m.Path, m.goVersion, nil)); err != nil {
			return goTool{}, nil, err
		}
	}
	if err := files.save(); err != nil {
		return goTool{}, nil, err
	}
	vendored = notProviding(vendored, pathsOf(source.requires))
	for {
		tool, err := b.useWorkspace(b.project.tool.forLinking(files.path()), b.project.workspace().with(source, b.project, vendored))
		if err != nil {
			return goTool{}, nil, err
		}
		packages, err := listMain(ctx, tool, b.project.main, "-deps", linkedPackage)
		if err != nil {
			return goTool{}, nil, err
		}
		rest := notProviding(vendored, packages.reachedFrom(linkedPackage))
		if len(rest) == len(vendored) {
			return tool, packages, nil
		}
		vendored = rest
	}
}
