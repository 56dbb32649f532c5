//go:build unix

package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/reports"
)

func TestTheShellReadsTheReplayCommandAsItsWords(t *testing.T) {
	words := []string{
		"plain", "", "two words", "it's", `"`, `\n`, "$HOME", "$(echo no)", "`echo no`", "a;b", "*", "~", "#", "!!", "{a,b}",
		"^Test$", "A=b c", "A=", "=x", "--out=~/x y", "größe", "tab\there", "'\n\\", "\x1b[2J1", "\u202e", "\xff", "##[x]",
	}
	report, err := reports.Load("../../reports/testdata/v1/widget.trace.json")
	check(t, err)
	result := report.Scenarios[0]
	result.Findings[0].Replay = append([]string{"printf", `%s\0`}, words...)
	_, line, _ := strings.Cut(result.String(), "Replay: ")
	line, _, _ = strings.Cut(line, "\n")
	output, err := exec.Command("bash", "-c", line).Output()
	check(t, err)
	if diff := cmp.Diff(append(words, ""), strings.Split(string(output), "\x00")); diff != "" {
		t.Errorf("%s\n%s", line, diff)
	}
}
