package cli

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

var rewrite = flag.Bool("rewrite", false, "write the page of commands and flags anew")

const referencePage = "../../docs/reference/flags.md"

func TestThePageOfCommandsAndFlagsIsThatOfTheCode(t *testing.T) {
	want := reference()
	if *rewrite {
		if err := os.WriteFile(referencePage, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(referencePage); string(page) != want {
		t.Errorf("%s is out of date (%v); run this test with -rewrite", referencePage, err)
	}
}

// reference has one table for the flags that the same commands take.
func reference() string {
	var (
		page   strings.Builder
		rows   []string
		takers = map[string][]string{}
		cell   = strings.NewReplacer("|", `\|`)
	)
	page.WriteString("# Commands and flags\n\n`go test ./harness/cli -run PageOfCommands -rewrite` makes this page from the code. [The command line](cli.md) has the rest.\n\n| command | what it does |\n| --- | --- |\n")
	for _, command := range (&app{}).rootCommand().Commands() {
		fmt.Fprintf(&page, "| `racer %s` | %s |\n", cell.Replace(command.Use), command.Short)
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Hidden {
				return
			}
			value, usage := pflag.UnquoteUsage(f)
			if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
				usage += " (default " + f.DefValue + ")"
			}
			row := fmt.Sprintf("| `%s` | %s |\n", cell.Replace(strings.TrimSpace("--"+f.Name+" "+value)), cell.Replace(usage))
			if takers[row] == nil {
				rows = append(rows, row)
			}
			takers[row] = append(takers[row], command.Name())
		})
	}
	slices.SortStableFunc(rows, func(a, b string) int {
		if more := len(takers[b]) - len(takers[a]); more != 0 {
			return more
		}
		return slices.Compare(takers[a], takers[b])
	})
	for i, row := range rows {
		if i == 0 || !slices.Equal(takers[row], takers[rows[i-1]]) {
			fmt.Fprintf(&page, "\n## Flags of %s\n\n| flag | meaning |\n| --- | --- |\n", strings.Join(takers[row], ", "))
		}
		page.WriteString(row)
	}
	return page.String()
}
