package project

import (
	"path"
	"slices"
	"strings"

	"github.com/racer/racer/internal/input/install"
)

func (p *Project) addArgsAndEnv() error {
	own, err := p.File.Scenario().Environment()
	if err != nil {
		return err
	}
	o := p.operator()
	p.Env = append(filter(o.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		_, replaced := p.File.Env[name]
		return !replaced
	}), own...)
	if words := commandOf(o); len(p.Command) == 0 && len(words) > 0 {
		p.Args = words[1:]
	}
	p.Args = append(p.Args, p.File.Args...)
	return nil
}

// commandOf returns the container's program, which is empty if it is the image's, and then its arguments.
func commandOf(o *install.Operator) []string {
	words := slices.Concat(o.Command, o.Args)
	switch {
	case len(words) > 2 && strings.HasSuffix(path.Base(words[0]), "sh") && strings.HasPrefix(words[1], "-") && strings.HasSuffix(words[1], "c"):
		// A script ends with the operator.
		script := strings.TrimSpace(strings.NewReplacer("\\\n", " ", "&&", "\n", ";", "\n", `"`, "", "'", "").Replace(words[2]))
		last := strings.TrimSpace(script[strings.LastIndex(script, "\n")+1:])
		return strings.Fields(strings.TrimPrefix(last, "exec "))
	case len(o.Command) == 0 && (len(words) == 0 || !path.IsAbs(words[0])):
		return append([]string{""}, words...)
	}
	return words
}

func (p *Project) getenv(name string) string {
	for _, variable := range p.Env {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
