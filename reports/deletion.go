package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/racer/racer/internal/escape"
)

// DeletionTable says who can delete an object by which path.
type DeletionTable struct {
	Object    Ref        `json:"object"`
	Deletions []Deletion `json:"deletions"`
}

// Deletion is one user's try at one path.
type Deletion struct {
	User string `json:"user"`
	// Path is a way to be rid of the object, such as "delete" or "namespace".
	Path string `json:"path"`
	// Outcome is "deleted", "denied" or "hangs".
	Outcome string `json:"outcome"`
	// Reason is the server's message, if it refused someone.
	Reason string `json:"reason,omitempty"`
}

// deletionGrid is a table with a row for each user and a column for each path.
type deletionGrid struct {
	Caption string
	Paths   []string
	Rows    []deletionRow
	// Key explains the words that need it.
	Key []string
	// Refusals are the server's distinct messages.
	Refusals []string
}

type deletionRow struct {
	User  string
	Cells []Deletion
}

func (t *DeletionTable) grid() *deletionGrid {
	g := &deletionGrid{Caption: fmt.Sprintf("who can delete %s, by which path", t.Object)}
	var users []string
	cells := map[[2]string]Deletion{}
	for _, d := range t.Deletions {
		users, g.Paths = union(users, []string{d.User}), union(g.Paths, []string{d.Path})
		cells[[2]string{d.User, d.Path}] = d
		if d.Reason != "" {
			g.Refusals = union(g.Refusals, []string{d.Reason})
		}
	}
	for _, user := range users {
		row := deletionRow{User: user}
		for _, path := range g.Paths {
			cell := cells[[2]string{user, path}]
			cell.Outcome = cmp.Or(cell.Outcome, "-")
			row.Cells = append(row.Cells, cell)
		}
		g.Rows = append(g.Rows, row)
	}
	g.Key = t.key()
	return g
}

func (t *DeletionTable) key() []string {
	var withoutAccounts, hangs, byNamespace bool
	for _, d := range t.Deletions {
		withoutAccounts = withoutAccounts || strings.HasSuffix(d.Path, "-no-sa")
		byNamespace = byNamespace || strings.HasPrefix(d.Path, "namespace")
		hangs = hangs || d.Outcome == "hangs"
	}
	var key []string
	if withoutAccounts {
		key = append(key, "no-sa: kube-controller-manager runs without --use-service-account-credentials")
	}
	if hangs {
		key = append(key, "hangs: the user's delete is accepted, and the controller that must finish it is denied")
	}
	if byNamespace && slices.Contains([]string{"default", "kube-system", "kube-public"}, t.Object.Namespace) {
		key = append(key, fmt.Sprintf("namespace: nobody can delete %q, whatever the policy says; to test this path, use another namespace", t.Object.Namespace))
	}
	return key
}

// String returns a row for each user and a column for each path, with a key below.
func (t *DeletionTable) String() string {
	g := t.grid()
	var body strings.Builder
	columns := tabwriter.NewWriter(&body, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, "user")
	for _, path := range g.Paths {
		fmt.Fprint(columns, "\t", escape.Line(path))
	}
	for _, row := range g.Rows {
		fmt.Fprint(columns, "\n", escape.Line(row.User))
		for _, cell := range row.Cells {
			fmt.Fprint(columns, "\t", escape.Line(cell.Outcome))
		}
	}
	_ = columns.Flush() // A Builder takes every write.
	return strings.Join(append([]string{escape.Line(g.Caption), body.String()}, g.Key...), "\n")
}
