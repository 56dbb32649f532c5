package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/racer/racer/internal/escape"
	"github.com/racer/racer/internal/input/charset"
)

// maxFileSize bounds every file that this package reads.
const maxFileSize = 256 << 20

// fileKind is one of the stored formats.
type fileKind string

const (
	reportFile   fileKind = "report"
	traceFile    fileKind = "trace"
	baselineFile fileKind = "baseline"
)

// newest is the version in which this release writes a kind of file.
func (k fileKind) newest() int {
	switch k {
	case baselineFile:
		return baselineVersion
	case traceFile:
		return TraceVersion
	}
	return Version
}

// document is a stored file of valid JSON. Its kind is empty if it is not ours.
type document struct {
	kind    fileKind
	version json.RawMessage
	// compact is the JSON without white space, so raw values come back as they were saved.
	compact []byte
}

func readDocument(path string) (*document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, withoutPath(err)
	}
	if info.IsDir() {
		return nil, errors.New("it is a folder, not a file")
	}
	tooLarge := fmt.Errorf("the file is too large: the limit is %d MiB", maxFileSize>>20)
	if info.Size() > maxFileSize {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, withoutPath(err)
	}
	if len(data) > maxFileSize {
		return nil, tooLarge
	}
	return parseDocument(data)
}

// withoutPath drops the path from an error whose caller names it anyway.
func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

func inFile(path string, err error) error { return fmt.Errorf("%s: %w", escape.Line(path), err) }

func parseDocument(data []byte) (*document, error) {
	data, err := charset.Decode(data)
	if err != nil {
		return nil, err
	}
	var value json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(data))
	err = decoder.Decode(&value)
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", line(syntax.Offset), err)
	}
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty")
	}
	if err != nil {
		return nil, errors.New("the file is cut off: its JSON does not end")
	}
	if end := decoder.InputOffset(); len(bytes.TrimSpace(data[end:])) > 0 {
		return nil, fmt.Errorf("there is more text after the JSON ends on line %d", line(end))
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, value); err != nil {
		return nil, err
	}
	doc := &document{compact: compact.Bytes()}
	if doc.compact[0] != '{' {
		return doc, nil
	}
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(doc.compact, &keys); err != nil {
		return nil, err
	}
	doc.version = keys["version"]
	switch {
	case keys["scenarios"] != nil:
		doc.kind = reportFile
	case keys["finding"] != nil:
		doc.kind = traceFile
	case keys["baseline"] != nil:
		doc.kind = baselineFile
	}
	return doc, nil
}

// decode fills value, provided that the document is of the wanted kind and of a known version.
func (d *document) decode(want fileKind, value any) error {
	var version int
	numbered := json.Unmarshal(d.version, &version) == nil && version >= 1
	switch {
	case version > want.newest() && (d.kind == want || d.kind == ""):
		return fmt.Errorf("the file has format version %d, and this racer reads up to version %d: use a newer racer", version, want.newest())
	case d.kind == "":
		return fmt.Errorf("not a racer %s", want)
	case d.kind != want:
		return fmt.Errorf("not a racer %s: it is a %s", want, d.kind)
	case !numbered:
		return fmt.Errorf(`not a racer %s: "version" must be a whole number from 1`, want)
	}
	err := json.Unmarshal(d.compact, value)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the field %s cannot hold a JSON %s", escape.Line(mismatch.Field), shorten(mismatch.Value, 40))
	}
	return err
}

func checkKind(k Kind) error {
	if !k.Valid() {
		return fmt.Errorf("unknown kind of finding %q: it may come from a newer racer", shorten(string(k), 80))
	}
	return nil
}
