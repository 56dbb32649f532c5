package explain

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"io"
	"regexp"
	"strings"
)

// encodings are looked through rather than searched for, since a value that is encoded with other text has no one form.
var encodings = []struct {
	pattern *regexp.Regexp
	// decode returns each way to read a match.
	decode func(string) []string
	// readable is set if what was decoded can be shown in place of the match.
	readable bool
}{
	// Tools wrap base64 and hex at 60 columns or more.
	{regexp.MustCompile(`(?:[\w+/-]{60,}(?:\r?\n *|\\n))+[\w+/-]*=*|[\w+/-]{6,}=*`), decodeBase64, false},
	{regexp.MustCompile(`(?i)(?:(?:0x|\\+x)?[0-9a-f]{2}[\s,:]*){3,}(?:0x|\\+x)?[0-9a-f]{2,3}`), decodeHex, false},
	{regexp.MustCompile(`.*[%\\].*`), unescape, true},
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "", `\n`, "", "\n", "", "\r", "", " ", "")

// largestUnpacked bounds what is read of compressed data.
const largestUnpacked = 4 << 20

// decodeBase64 reads from each of four offsets, since other letters may come before.
func decodeBase64(text string) (readings []string) {
	text = toStandardBase64.Replace(text)
	for offset := range 4 {
		// A last letter may be left over.
		data, _ := base64.RawStdEncoding.DecodeString(text[offset:])
		readings = append(readings, string(data))
		if !strings.HasPrefix(string(data), "\x1f\x8b") {
			continue
		}
		if packed, err := gzip.NewReader(strings.NewReader(string(data))); err == nil {
			data, _ = io.ReadAll(io.LimitReader(packed, largestUnpacked))
			readings = append(readings, string(data))
		}
	}
	return readings
}

var notHex = regexp.MustCompile(`(?i)0x|[^0-9a-f]`)

func decodeHex(text string) (readings []string) {
	text = notHex.ReplaceAllString(text, "")
	for offset := range 2 {
		// A last digit may be left over.
		data, _ := hex.DecodeString(text[offset:])
		readings = append(readings, string(data))
	}
	return readings
}

var (
	backslashed = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\.`)
	percented   = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
)

// unescape takes off one layer of the escapes of JSON, a shell or a URL. Unlike a parser, it passes over what is no escape.
func unescape(line string) []string {
	fromHex := func(escape string) string {
		data, _ := hex.DecodeString(escape[len(escape)-2:])
		return string(data)
	}
	unquoted := backslashed.ReplaceAllStringFunc(line, func(escape string) (text string) {
		switch {
		case json.Unmarshal([]byte(`"`+escape+`"`), &text) == nil:
			return text
		case len(escape) == len(`\x00`) && escape[1] == 'x':
			return fromHex(escape)
		}
		return escape[1:]
	})
	return []string{unquoted, percented.ReplaceAllStringFunc(line, fromHex), percented.ReplaceAllStringFunc(strings.ReplaceAll(line, "+", " "), fromHex)}
}
