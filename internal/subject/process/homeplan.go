package process

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// size is what a copy costs.
type size struct {
	entries int
	bytes   int64
}

func (s size) plus(other size) size { return size{s.entries + other.entries, s.bytes + other.bytes} }

func (s size) fits(limit size) bool { return s.entries <= limit.entries && s.bytes <= limit.bytes }

// Every attempt pays for the copy, so it is bounded: for the tools that racer knows, for all else, and for any one folder of that.
var (
	toolsLimit  = size{3000, 64 << 20}
	othersLimit = size{1000, 16 << 20}
	folderLimit = size{200, 2 << 20}
)

const (
	// largestProgram is the size above which a program is not copied.
	largestProgram = 256 << 10
	// mostNames is how many entries of a shared folder are looked at, the hidden ones first.
	mostNames = 500
)

// Paths within a home folder.
var (
	// toolPaths are copied first.
	toolPaths = []string{
		".gitconfig", ".netrc", ".docker/config.json", ".tool-versions", ".config/git", ".config/helm", ".krew/bin", ".krew/receipts",
		".local/share/helm", "Library/Preferences/helm", "Library/helm", "AppData/Roaming/helm",
	}
	// sharedPaths hold a folder for each tool, which is copied or left by itself.
	sharedPaths = []string{
		".config", ".local", ".local/share", ".krew/store", ".asdf/plugins", ".asdf/installs", ".local/share/mise/installs", "AppData/Roaming",
	}
	// passedOver hold no settings. On macOS, a look into some of them asks the user for permission.
	passedOver = []string{".cache", ".Trash", "AppData", "Desktop", "Documents", "Downloads", "Library", "Movies", "Music", "Pictures"}
)

// Variables that move a part of the home folder elsewhere.
var (
	sharedVariables = []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA"}
	emptyVariables  = []string{"XDG_CACHE_HOME", "XDG_STATE_HOME", "LOCALAPPDATA"}
	toolVariables   = []string{
		"HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELM_PLUGINS", "HELM_REGISTRY_CONFIG", "HELM_REPOSITORY_CONFIG", "HELM_REPOSITORY_CACHE",
		"GIT_CONFIG_GLOBAL", "NETRC",
	}
	otherVariables = []string{"XDG_BIN_HOME", "KREW_ROOT", "DOCKER_CONFIG", "GNUPGHOME", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR"}
)

// place is a path of the user's, and where its copy goes.
type place struct{ from, to string }

func (p place) child(name string) place {
	return place{filepath.Join(p.from, name), filepath.Join(p.to, name)}
}

// tree is the copy of one place.
type tree struct {
	place
	entries []homeEntry
	size    size
	// partial is set if something was left out for its size.
	partial bool
}

type homePlanner struct {
	homePlan
	// actual is the user's home folder, or empty.
	actual string
	// kube is the user's .kube, with links resolved. It is never copied.
	kube    string
	planned map[string]bool
	// whole are the places that are copied with nothing left out.
	whole []place
}

// planHome chooses what to copy from the user's home folder, for a command with that environment and working folder.
func planHome(environ []string, dir string) *homePlan {
	p := &homePlanner{homePlan: homePlan{variables: map[string][]string{}}, planned: map[string]bool{}}
	var tools, shared, others []place
	if actual, err := os.UserHomeDir(); err == nil {
		p.actual = under(actual, ".")
		p.kube, _ = filepath.EvalSymlinks(filepath.Join(p.actual, kubeFolder))
		home := place{from: p.actual, to: "."}
		shared = append(shared, home)
		for _, path := range toolPaths {
			tools = append(tools, home.child(path))
		}
		for _, path := range sharedPaths {
			shared = append(shared, home.child(path))
		}
	}
	paths := absolutePaths(environ)
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		// HELM_PLUGINS may list several.
		for i, path := range filepath.SplitList(paths[name]) {
			moved := p.placeOf(fmt.Sprint(name, "-", i), under(dir, path))
			folder := moved.to
			switch {
			case slices.Contains(sharedVariables, name):
				shared, tools = append(shared, moved), append(tools, moved.child("git"), moved.child("helm"))
			case slices.Contains(toolVariables, name):
				tools, folder = append(tools, moved), filepath.Dir(moved.to)
			case slices.Contains(otherVariables, name):
				others, tools = append(others, moved), append(tools, moved.child("bin"), moved.child("receipts"), moved.child("config.json"))
			case !slices.Contains(emptyVariables, name):
				continue
			}
			p.add(homeEntry{to: folder, mode: fs.ModeDir})
			p.variables[name] = append(p.variables[name], moved.to)
		}
	}
	p.take(p.scanAll(tools, toolsLimit), toolsLimit)
	for _, folder := range shared {
		others = append(others, childrenOf(folder, shared)...)
	}
	trees := p.scanAll(others, folderLimit)
	slices.SortStableFunc(trees, func(a, b tree) int { return cmp.Or(rank(a)-rank(b), a.size.entries-b.size.entries) })
	p.take(trees, othersLimit)
	p.followCopies(paths, dir)
	return &p.homePlan
}

// rank puts settings before the user's own files, and whole folders before parts.
func rank(t tree) (rank int) {
	if !isHidden(t.to) {
		rank += 2
	}
	if t.partial {
		rank++
	}
	return rank
}

func isHidden(path string) bool { return strings.HasPrefix(path, ".") }

// absolutePaths returns the variables that hold one. Of two with one name, the later counts.
func absolutePaths(environ []string) map[string]string {
	paths := map[string]string{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if delete(paths, name); filepath.IsAbs(value) && !Cleared(name) {
			paths[name] = filepath.Clean(value)
		}
	}
	return paths
}

// within returns the path as seen from the folder, if it is that or lies below it.
func within(folder, path string) (string, bool) {
	relative, err := filepath.Rel(folder, path)
	return relative, folder != "" && err == nil && filepath.IsLocal(relative)
}

func (p *homePlanner) placeOf(variable, path string) place {
	if relative, ok := within(p.actual, path); ok {
		return place{path, relative}
	}
	return place{path, filepath.Join(".racer", variable)}
}

// followCopies points any other variable that names some tool's settings at their copy.
func (p *homePlanner) followCopies(paths map[string]string, dir string) {
	for name, path := range paths {
		relative, ok := within(p.actual, path)
		_, inWork := within(dir, path)
		_, holdsWork := within(path, dir)
		_, homeInWork := within(dir, p.actual)
		if !ok || !isHidden(relative) || holdsWork || inWork && !homeInWork || strings.ContainsRune(relative, os.PathListSeparator) || name == "PATH" {
			continue
		}
		if slices.ContainsFunc(p.whole, func(copied place) bool { _, ok := within(copied.from, path); return ok }) {
			p.variables[name] = []string{relative}
		}
	}
}

// childrenOf returns the entries of a shared folder, less those that are shared themselves.
func childrenOf(folder place, shared []place) []place {
	entries, _ := os.ReadDir(folder.from)
	var hidden, plain []place
	for _, entry := range entries {
		switch child := folder.child(entry.Name()); {
		case slices.Contains(passedOver, child.to), slices.Contains(shared, child):
		case isHidden(entry.Name()):
			hidden = append(hidden, child)
		default:
			plain = append(plain, child)
		}
	}
	children := append(hidden, plain...)
	return children[:min(len(children), mostNames)]
}

// scanAll returns the places that fit. Of a tool's folder that does not, it returns the files at the top, which is where settings are.
func (p *homePlanner) scanAll(places []place, limit size) []tree {
	var trees []tree
	for _, at := range places {
		t := tree{place: at}
		fits := p.scan(&t, at, limit, true)
		if !fits && isHidden(at.to) {
			t = tree{place: at, partial: true}
			fits = p.scan(&t, at, limit, false)
		}
		if fits && len(t.entries) > 0 {
			trees = append(trees, t)
		}
	}
	return trees
}

// scan adds a place to the tree, and reports whether that still fits. It follows links, so the limit also ends a loop.
func (p *homePlanner) scan(t *tree, at place, limit size, deep bool) bool {
	resolved, err := filepath.EvalSymlinks(at.from)
	if err != nil {
		return true
	}
	info, err := os.Stat(resolved)
	_, copiesKube := within(p.kube, resolved)
	if _, replacesKube := within(kubeFolder, at.to); err != nil || copiesKube || replacesKube || filepath.Base(at.to) == ".git" {
		return true
	}
	entry, cost := homeEntry{from: at.from, to: at.to, mode: info.Mode()}, size{entries: 1}
	switch {
	case info.IsDir() && (deep || at == t.place):
	case !info.Mode().IsRegular():
		return true
	case runtime.GOOS != "windows" && info.Mode()&0o111 != 0 && (info.Size() > largestProgram || isLinkedScript(at.from)):
		entry.launched = true
	case info.Size() > limit.bytes:
		t.partial = true
		return true
	default:
		cost.bytes = info.Size()
	}
	if t.entries, t.size = append(t.entries, entry), t.size.plus(cost); !t.size.fits(limit) {
		return false
	}
	if !info.IsDir() {
		return true
	}
	names := firstNames(resolved, limit.entries)
	return len(names) < limit.entries && !slices.ContainsFunc(names, func(name string) bool { return !p.scan(t, at.child(name), limit, deep) })
}

// isLinkedScript reports whether the path is a link to a script, which may look for files beside its real self.
func isLinkedScript(path string) bool {
	_, err := os.Readlink(path)
	return err == nil && strings.HasPrefix(string(firstBytes(path)), "#!")
}

func firstNames(folder string, most int) []string {
	file, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(most)
	slices.Sort(names)
	return names
}

// take adds each of the trees for which there is still room.
func (p *homePlanner) take(trees []tree, limit size) {
	var used size
	for _, t := range trees {
		if !used.plus(t.size).fits(limit) {
			continue
		}
		used = used.plus(t.size)
		p.add(homeEntry{to: filepath.Dir(t.to), mode: fs.ModeDir})
		for _, entry := range t.entries {
			p.add(entry)
		}
		if !t.partial {
			p.whole = append(p.whole, t.place)
		}
	}
}

func (p *homePlanner) add(entry homeEntry) {
	if !p.planned[entry.to] {
		p.planned[entry.to], p.entries = true, append(p.entries, entry)
	}
}
