package manifest

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

var errTooDeep = fmt.Errorf("it nests deeper than the limit of %d levels", MaxDepth)

// nodeSize is what a value counts for besides its text.
const nodeSize = 8

// extent is a node's size and height with its aliases expanded.
type extent struct{ size, height int }

// checker measures a tree without expanding it, so a bomb costs no more than its text.
type checker struct {
	anchors  map[*yaml.Node]extent
	expanded int
}

func newChecker() *checker { return &checker{anchors: map[*yaml.Node]extent{}} }

func (c *checker) check(here place, node *yaml.Node, depth int) (extent, error) {
	here = here.at(node.Line)
	if node.Kind == yaml.AliasNode {
		return c.checkAlias(here, node, depth)
	}
	e := extent{size: nodeSize + len(node.Value)}
	if node.Kind != yaml.ScalarNode {
		if e.height = 1; depth >= MaxDepth {
			return e, here.errorf("%w", errTooDeep)
		}
	}
	if node.Kind == yaml.MappingNode {
		if err := checkKeys(here, node, depth == 0); err != nil {
			return e, err
		}
	}
	for _, child := range node.Content {
		inner, err := c.check(here, child, depth+1)
		if err != nil {
			return e, err
		}
		e = extent{e.size + inner.size, max(e.height, inner.height+1)}
	}
	if node.Anchor != "" {
		c.anchors[node] = e
	}
	return e, nil
}

func (c *checker) checkAlias(here place, alias *yaml.Node, depth int) (extent, error) {
	e, complete := c.anchors[alias.Alias]
	c.expanded += e.size
	switch {
	case !complete:
		return e, here.errorf("the alias *%s is inside its own anchor", printable(alias.Value))
	case c.expanded > MaxAliasSize:
		return e, here.errorf("its aliases expand to more than the limit of %d MiB", MaxAliasSize>>20)
	case depth+e.height > MaxDepth:
		return e, here.errorf("%w", errTooDeep)
	}
	return e, nil
}

func checkKeys(here place, mapping *yaml.Node, top bool) error {
	lines := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		line, key := mapping.Content[i].Line, resolved(mapping.Content[i])
		switch {
		case key.Kind != yaml.ScalarNode:
			return here.at(line).errorf("a key is a map or a list; %s", templateHint)
		case key.Tag == "!!null":
			return here.at(line).errorf("a key is null; put it in quotes")
		case key.Tag == "!!merge":
			continue
		case lines[key.Value] > 0:
			return duplicateKey(here.at(line), key.Value, lines[key.Value], top)
		}
		lines[key.Value] = line
	}
	return nil
}

func duplicateKey(here place, key string, firstLine int, top bool) error {
	hint := ""
	if top && (key == "apiVersion" || key == "kind") {
		hint = `; is a "---" missing between two objects?`
	}
	return here.errorf("duplicate key %q, first on line %d%s", printable(key), firstLine, hint)
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
