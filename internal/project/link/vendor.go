package link

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type vendoredModule struct {
	module
	dir, goVersion string
}

// isVendor reports whether the go command would build from the folder. A workspace and a module ignore each other's.
func isVendor(dir string, ofWorkspace bool) bool {
	list, err := os.ReadFile(filepath.Join(dir, "modules.txt"))
	return err == nil && bytes.HasPrefix(list, []byte("## workspace")) == ofWorkspace
}

// readVendor lists the modules of a vendor folder, if one is named.
func readVendor(dir string) ([]vendoredModule, error) {
	if dir == "" {
		return nil, nil
	}
	list, err := os.ReadFile(filepath.Join(dir, "modules.txt"))
	return parseVendor(dir, string(list)), err
}

// parseVendor leaves out the modules that a folder replaces. They are the project's own, and are built from there.
func parseVendor(dir, list string) (modules []vendoredModule) {
	taken := false
	for line := range strings.Lines(list) {
		switch words := strings.Fields(line); {
		case len(words) >= 3 && words[0] == "#":
			_, target, replaced := strings.Cut(line, " => ")
			local := replaced && (strings.HasPrefix(target, ".") || filepath.IsAbs(target))
			if taken = words[2] != "=>" && !local; taken {
				modules = append(modules, vendoredModule{module: module{words[1], words[2]}, dir: filepath.Join(dir, words[1])})
			}
		case taken && len(words) >= 3 && words[0] == "##":
			if i := slices.Index(words, "go"); i > 0 && i+1 < len(words) {
				modules[len(modules)-1].goVersion = strings.TrimSuffix(words[i+1], ";")
			}
		}
	}
	return modules
}

// notProviding returns the modules whose folders hold none of the packages.
func notProviding(modules []vendoredModule, packages []string) []vendoredModule {
	return slices.DeleteFunc(slices.Clone(modules), func(m vendoredModule) bool {
		return slices.ContainsFunc(packages, func(path string) bool { return strings.HasPrefix(path+"/", m.Path+"/") })
	})
}
