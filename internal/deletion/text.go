package deletion

import "github.com/racer/racer/reports"

// stored returns the table as reports hold it.
func (t *Table) stored() *reports.DeletionTable {
	stored := &reports.DeletionTable{Object: t.Object}
	for _, cell := range t.Cells {
		stored.Deletions = append(stored.Deletions, reports.Deletion{
			User: cell.User, Path: string(cell.Path), Outcome: string(cell.Outcome), Reason: cell.Reason,
		})
	}
	return stored
}

// String returns a row for each user and a column for each path, with a key below.
func (t *Table) String() string { return t.stored().String() }
