package project

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/install"
)

// candidate is a kustomization, a chart or a folder that may install the operator.
type candidate struct {
	at string
	// paths are what is read of it, in the tree.
	paths []string
	found *install.Install
	err   error
}

func (c *candidate) hasWorkload() bool {
	return c.err == nil && c.found.Operator != nil && c.found.Operator.Name != ""
}
func (c *candidate) hasRules() bool {
	return c.err == nil && c.found.Operator != nil && len(c.found.Operator.Rules) > 0
}
func (c *candidate) hasCRDs() bool { return c.err == nil && len(c.found.CRDs) > 0 }
func (c *candidate) isWhole() bool { return c.hasWorkload() && c.hasRules() && c.hasCRDs() }

func (p *Project) findInstall(t *tree) error {
	if len(p.File.Install) > 0 {
		for i, at := range p.File.Install {
			if _, err := os.Stat(p.path(at)); err != nil {
				return p.File.Errorf(form.Place{"install"}.Index(i), "there is no file or folder %s", p.path(at))
			}
		}
		p.installedBy = p.File.Install
		return p.take(&candidate{paths: p.File.Install})
	}
	var all []*candidate
	groups := p.candidates(t)
	for rank, group := range groups {
		for i, c := range group {
			group[i] = p.candidateAt(c.at, t)
			p.read(group[i])
		}
		all = append(all, group...)
		if whole := filter(group, (*candidate).isWhole); len(whole) > 0 {
			return p.takeOneOf(whole, t)
		}
		// What kubebuilder's projects deploy is the answer, even if it is broken. With no rules
		// it may be a mere base, so it waits until the other kustomizations have been tried.
		if usual := groups[0]; len(usual) == 1 && (usual[0].err != nil || usual[0].hasWorkload() && (usual[0].hasRules() || rank > 0)) {
			return p.takeOneOf(usual, t)
		}
	}
	partial := filter(all, func(c *candidate) bool { return c.hasWorkload() || c.hasRules() || c.hasCRDs() })
	broken := filter(all, func(c *candidate) bool { return c.err != nil })
	switch {
	case len(broken) > 0 && !slices.ContainsFunc(partial, func(c *candidate) bool { return c.hasWorkload() && c.hasRules() }):
		return p.explain(narrow(broken, isUsual)[0].err)
	case len(partial) == 0:
		return p.unsettled(fmt.Sprintf("found no manifests in %s that install an operator: no kustomization, chart or folder such as deploy has a CRD, a role or a Deployment", p.root),
			"install: [path/to/manifests]")
	}
	return p.takeOneOf(narrow(partial, (*candidate).hasRules, (*candidate).hasWorkload, (*candidate).hasCRDs), t)
}

func isUsual(c *candidate) bool {
	return slices.Contains([]string{"default", "install", "installation", "base"}, path.Base(c.at))
}

// takeOneOf adds the CRDs that a project keeps apart.
func (p *Project) takeOneOf(candidates []*candidate, t *tree) error {
	depth := func(c *candidate) int { return strings.Count(c.at, "/") }
	left := narrow(candidates,
		func(c *candidate) bool { return !under(c.at, []string{"overlays"}) },
		isUsual,
		func(c *candidate) bool { return operatorName.MatchString(path.Base(c.at)) },
	)
	least := depth(slices.MinFunc(left, func(a, b *candidate) int { return depth(a) - depth(b) }))
	left = narrow(left, func(c *candidate) bool { return depth(c) == least }, func(c *candidate) bool { return !install.IsChart(p.path(c.at)) })
	if len(left) > 1 {
		var places []string
		for _, c := range left {
			places = append(places, c.at)
		}
		return p.unsettled("cannot tell which manifests install the operator: "+strings.Join(places, ", "), "install: ["+places[0]+"]")
	}
	c := left[0]
	p.installedBy = []string{c.at}
	if c.err == nil && !c.hasCRDs() {
		if crds := p.findCRDs(t); crds != nil {
			p.installedBy, c = append(p.installedBy, crds.at), &candidate{paths: slices.Concat(crds.paths, c.paths)}
		}
	}
	return p.take(c)
}

func (p *Project) findCRDs(t *tree) *candidate {
	for _, at := range t.folders {
		if name := path.Base(at); isAside(at) || !strings.HasSuffix(strings.TrimSuffix(name, "s"), "crd") {
			continue
		}
		c := p.candidateAt(at, t)
		// The name of the operator's Deployment is of no use here.
		if c.err == nil {
			c.found, c.err = install.Read(p.paths(c.paths), install.Options{})
		}
		if c.hasCRDs() || c.err != nil {
			return c
		}
	}
	return nil
}

func (p *Project) read(c *candidate) {
	if f := p.File; c.found == nil && c.err == nil {
		c.found, c.err = install.Read(p.paths(c.paths), install.Options{
			Values: p.paths(f.Helm.Values), Set: f.Helm.Set, Deployment: f.Deployment, Container: f.Container,
		})
	}
}

func (p *Project) take(c *candidate) error {
	p.read(c)
	if c.err != nil {
		return p.explain(c.err)
	}
	isChart := func(at string) bool { return install.IsChart(p.path(at)) || path.Base(at) == "Chart.yaml" }
	if len(p.File.Helm.Values)+len(p.File.Helm.Set) > 0 && !slices.ContainsFunc(c.paths, isChart) {
		return p.File.Errorf(form.Place{"helm"}, `%s is no chart; name the chart under "install"`, strings.Join(p.installedBy, ", "))
	}
	p.Install = c.found
	return nil
}

func (p *Project) explain(err error) error {
	choice, ok := errors.AsType[*install.ChoiceError](err)
	switch {
	case !ok:
		return err
	case choice.Named != "":
		return p.File.Errorf(form.Place{choice.What}, "%w", err)
	}
	return p.unsettled(err.Error(), choice.What+": "+cmp.Or(choice.Choices...))
}
