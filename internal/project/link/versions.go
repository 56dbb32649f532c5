package link

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

const (
	clientGo          = "k8s.io/client-go"
	controllerRuntime = "sigs.k8s.io/controller-runtime"

	oldestKubernetes        = 34
	oldestControllerRuntime = 22
)

// inStep are the modules that compile only with the client-go of the same minor version.
var inStep = []string{"k8s.io/apiextensions-apiserver", "k8s.io/apiserver", "k8s.io/component-base", "k8s.io/kms"}

// splitGenproto is the first version without the packages that gRPC now takes from modules of their own.
var splitGenproto = module{"google.golang.org/genproto", "v0.0.0-20230530153820-e85fd2cbaebc"}

// requirements holds versions by the paths of their modules.
type requirements map[string]string

// release is a version of k8s.io that racer is checked on, with the controller-runtime that goes with it.
type release struct{ kubernetes, controllerRuntime string }

// choice is what racer's module may require in one project.
type choice struct {
	// least leaves every module that the project lists to the project, and to k8s.io's own requirements.
	least []module
	// raises are racer's own versions of the modules that the project has older.
	raises []module
}

// after returns what to require once a build with the least has failed with that output.
func (c choice) after(output string) []module {
	required := slices.Concat(c.least, c.raises)
	if strings.Contains(output, "ambiguous import") && strings.Contains(output, splitGenproto.Path) {
		required = append(required, splitGenproto)
	}
	return required
}

// kubernetesOf returns the project's version of k8s.io, if racer can be linked with it.
func kubernetesOf(project requirements) (string, error) {
	if listed, ok := project[controllerRuntime]; ok && minor(listed) > 0 && minor(listed) < oldestControllerRuntime {
		return "", &UnlinkableError{fmt.Sprintf("it uses controller-runtime %s, and linking needs v0.%d or later", listed, oldestControllerRuntime)}
	}
	if _, ok := project[clientGo]; !ok {
		return "", &UnlinkableError{"it does not use " + clientGo}
	}
	// Some dependencies ask for a client-go from before its versions matched the others', such as v12.0.0.
	for _, path := range []string{clientGo, "k8s.io/api", "k8s.io/apimachinery"} {
		switch listed := project[path]; {
		case minor(listed) >= oldestKubernetes:
			return tagOf(listed), nil
		case minor(listed) > 0:
			return "", &UnlinkableError{fmt.Sprintf("it uses %s %s, and linking needs v0.%d or later", path, listed, oldestKubernetes)}
		}
	}
	return "", &UnlinkableError{fmt.Sprintf("it uses %s %s, and linking needs a release, v0.%d or later", clientGo, project[clientGo], oldestKubernetes)}
}

// chooseVersions takes the modules that racer imports, at racer's own versions, and the releases, oldest first.
func chooseVersions(project requirements, needs []module, releases []release) (choice, error) {
	kubernetes, err := kubernetesOf(project)
	if err != nil {
		return choice{}, err
	}
	// A later patch of one of these would raise the others.
	for _, path := range inStep {
		if listed := project[path]; minor(listed) == minor(kubernetes) && older(listed, kubernetes) {
			kubernetes = tagOf(listed)
		}
	}
	var c choice
	for _, path := range inStep {
		if minor(project[path]) < minor(kubernetes) {
			c.least = append(c.least, module{path, kubernetes})
		}
	}
	for _, need := range needs {
		switch listed, ok := project[need.Path]; {
		case slices.Contains(inStep, need.Path):
		case !ok && need.Path == controllerRuntime:
			c.least = append(c.least, module{need.Path, controllerRuntimeFor(kubernetes, releases)})
		case !ok:
			c.least = append(c.least, need)
		case older(listed, need.Version):
			c.raises = append(c.raises, need)
		}
	}
	return c, nil
}

// controllerRuntimeFor takes that of the first release of the same minor version, or else of the last release.
func controllerRuntimeFor(kubernetes string, releases []release) (found string) {
	for _, r := range releases {
		if found = r.controllerRuntime; minor(r.kubernetes) >= minor(kubernetes) {
			break
		}
	}
	return found
}

// minor returns N for v0.N.x, and otherwise 0.
func minor(v string) uint {
	if parsed, err := version.ParseSemantic(v); err == nil && parsed.Major() == 0 {
		return parsed.Minor()
	}
	return 0
}

func older(a, b string) bool {
	parsed, err := version.ParseSemantic(a)
	if err != nil {
		return false
	}
	order, err := parsed.Compare(b)
	return err == nil && order < 0
}

var pseudoVersion = regexp.MustCompile(`^(.*)([-.])0\.\d{14}-[0-9a-f]{12}$`)

// tagOf returns the tag that a version is, or follows. A commit of one module is not one of its siblings.
func tagOf(v string) string {
	match := pseudoVersion.FindStringSubmatch(v)
	switch {
	case match == nil:
		return v
	case match[2] == ".":
		return match[1]
	}
	return fmt.Sprintf("v0.%d.0", minor(v))
}

func pathsOf(modules []module) (paths []string) {
	for _, m := range modules {
		paths = append(paths, m.Path)
	}
	return paths
}

// provider returns the index of the module that a package belongs to, or -1.
func provider(modules []string, importPath string) int {
	found := -1
	for i, path := range modules {
		if strings.HasPrefix(importPath+"/", path+"/") && (found < 0 || len(path) > len(modules[found])) {
			found = i
		}
	}
	return found
}
