package process

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

const (
	// MaxOutput is how many bytes one attempt may print before it is ended.
	MaxOutput = 64 << 20
	// KeptOutput is how many bytes of an attempt's output, from its end, a trace keeps.
	KeptOutput = 64 << 10
)

var errTooMuchOutput = fmt.Errorf("it printed more than the limit of %d MiB", MaxOutput>>20)

// capture keeps the end of what is written to it.
type capture struct {
	tail  []byte
	total int
}

func (c *capture) Write(data []byte) (int, error) {
	if c.total += len(data); c.total > MaxOutput {
		return 0, errTooMuchOutput
	}
	if c.tail = append(c.tail, data...); len(c.tail) > 4*KeptOutput {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-KeptOutput:])]
	}
	return len(data), nil
}

// varying is what differs between two runs of the same schedule.
var varying = []struct {
	pattern *regexp.Regexp
	standIn string
}{
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "127.0.0.1:<port>"},
	// The seconds that zap logs.
	{regexp.MustCompile(`"ts":\d+\.\d+`), `"ts":<time>`},
	// The header of a klog line: date, time and process.
	{regexp.MustCompile(`(?m)^([IWEF])\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ `), "$1 "},
	{regexp.MustCompile(`\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?`), "<time>"},
	{regexp.MustCompile(`\b[A-Z][a-z]{2} [A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d( [A-Z]+)? \d{4}\b`), "<time>"},
}

// lines returns the output in a form that is the same in every run.
func (c *capture) lines(private *strings.Replacer) []string {
	var lines []string
	kept := c.tail
	if c.total > KeptOutput {
		// A line that is cut could show part of a secret, which would then not be masked.
		_, kept, _ = bytes.Cut(kept[max(0, len(kept)-KeptOutput):], []byte("\n"))
		lines = append(lines, "[earlier output left out]")
	}
	text := strings.ToValidUTF8(private.Replace(string(kept)), "\ufffd")
	for _, v := range varying {
		text = v.pattern.ReplaceAllString(text, v.standIn)
	}
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}
