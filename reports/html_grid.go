package reports

import "slices"

// gapsPerTable keeps the grid within a screen's width, and leaves out the
// moves that a stretch of gaps has nothing to do with.
const gapsPerTable = 8

type gridView struct {
	Tally  string
	Open   bool
	Tables []gridTable
}

type gridTable struct {
	Gaps []string
	Rows []gridRow
}

type gridRow struct {
	Move string
	// Cells has an outcome for each gap, empty where the move was not tried.
	Cells []Outcome
}

func newGrid(cells []Cell) gridView {
	type rowKey struct {
		table int
		move  string
	}
	var grid gridView
	gaps, rows, outcomes := map[string]int{}, map[rowKey]int{}, map[Outcome]int{}
	for _, cell := range cells {
		if _, known := gaps[cell.Gap]; !known {
			if len(gaps)%gapsPerTable == 0 {
				grid.Tables = append(grid.Tables, gridTable{})
			}
			last := &grid.Tables[len(grid.Tables)-1]
			last.Gaps = append(last.Gaps, cell.Gap)
			gaps[cell.Gap] = len(gaps)
		}
	}
	// Moves that differ only in their value share a cell, which shows the worst outcome.
	severity := []Outcome{"", Skipped, Passed, Failed}
	for _, cell := range cells {
		key := rowKey{gaps[cell.Gap] / gapsPerTable, cell.Move}
		table := &grid.Tables[key.table]
		if _, known := rows[key]; !known {
			rows[key] = len(table.Rows)
			table.Rows = append(table.Rows, gridRow{cell.Move, make([]Outcome, len(table.Gaps))})
		}
		shown := &table.Rows[rows[key]].Cells[gaps[cell.Gap]%gapsPerTable]
		if slices.Index(severity, cell.Outcome) > slices.Index(severity, *shown) {
			*shown = cell.Outcome
		}
		outcomes[cell.Outcome]++
	}
	grid.Tally = tally(share{outcomes[Failed], "failed"}, share{outcomes[Passed], "passed"}, share{outcomes[Skipped], "skipped"})
	return grid
}
