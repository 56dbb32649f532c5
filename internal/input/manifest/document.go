package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	kubectlyaml "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

// CheckYAML reports syntax errors, duplicate keys, and nesting or aliases past
// their limits, in YAML or JSON of any number of documents.
func CheckYAML(name string, data []byte) error {
	return eachDocument(name, data, func(document) error { return nil })
}

// document is one checked document, both as a tree that knows its lines and as JSON.
type document struct {
	place
	root *yaml.Node
	json []byte
}

// place is a position in the input. Its line is 0 where that is not known.
type place struct {
	file           string
	line, document int
	item           int
}

func (p place) at(line int) place {
	p.line = line
	return p
}

func (p place) String() string {
	text := printable(p.file)
	if p.line > 0 {
		text += ":" + strconv.Itoa(p.line)
	}
	if p.item > 0 {
		return fmt.Sprintf("%s (document %d, item %d)", text, p.document, p.item)
	}
	return fmt.Sprintf("%s (document %d)", text, p.document)
}

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

func eachDocument(name string, data []byte, visit func(document) error) error {
	text, err := decodeText(name, data)
	if err != nil {
		return err
	}
	// YAML parsers refuse some JSON, such as surrogate pairs and objects in a row.
	if estimateValues(text) > MaxValues {
		return fileError(name, fmt.Errorf("it has more values than the limit of %d", MaxValues))
	}
	start := bytes.TrimSpace(text)
	bracketed := len(start) > 0 && (start[0] == '{' || start[0] == '[')
	if strings.EqualFold(filepath.Ext(name), ".json") || bracketed && isJSONStream(text) {
		return eachJSONDocument(name, text, visit)
	}
	return eachYAMLDocument(name, text, visit)
}

// estimateValues comes before parsing, where a value of two bytes costs hundreds.
func estimateValues(text []byte) int {
	n := 0
	for _, separator := range []string{"\n", ",", "[", "{", "- ", "? "} {
		n += bytes.Count(text, []byte(separator))
	}
	return n
}

// eachYAMLDocument reads the text twice in step: with a parser that gives
// lines, and then with kubectl's, so that "yes" or 0644 mean the same here.
func eachYAMLDocument(name string, text []byte, visit func(document) error) error {
	trees, values := yaml.NewDecoder(bytes.NewReader(text)), kubectlyaml.NewDecoder(bytes.NewReader(text))
	checker := newChecker()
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
		var value any
		if err := values.Decode(&value); err != nil {
			return syntaxError(here, text, err)
		}
		encoded, err := json.Marshal(withTextKeys(value))
		if err != nil {
			return here.at(root.Line).errorf("a value has no form in JSON (%w); put it in quotes", err)
		}
		if err := visit(document{here.at(root.Line), root, encoded}); err != nil {
			return err
		}
	}
}

func withTextKeys(value any) any {
	switch value := value.(type) {
	case map[any]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[fmt.Sprint(key)] = withTextKeys(field)
		}
		return fields
	case []any:
		for i := range value {
			value[i] = withTextKeys(value[i])
		}
	}
	return value
}

var (
	parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// The parsers count from 0 in their grammar errors, and from 1 in the rest.
	grammarError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	indentedTab  = regexp.MustCompile(`(?m)^ *\t`)
	templateLine = regexp.MustCompile(`(?m)^\s*\{\{`)
	fenceLine    = regexp.MustCompile("(?m)^```")
	// noBreakSpace matches where text from a web page has one in place of YAML's own spaces.
	noBreakSpace = regexp.MustCompile(`(?m)(^[ -]*|:)\x{a0}`)
)

func firstLine(pattern *regexp.Regexp, text []byte) int {
	return 1 + bytes.Count(text[:pattern.FindIndex(text)[0]], []byte("\n"))
}

const templateHint = "if this is a template, render it first"

func syntaxError(here place, text []byte, err error) error {
	parts := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause, hint := parts[2], ""
	if grammarError.MatchString(cause) {
		line++
		hint = "; the mistake is here or further down in this block"
	}
	switch {
	case strings.Contains(cause, "exceeded max depth"):
		return here.at(line).errorf("%w", errTooDeep)
	case strings.Contains(cause, "tab character"), strings.Contains(cause, "cannot start any token") && indentedTab.Match(text):
		hint = "; indent with spaces, not tabs"
	case strings.Contains(cause, "incompatible YAML document"):
		hint = "; Kubernetes reads YAML 1.1, so remove the %YAML line"
	case fenceLine.Match(text):
		hint = fmt.Sprintf("; remove the Markdown fence on line %d", firstLine(fenceLine, text))
	case noBreakSpace.Match(text):
		hint = fmt.Sprintf("; line %d has a no-break space where a plain one belongs", firstLine(noBreakSpace, text))
	case templateLine.Match(text):
		hint = "; " + templateHint
	}
	return here.at(line).errorf("not valid YAML: %s%s", printable(cause), hint)
}
