package manifest

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
)

// Document is one document of a YAML or JSON file.
type Document struct {
	// Value is made of the types of an unstructured object.
	Value any
	Lines *Lines
	place place
}

// Documents returns the documents of YAML or JSON that are not null. It
// refuses syntax errors, duplicate keys, and whatever is past a limit.
func Documents(name string, data []byte) ([]Document, error) {
	var documents []Document
	err := eachDocument(name, data, func(doc Document) error {
		if doc.Value != nil {
			documents = append(documents, doc)
		}
		return nil
	})
	return documents, err
}

// Lines says where a value and its parts begin. The part of a map begins at its key.
type Lines struct {
	Line int
	// parts leaves out those that lie wholly on Line, so that a dense file costs nothing here.
	parts map[step]*Lines
}

// step is a key of a map, or an index of a list.
type step struct {
	key   string
	index int
}

// Key returns the lines of a map's value, or else the map's own line.
func (l *Lines) Key(key string) *Lines { return l.part(step{key: key}) }

// Index returns the lines of a list's item, or else the list's own line.
func (l *Lines) Index(i int) *Lines { return l.part(step{index: i}) }

func (l *Lines) part(s step) *Lines {
	if part := l.parts[s]; part != nil {
		return part
	}
	return &Lines{Line: l.Line}
}

func (l *Lines) add(s step, part Lines) {
	if part.Line == l.Line && part.parts == nil {
		return
	}
	if l.parts == nil {
		l.parts = map[step]*Lines{}
	}
	l.parts[s] = new(part)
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

func eachDocument(name string, data []byte, visit func(Document) error) error {
	text, err := decodeText(name, data)
	if err != nil {
		return err
	}
	if estimateValues(text) > MaxValues {
		return fileError(name, fmt.Errorf("it has more values than the limit of %d", MaxValues))
	}
	// YAML parsers refuse some JSON, such as surrogate pairs and objects in a row.
	start := bytes.TrimSpace(text)
	bracketed := len(start) > 0 && (start[0] == '{' || start[0] == '[')
	if strings.EqualFold(filepath.Ext(name), ".json") || bracketed && isJSONStream(text) {
		return eachJSONDocument(name, text, visit)
	}
	return eachYAMLDocument(name, text, visit)
}

// estimateValues comes before parsing, where a value of two bytes costs YAML's parser 160.
func estimateValues(text []byte) int {
	n := 0
	for _, separator := range []string{"\n", ",", "[", "{", "- ", "? "} {
		n += bytes.Count(text, []byte(separator))
	}
	return n
}

// number makes 2.0 a whole number, as it is once kubectl has sent it.
func number(f float64) any {
	if f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
		return int64(f)
	}
	return f
}
