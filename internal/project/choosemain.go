package project

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	operatorName = regexp.MustCompile(`operator|controller|manager`)
	buildLine    = regexp.MustCompile(`(?m)^[^#\n]*\b(build|run|install)\b.*`)
)

// chooseMain asks the manifests, and then the files that build the project, which of the programs is the operator.
func (p *Project) chooseMain(mains []*goFolder) error {
	if len(mains) == 0 {
		return nil
	}
	o := p.operator()
	image, _, _ := strings.Cut(path.Base(o.Image), ":")
	program := ""
	if words := commandOf(o); len(o.Command) > 0 && len(words) > 0 {
		program = path.Base(words[0])
	}
	left := narrow(mains,
		func(f *goFolder) bool { return o.Image == "ko://"+f.importPath },
		func(f *goFolder) bool { return path.Base(f.at) == program },
		func(f *goFolder) bool { return p.builds(f, "Dockerfile", "") },
		func(f *goFolder) bool { return program != "" && p.builds(f, "Makefile", program) },
		func(f *goFolder) bool { return path.Base(f.at) == image },
		func(f *goFolder) bool {
			_, err := os.Stat(filepath.Join(f.moduleDir, "PROJECT"))
			return err == nil && slices.Contains([]string{".", "./cmd"}, p.packageOf(f))
		},
		func(f *goFolder) bool { return p.builds(f, "Makefile", "") },
		func(f *goFolder) bool { return operatorName.MatchString(path.Base(f.at)) },
	)
	if len(left) > 1 {
		return p.unsettled("cannot tell which main package is the operator: "+strings.Join(placesOf(left), ", "), "main: "+left[0].at)
	}
	p.ModuleDir, p.Main = left[0].moduleDir, p.packageOf(left[0])
	return nil
}

// packageOf returns the package as the go command takes it in the folder of its module.
func (p *Project) packageOf(f *goFolder) string {
	relative, err := filepath.Rel(f.moduleDir, filepath.Join(p.Dir, f.at))
	if err != nil || relative == "." {
		return "."
	}
	return "./" + filepath.ToSlash(relative)
}

// builds reports whether a file beside go.mod has a line that builds the package, and that names the output.
func (p *Project) builds(f *goFolder, file, output string) bool {
	data, _ := os.ReadFile(filepath.Join(f.moduleDir, file))
	text := strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(string(data))
	for _, line := range buildLine.FindAllString(text, -1) {
		words := strings.Fields(strings.ReplaceAll(line, `"`, " "))
		isGo := slices.ContainsFunc(words, func(word string) bool {
			return strings.TrimPrefix(word, "@") == "go" || strings.HasPrefix(word, "$(GO")
		})
		names := slices.ContainsFunc(words, func(word string) bool {
			if path.Ext(word) == ".go" {
				word = path.Dir(word)
			}
			return word == f.importPath || path.Clean(word) == path.Clean(p.packageOf(f))
		})
		if isGo && names && (output == "" || slices.ContainsFunc(words, func(word string) bool { return path.Base(word) == output })) {
			return true
		}
	}
	return false
}
