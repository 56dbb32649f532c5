package manifest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ReadText returns a file of up to MaxFileSize as UTF-8, with no byte-order
// mark and with lines that end in a line feed.
func ReadText(path string) ([]byte, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return decodeText(path, data)
}

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", MaxFileSize>>20)

func readFile(path string) ([]byte, error) {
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

func decodeText(name string, data []byte) ([]byte, error) {
	if len(data) > MaxFileSize {
		return nil, fileError(name, errTooLarge)
	}
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return nil, fileError(name, errors.New("its UTF-16 is cut off, or mixed with another encoding"))
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	// Files that were joined keep their marks, at the start of a line.
	data = bytes.ReplaceAll(data, []byte("\n"+byteOrderMark), []byte("\n"))
	data = bytes.TrimLeft(data, byteOrderMark)

	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: this is neither UTF-8 nor UTF-16 text; save the file as UTF-8", printable(name), number)
		}
		if i := bytes.IndexFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }); i >= 0 {
			return nil, fmt.Errorf("%s:%d: the control character %q is not allowed", printable(name), number, line[i])
		}
	}
	return data, nil
}

// utf16Order tells UTF-16 by its mark, or by the zero in an ASCII first character.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

const maxQuoted = 400

// printable makes text from the input fit for an error message.
func printable(text string) string {
	if len(text) > maxQuoted {
		text = strings.ToValidUTF8(text[:maxQuoted/2]+"..."+text[len(text)-maxQuoted/2:], "")
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
