// Package charset turns the bytes of a user's file into UTF-8.
package charset

import (
	"bytes"
	"errors"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode takes UTF-8, or UTF-16 that starts with a byte-order mark, and drops the mark.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	switch {
	case err != nil:
		return nil, err
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("it has zero bytes, so it is binary, or UTF-16 without a byte-order mark; save the file as UTF-8")
	case len(data)%2 == 1 && data[0] >= 0xfe:
		// The decoder would put a replacement character in place of the odd byte.
		return nil, errors.New("its UTF-16 is cut off, or mixed with another encoding")
	}
	return text, nil
}
