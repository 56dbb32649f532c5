package reports

import (
	"cmp"
	"slices"
)

// Takes says what has to happen in a cluster for a finding to show.
type Takes string

// What a finding can take, likeliest first.
const (
	TakesNothing  Takes = "nothing"
	TakesFault    Takes = "fault"
	TakesInstance Takes = "instance"
	TakesEdit     Takes = "edit"
	TakesRecreate Takes = "recreate"
	TakesStranger Takes = "stranger"
)

// AllTakes returns all that a finding can take, likeliest first.
func AllTakes() []Takes {
	return []Takes{TakesNothing, TakesFault, TakesInstance, TakesEdit, TakesRecreate, TakesStranger}
}

// Compare is negative if t is likelier than the other.
func (t Takes) Compare(other Takes) int {
	return cmp.Compare(slices.Index(AllTakes(), t), slices.Index(AllTakes(), other))
}

// Loses says what a finding costs.
type Loses string

// What a finding can cost, worst first.
const (
	LosesObject Loses = "object"
	LosesData   Loses = "data"
	LosesStatus Loses = "status"
)

// AllLosses returns all that a finding can cost, worst first.
func AllLosses() []Loses { return []Loses{LosesObject, LosesData, LosesStatus} }

// Compare is negative if l is worse than the other.
func (l Loses) Compare(other Loses) int {
	return cmp.Compare(slices.Index(AllLosses(), l), slices.Index(AllLosses(), other))
}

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
