package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// The parser counts from 0 in its grammar errors, and from 1 in the rest.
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
