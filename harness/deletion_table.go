package harness

import (
	"github.com/racer/racer/internal/deletion"
	"github.com/racer/racer/reports"
)

// DeletionPath is a way to be rid of a guarded object.
type DeletionPath string

// The paths.
const (
	// PathDelete deletes the object by name.
	PathDelete DeletionPath = "delete"
	// PathCollection deletes all objects of its kind in its namespace, in one call.
	PathCollection DeletionPath = "collection"
	// PathBreakGlass sends the guard's BreakGlass patch, and then deletes by name.
	PathBreakGlass DeletionPath = "break-glass"
	// PathOwner deletes its owners, under a kube-controller-manager with --use-service-account-credentials.
	PathOwner DeletionPath = "owner"
	// PathOwnerNoSA does so without that flag, so the collector is system:kube-controller-manager.
	PathOwnerNoSA DeletionPath = "owner-no-sa"
	// PathNamespace deletes its namespace, under a kube-controller-manager with --use-service-account-credentials.
	PathNamespace DeletionPath = "namespace"
	// PathNamespaceNoSA does so without that flag.
	PathNamespaceNoSA DeletionPath = "namespace-no-sa"
	// PathCRD deletes the definition of its kind.
	PathCRD DeletionPath = "crd"
)

// DeletionOutcome is what comes of taking a path.
type DeletionOutcome string

// The outcomes.
const (
	// DeletionDone means that the object goes and, on a namespace path, the namespace too.
	DeletionDone DeletionOutcome = "deleted"
	// DeletionDenied means that the server refuses the user's own call.
	DeletionDenied DeletionOutcome = "denied"
	// DeletionHangs means that it accepts the user's call, and refuses the controller that must finish the work.
	DeletionHangs DeletionOutcome = "hangs"
)

// Deletion is one user's try at one path.
type Deletion struct {
	User    string          `json:"user"`
	Path    DeletionPath    `json:"path"`
	Outcome DeletionOutcome `json:"outcome"`
	// Reason is the server's message if it refused someone. A want ignores it.
	Reason string `json:"reason,omitempty"`
}

// DeletionTable says who can delete an object by which path.
type DeletionTable struct {
	Object    reports.Ref `json:"object"`
	Deletions []Deletion  `json:"deletions"`
}

func newDeletionTable(surveyed *deletion.Table) *DeletionTable {
	table := &DeletionTable{Object: surveyed.Object}
	for _, cell := range surveyed.Cells {
		table.Deletions = append(table.Deletions, Deletion{
			User: cell.User, Path: DeletionPath(cell.Path), Outcome: DeletionOutcome(cell.Outcome), Reason: cell.Reason,
		})
	}
	return table
}

// Outcome returns what came of the user's taking the path, or "" if that was not tried.
func (t *DeletionTable) Outcome(user string, path DeletionPath) DeletionOutcome {
	for _, d := range t.Deletions {
		if d.User == user && d.Path == path {
			return d.Outcome
		}
	}
	return ""
}

// String returns a row for each user and a column for each path.
func (t *DeletionTable) String() string {
	table := deletion.Table{Object: t.Object}
	for _, d := range t.Deletions {
		table.Cells = append(table.Cells, deletion.Cell{User: d.User, Path: deletion.Path(d.Path), Outcome: deletion.Outcome(d.Outcome)})
	}
	return table.String()
}
