package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

func isJSONStream(text []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

func eachJSONDocument(name string, text []byte, visit func(Document) error) error {
	text = bytes.TrimRight(text, " \t\n")
	j := jsonReader{text: text, tokens: json.NewDecoder(bytes.NewReader(text)), here: place{file: name, line: 1}}
	j.tokens.UseNumber()
	for j.tokens.InputOffset() < int64(len(text)) {
		j.here.document++
		value, lines, err := j.value(0, 0)
		if err != nil {
			return err
		}
		if err := visit(Document{value, &lines, j.here.at(lines.Line)}); err != nil {
			return err
		}
	}
	return nil
}

// jsonReader reads token by token, since a decoder tells of no lines and no duplicate keys.
type jsonReader struct {
	text   []byte
	tokens *json.Decoder
	// here is the place of the last token, which ended at offset.
	here   place
	offset int64
}

func (j *jsonReader) token() (json.Token, error) {
	token, err := j.tokens.Token()
	if end := j.tokens.InputOffset(); end > j.offset {
		j.here.line += bytes.Count(j.text[j.offset:end], []byte("\n"))
		j.offset = end
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, j.here.errorf("the JSON is cut off")
	case err != nil:
		return nil, j.here.errorf("not valid JSON: %w", err)
	}
	return token, nil
}

// value reads the next value. It counts as beginning on the line of its key, if it has one.
func (j *jsonReader) value(depth, keyLine int) (value any, lines Lines, err error) {
	if value, err = j.token(); err != nil {
		return nil, lines, err
	}
	lines.Line = keyLine
	if keyLine == 0 {
		lines.Line = j.here.line
	}
	switch token := value.(type) {
	case json.Number:
		value, err = j.number(token)
	case json.Delim:
		if depth >= MaxDepth {
			return nil, lines, j.here.errorf("%w", errTooDeep)
		}
		if token == '[' {
			value, err = j.items(depth, &lines)
		} else {
			value, err = j.fields(depth, &lines)
		}
		if err == nil {
			_, err = j.token()
		}
	}
	return value, lines, err
}

func (j *jsonReader) number(text json.Number) (any, error) {
	if whole, err := text.Int64(); err == nil {
		return whole, nil
	}
	f, err := text.Float64()
	if err != nil {
		return nil, j.here.errorf("a number is too large")
	}
	return number(f), nil
}

func (j *jsonReader) items(depth int, lines *Lines) ([]any, error) {
	items := []any{}
	for j.tokens.More() {
		item, part, err := j.value(depth+1, 0)
		if err != nil {
			return nil, err
		}
		lines.add(step{index: len(items)}, part)
		items = append(items, item)
	}
	return items, nil
}

func (j *jsonReader) fields(depth int, lines *Lines) (map[string]any, error) {
	fields := map[string]any{}
	for j.tokens.More() {
		token, err := j.token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if _, repeated := fields[key]; repeated {
			return nil, duplicateKey(j.here, key, lines.Key(key).Line, false)
		}
		value, part, err := j.value(depth+1, j.here.line)
		if err != nil {
			return nil, err
		}
		fields[key] = value
		lines.add(step{key: key}, part)
	}
	return fields, nil
}
