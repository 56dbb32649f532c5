package reports

import (
	"cmp"
	"slices"
)

// SortFindings puts first the findings that take least, and among those the ones that cost most.
func (r *Result) SortFindings() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Or(a.Takes.Compare(b.Takes), a.Loses.Compare(b.Loses)) })
}

// rankText is empty for a finding from before there were ranks.
func (f *Finding) rankText() string {
	takes := map[Takes]string{
		TakesNothing:  "no rival and no fault",
		TakesFault:    "only a fault, a stale read or another order",
		TakesInstance: "a second worker, instance or peer",
		TakesEdit:     "an ordinary write or delete",
		TakesRecreate: "an object that is deleted and made again",
		TakesStranger: "a stranger's object under the same name",
	}[f.Takes]
	loses := map[Loses]string{
		LosesObject: "an object is lost, or one exists that should not",
		LosesData:   "data is lost or wrong, or the work stops",
		LosesStatus: "only the subject's own status or marks are wrong",
	}[f.Loses]
	if takes == "" || loses == "" {
		return ""
	}
	return "It takes " + takes + "; " + loses + "."
}
