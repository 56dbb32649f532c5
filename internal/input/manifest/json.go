package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

func isJSONStream(text []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

func eachJSONDocument(name string, text []byte, visit func(document) error) error {
	values := json.NewDecoder(bytes.NewReader(text))
	trees := jsonTrees{text: text, tokens: json.NewDecoder(bytes.NewReader(text)), line: 1}
	trees.tokens.UseNumber()
	for number := 1; ; number++ {
		here := place{file: name, document: number}
		var value json.RawMessage
		err := values.Decode(&value)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return here.at(trees.lineAt(syntax.Offset-1)).errorf("not valid JSON: %w", err)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return here.at(trees.lineAt(int64(len(text) - 1))).errorf("the JSON is cut off")
		}
		root, err := trees.next()
		if err != nil {
			return here.errorf("not valid JSON: %w", err)
		}
		if _, err := newChecker().check(here, root, 0); err != nil {
			return err
		}
		if err := visit(document{here.at(root.Line), root, value}); err != nil {
			return err
		}
	}
}

// jsonTrees gives valid JSON the shape of parsed YAML, so that one set of checks serves both.
type jsonTrees struct {
	text   []byte
	tokens *json.Decoder
	// line is the line at offset.
	line   int
	offset int64
}

// lineAt only counts forwards.
func (j *jsonTrees) lineAt(offset int64) int {
	if offset > j.offset && offset <= int64(len(j.text)) {
		j.line += bytes.Count(j.text[j.offset:offset], []byte("\n"))
		j.offset = offset
	}
	return j.line
}

func (j *jsonTrees) next() (*yaml.Node, error) {
	token, err := j.tokens.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: j.lineAt(j.tokens.InputOffset())}
	switch token {
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
	default:
		node.Value, _ = token.(string)
		return node, nil
	}
	for j.tokens.More() {
		child, err := j.next()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = j.tokens.Token()
	return node, err
}
