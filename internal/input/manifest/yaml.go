package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// eachYAMLDocument makes the values from the parser's tree. The parser's own
// decoder follows YAML 1.2, and compares every key of a map with every other.
func eachYAMLDocument(name string, text []byte, visit func(Document) error) error {
	if err := checkDensity(name, text); err != nil {
		return err
	}
	trees, checker := yaml.NewDecoder(bytes.NewReader(text)), newChecker()
	for number := 1; ; number++ {
		here := place{file: name, document: number}
		var tree yaml.Node
		if err := trees.Decode(&tree); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return syntaxError(here, text, err)
		}
		root := tree.Content[0]
		if _, err := checker.check(here, root, 0); err != nil {
			return err
		}
		value, lines, err := yamlValue(here, root, root.Line)
		if err != nil {
			return err
		}
		if err := visit(Document{value, &lines, here.at(root.Line)}); err != nil {
			return err
		}
	}
}

// checkDensity comes before parsing, since the parser holds the tree of a whole document.
func checkDensity(name string, text []byte) error {
	line := 1
	for document := range bytes.SplitSeq(text, []byte("\n---")) {
		if estimateValues(document) > max(MaxDenseValues, len(document)/minValueSize) {
			return fmt.Errorf("%s:%d: this document has more short values than the limit of %d; split it, or give it as JSON",
				printable(name), line, MaxDenseValues)
		}
		line += 1 + bytes.Count(document, []byte("\n"))
	}
	return nil
}

// yamlValue takes a node that the checker has passed, and the line on which it counts as beginning.
func yamlValue(here place, node *yaml.Node, line int) (value any, lines Lines, err error) {
	lines.Line = line
	switch node.Kind {
	case yaml.AliasNode:
		value, _, err = yamlValue(here, node.Alias, line)
	case yaml.SequenceNode:
		value, err = yamlList(here, node, &lines)
	case yaml.MappingNode:
		value, err = yamlMap(here, node, &lines)
	default:
		value, err = yamlScalar(here.at(node.Line), node)
	}
	return value, lines, err
}

func yamlList(here place, node *yaml.Node, lines *Lines) ([]any, error) {
	items := make([]any, len(node.Content))
	for i, child := range node.Content {
		item, part, err := yamlValue(here, child, child.Line)
		if err != nil {
			return nil, err
		}
		items[i] = item
		lines.add(step{index: i}, part)
	}
	return items, nil
}

func yamlMap(here place, node *yaml.Node, lines *Lines) (map[string]any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	for pair := range slices.Chunk(node.Content, 2) {
		keyNode, line := resolved(pair[0]), pair[0].Line
		value, part, err := yamlValue(here, pair[1], line)
		if err != nil {
			return nil, err
		}
		if keyNode.Tag == "!!merge" {
			if err := merge(fields, value); err != nil {
				return nil, here.at(line).errorf("%w", err)
			}
			continue
		}
		key, err := yamlScalar(here.at(line), keyNode)
		if err != nil {
			return nil, err
		}
		name := fmt.Sprint(key)
		fields[name] = value
		lines.add(step{key: name}, part)
	}
	return fields, nil
}

// merge does as kubectl does with "<<": it replaces the keys above it, and of several maps the first wins.
func merge(fields map[string]any, value any) error {
	sources, several := value.([]any)
	if !several {
		sources = []any{value}
	}
	for _, source := range slices.Backward(sources) {
		more, ok := source.(map[string]any)
		if !ok {
			return errors.New(`not valid YAML: "<<" takes a map, or a list of maps`)
		}
		maps.Copy(fields, more)
	}
	return nil
}

// oldBooleans are booleans in YAML 1.1, which kubectl reads, and text to this parser.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func yamlScalar(here place, node *yaml.Node) (any, error) {
	if truth, ok := oldBooleans[node.Value]; ok && (node.Style == 0 || node.Tag == "!!bool") {
		return truth, nil
	}
	switch node.Tag {
	case "!!str", "!!timestamp", "!!merge":
		return node.Value, nil
	case "!!int":
		if whole, err := strconv.ParseInt(node.Value, 0, 64); err == nil {
			return whole, nil
		}
	}
	var value any
	if node.Decode(&value) != nil {
		// The decoder's message would show the value, which may be a secret.
		return nil, here.errorf("not valid YAML: a value does not fit its tag %s", printable(node.Tag))
	}
	switch value := value.(type) {
	case int:
		return int64(value), nil
	case uint64:
		return float64(value), nil
	case float64:
		if math.IsInf(value, 0) || math.IsNaN(value) {
			return nil, here.errorf("%s has no form in JSON; put it in quotes", node.Value)
		}
		return number(value), nil
	case string:
		// As in JSON, each byte of !!binary that is not UTF-8 becomes a replacement character.
		return string([]rune(value)), nil
	}
	return value, nil
}
