package cli

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/racer/racer/internal/escape"
)

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func wantsColor(file *os.File) bool { return isTerminal(file) && os.Getenv("NO_COLOR") == "" }

// say writes a message to stderr, where a failure has nowhere to be reported.
func (a *app) say(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, inert(fmt.Sprintf(format, args...)))
}

func (a *app) complain(err error) { a.say("%s: %v", programName(), err) }

// inert spells out what would steer a terminal or a CI runner. It keeps line breaks.
func inert(text string) string {
	lines := escape.Lines(text)
	for i := range lines {
		lines[i] = escape.InLogs(lines[i])
	}
	return strings.Join(lines, "\n")
}

func oneLine(text string) string { return inert(strings.Join(strings.Fields(text), " ")) }

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
