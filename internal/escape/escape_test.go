package escape_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/racer/racer/internal/escape"
)

func TestLineSpellsOutOnlyWhatIsHidden(t *testing.T) {
	for text, want := range map[string]string{
		"plain, and café 日本": "plain, and café 日本",
		"a\nb":               `a\nb`,
		"\x1b[31mred":        `\x1b[31mred`,
		"\u202eright":        `\u202eright`,
		"broken \xff":        `broken \xff`,
	} {
		if got := escape.Line(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestLinesKeepsBreaksAndTabs(t *testing.T) {
	if got, want := escape.Lines("a\r\n\tb\rc\n"), []string{"a", `    b\rc`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInLogsBreaksUpOnlyCommands(t *testing.T) {
	for text, want := range map[string]string{
		"  ::error::x": `  \x3a:error::x`,
		"a ##[group]":  `a ##\x5bgroup]`,
		"std::vector":  "std::vector",
	} {
		if got := escape.InLogs(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAShellSplitsALineIntoTheSameWords(t *testing.T) {
	words := []string{"bare", "", "two words", "it's", `"$HOME"`, "*", "a=b c", "~", "`id`", "#"}
	output, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+escape.ShellLine(words)).Output()
	if want := strings.Join(words, "\n") + "\n"; err != nil || string(output) != want {
		t.Errorf("got %q, %v; want %q", output, err, want)
	}
}
