package manifest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/racer/racer/internal/escape"
	"github.com/racer/racer/internal/input/charset"
)

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", MaxFileSize>>20)

// ReadFile returns the bytes of a file, for [Documents] or [Parse], which refuse it if it is too large.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	defer file.Close()
	return readLimited(path, file)
}

// readLimited reads one byte past the limit, for decodeText to refuse.
func readLimited(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if err != nil {
		return nil, fileError(name, err)
	}
	return data, nil
}

const byteOrderMark = "\ufeff"

// decodeText returns UTF-8 whose lines end in a line feed.
func decodeText(name string, data []byte) ([]byte, error) {
	if len(data) > MaxFileSize {
		return nil, fileError(name, errTooLarge)
	}
	data, err := charset.Decode(data)
	if err != nil {
		return nil, fileError(name, err)
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	// Files that were joined keep their marks, at the start of a line.
	data = bytes.ReplaceAll(data, []byte("\n"+byteOrderMark), []byte("\n"))
	data = bytes.TrimLeft(data, byteOrderMark)

	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) {
			return nil, fmt.Errorf("%s:%d: this is neither UTF-8 nor UTF-16 text; save the file as UTF-8", printable(name), number)
		}
		if i := bytes.IndexFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }); i >= 0 {
			return nil, fmt.Errorf("%s:%d: the control character %q is not allowed", printable(name), number, line[i])
		}
	}
	return data, nil
}

const maxQuoted = 400

// printable makes text from the input fit for an error message.
func printable(text string) string {
	if len(text) > maxQuoted {
		text = strings.ToValidUTF8(text[:maxQuoted/2]+"..."+text[len(text)-maxQuoted/2:], "")
	}
	return escape.Line(text)
}
