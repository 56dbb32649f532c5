package process

import (
	"cmp"
	"debug/buildinfo"
	"runtime/debug"

	"k8s.io/apimachinery/pkg/util/version"
)

// lastUntagged is the last minor release of Kubernetes whose libraries had no tags of the form v0.MINOR.PATCH when it came out.
const lastUntagged = 16

// BuiltFor returns the minor release of Kubernetes whose types a Go program was built with. It is 0 for any other program.
func (c *Command) BuiltFor() int {
	info, err := buildinfo.ReadFile(c.program)
	if err != nil {
		return 0
	}
	return minorOf(info.Deps)
}

func minorOf(modules []*debug.Module) int {
	for _, module := range modules {
		if module.Path != "k8s.io/api" {
			continue
		}
		v, err := version.ParseSemantic(cmp.Or(module.Replace, module).Version)
		switch {
		case err != nil:
		case v.Minor() > 0:
			return int(v.Minor())
		case v.PreRelease() != "" && v.PreRelease() < "2020": // A pseudo-version starts with the time of its commit.
			return lastUntagged
		}
	}
	return 0
}
