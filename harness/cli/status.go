package cli

import (
	"slices"

	"github.com/racer/racer/reports"
)

// status is the program's exit status.
type status int

const (
	asExpected   status = 0
	unexpected   status = 1
	badInput     status = 2
	inconclusive status = 3
)

// worse returns the status that matters more.
func (s status) worse(other status) status {
	order := []status{asExpected, inconclusive, unexpected, badInput}
	return order[max(slices.Index(order, s), slices.Index(order, other))]
}

// statusOf judges a report. A scenario that did not run counts only if it was named, or if none ran.
func statusOf(report *reports.Report, named bool) status {
	whole, ran := asExpected, false
	for _, result := range report.Scenarios {
		ran = ran || result.Verdict != reports.NotRun
		switch {
		case result.AsExpected(), result.Verdict == reports.NotRun && !named:
		case len(result.Unexpected()) > 0, judged(result):
			whole = whole.worse(unexpected)
		default:
			whole = whole.worse(inconclusive)
		}
	}
	if !ran {
		return inconclusive
	}
	return whole
}

// judged reports whether the search ran to its end.
func judged(result *reports.Result) bool {
	return (result.Verdict == reports.Clean || result.Verdict == reports.Violated) && result.Reason == ""
}
