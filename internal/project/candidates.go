package project

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/racer/racer/internal/input/install"
	"github.com/racer/racer/internal/input/manifest"
)

// installFolders are the names of folders of plain manifests.
var installFolders = []string{"config", "k8s", "kubernetes", "deploy", "deployment", "deployments", "manifests", "install", "dist", "artifacts"}

// candidates returns, in the order in which they are tried: config/default, the other kustomizations, the charts and the plain folders.
func (p *Project) candidates(t *tree) [][]*candidate {
	var usual, kustomizations, charts, folders []*candidate
	inside := func(outer []*candidate, at string) bool {
		return slices.ContainsFunc(outer, func(c *candidate) bool { return within(c.at, at) })
	}
	for _, at := range t.folders {
		switch kustomized := install.IsKustomization(p.path(at)); {
		case isAside(at) || inside(charts, at):
		case kustomized && strings.HasSuffix("/"+at, "/config/default"):
			usual = append(usual, &candidate{at: at})
		case kustomized:
			kustomizations = append(kustomizations, &candidate{at: at})
		case install.IsChart(p.path(at)):
			charts = append(charts, &candidate{at: at})
		case slices.Contains(installFolders, path.Base(at)) && !inside(folders, at):
			folders = append(folders, &candidate{at: at})
		}
	}
	if len(p.File.Helm.Values)+len(p.File.Helm.Set) > 0 && len(charts) > 0 {
		return [][]*candidate{nil, charts}
	}
	return [][]*candidate{narrow(usual, func(c *candidate) bool { return c.at == "config/default" }), kustomizations, charts, folders, {{at: "."}}}
}

func (p *Project) candidateAt(at string, t *tree) *candidate {
	c := &candidate{at: at}
	if install.IsKustomization(p.path(at)) || install.IsChart(p.path(at)) {
		c.paths = []string{at}
	} else {
		c.paths, c.err = p.plainFiles(at, t)
	}
	return c
}

// parts are the kustomizations that kubebuilder's config/default joins.
var parts = []string{"crd", "rbac", "manager", "webhook"}

// plainFiles returns the manifests in a folder, but for its samples. Of the project's own folder it takes no subfolders.
func (p *Project) plainFiles(folder string, t *tree) (paths []string, err error) {
	rendered := filter(t.folders, func(at string) bool {
		return at != folder && within(folder, at) && (install.IsKustomization(p.path(at)) || install.IsChart(p.path(at)))
	})
	paths = filter(rendered, func(at string) bool {
		return folder != "." && path.Dir(at) == folder && slices.Contains(parts, path.Base(at))
	})
	for _, at := range t.manifests {
		if !within(folder, at) || folder == "." && path.Dir(at) != "." || isAside(at) || slices.ContainsFunc(rendered, func(r string) bool { return within(r, at) }) {
			continue
		}
		objects, err := p.objectsIn(at, "apiVersion")
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(objects, func(o manifest.Placed) bool { return !isCustom(o.GroupVersionKind().Group) }) {
			paths = append(paths, at)
		}
	}
	return paths, nil
}

func isCustom(group string) bool { return !manifest.KindsOf(nil).HasGroup(group) }

var placeholder = regexp.MustCompile(`\{\{|\$\{`)

// objectsIn reads a file if it has one of the words. A template that does not parse has no objects.
func (p *Project) objectsIn(at string, words ...string) ([]manifest.Placed, error) {
	data, err := manifest.ReadFile(p.path(at))
	if err != nil {
		return nil, err
	}
	// Without its zero bytes, the ASCII in UTF-16 can be searched too.
	text := bytes.ReplaceAll(data, []byte{0}, nil)
	if !slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) }) {
		return nil, nil
	}
	objects, err := manifest.ParsePlaced(p.path(at), data)
	if placeholder.Match(text) {
		err = nil
	}
	return objects, err
}
