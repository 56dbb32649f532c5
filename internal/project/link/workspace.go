package link

import (
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// workspace is a go.work whose paths are absolute, so that it can lie anywhere.
type workspace struct {
	goVersion, toolchain string
	godebug              []setting
	use                  []string
	replace              []replacement
}

// workspace returns the one that builds as the project does.
func (p *project) workspace() workspace {
	w := workspace{goVersion: p.root.Go, toolchain: p.root.Toolchain, godebug: slices.Clone(p.root.GoDebug)}
	for _, member := range p.members {
		w.use = append(w.use, member.dir)
	}
	// The go command reads those of a go.mod by itself.
	if p.workFile != "" {
		for _, r := range p.root.Replace {
			if r.New.Version == "" {
				r.New.Path = absolute(p.root.dir, r.New.Path)
			}
			w.replace = append(w.replace, r)
		}
	}
	return w
}

// with adds racer's source, in place of any racer that the project has, and the vendored modules.
func (w workspace) with(source *source, p *project, vendored []vendoredModule) workspace {
	if version.Compare("go"+w.goVersion, "go"+source.goVersion) < 0 {
		// The go line also sets the defaults of GODEBUG, which should stay the project's. Virtual time needs those of 1.23.
		if version.Compare("go"+w.goVersion, "go1.23") >= 0 && !slices.ContainsFunc(w.godebug, func(s setting) bool { return s.Key == "default" }) {
			w.godebug = append(w.godebug, setting{"default", version.Lang("go" + w.goVersion)})
		}
		w.goVersion = source.goVersion
	}
	if version.Compare(w.toolchain, "go"+w.goVersion) <= 0 {
		w.toolchain = ""
	}
	w.use = []string{source.dir}
	w.replace = slices.DeleteFunc(w.replace, func(r replacement) bool { return r.Old.Path == racerModule })
	for _, member := range p.members {
		if member.Module.Path != racerModule {
			w.use = append(w.use, member.dir)
		}
		for _, m := range member.Require {
			if m.Path == racerModule {
				w.replaceBy(m, source.dir)
			}
		}
	}
	for _, m := range vendored {
		w.replaceBy(m.module, m.dir)
	}
	return w
}

func (w *workspace) replaceBy(m module, dir string) {
	w.replace = slices.DeleteFunc(w.replace, func(r replacement) bool { return r.Old == m })
	w.replace = append(w.replace, replacement{m, module{Path: dir}})
}

func (w workspace) String() string {
	var text strings.Builder
	if w.goVersion != "" {
		fmt.Fprintf(&text, "go %s\n", w.goVersion)
	}
	if w.toolchain != "" {
		fmt.Fprintf(&text, "toolchain %s\n", w.toolchain)
	}
	for _, s := range w.godebug {
		fmt.Fprintf(&text, "godebug %s=%s\n", s.Key, s.Value)
	}
	for _, dir := range w.use {
		fmt.Fprintf(&text, "use %q\n", dir)
	}
	for _, r := range w.replace {
		fmt.Fprintf(&text, "replace %s => %s\n", r.Old.quoted(), r.New.quoted())
	}
	return text.String()
}

func (m module) quoted() string { return strings.TrimSpace(fmt.Sprintf("%q %s", m.Path, m.Version)) }

func goMod(path, goVersion string, required []module) []byte {
	text := fmt.Appendf(nil, "module %q\n", path)
	if goVersion != "" {
		text = fmt.Appendf(text, "go %s\n", goVersion)
	}
	for _, m := range required {
		text = fmt.Appendf(text, "require %s %s\n", m.Path, m.Version)
	}
	return text
}

// useWorkspace writes the workspace, and returns a tool that works in it.
func (b *build) useWorkspace(tool goTool, w workspace) (goTool, error) {
	tool.workFile = filepath.Join(b.dir, "go.work")
	if b.project.workFile != "" {
		sums, err := os.ReadFile(b.project.workFile + ".sum")
		if err == nil {
			err = writeFile(tool.workFile+".sum", sums)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return tool, err
		}
	}
	return tool, writeFile(tool.workFile, []byte(w.String()))
}
