package deletion

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// String returns a row for each user and a column for each path, with a key below.
func (t *Table) String() string {
	var (
		users []string
		paths []Path
		hangs bool
	)
	for _, cell := range t.Cells {
		if !slices.Contains(users, cell.User) {
			users = append(users, cell.User)
		}
		if !slices.Contains(paths, cell.Path) {
			paths = append(paths, cell.Path)
		}
		hangs = hangs || cell.Outcome == Hangs
	}
	var text strings.Builder
	fmt.Fprintf(&text, "who can delete %s, by which path\n", t.Object)
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, "user")
	for _, path := range paths {
		fmt.Fprintf(columns, "\t%s", path)
	}
	for _, user := range users {
		fmt.Fprintf(columns, "\n%s", user)
		for _, path := range paths {
			outcome := Outcome("-")
			if i := slices.IndexFunc(t.Cells, func(c Cell) bool { return c.User == user && c.Path == path }); i >= 0 {
				outcome = t.Cells[i].Outcome
			}
			fmt.Fprintf(columns, "\t%s", outcome)
		}
	}
	_ = columns.Flush() // A Builder takes every write.
	if slices.ContainsFunc(paths, Path.withoutServiceAccounts) {
		text.WriteString("\nno-sa: kube-controller-manager runs without --use-service-account-credentials")
	}
	if hangs {
		text.WriteString("\nhangs: the user's delete is accepted, and the controller that must finish it is denied")
	}
	return text.String()
}
