package deletionguard_test

import (
	"fmt"

	"github.com/racer/racer/harness/deletionguard"
	"github.com/racer/racer/reports"
)

// A table usually comes from a Guard's Table method, which needs a real API server.
func ExampleTable() {
	table := &deletionguard.Table{Object: reports.Ref{Kind: "Secret", Namespace: "default", Name: "vault"}, Deletions: []deletionguard.Cell{
		{User: "janitor", Path: deletionguard.ByDelete, Outcome: deletionguard.Denied},
		{User: "janitor", Path: deletionguard.ByOwner, Outcome: deletionguard.Deleted},
	}}
	fmt.Println(table.Outcome("janitor", deletionguard.ByOwner) == deletionguard.Deleted)
	fmt.Println(table)
	// Output:
	// true
	// who can delete Secret default/vault, by which path
	// user     delete  owner
	// janitor  denied  deleted
}
