package reports

import (
	"cmp"
	"slices"
)

// rank is lower for a finding that takes less, and then for one that loses more.
type rank struct {
	Takes Takes `json:"takes,omitempty"`
	Loses Loses `json:"loses,omitempty"`
}

func (f *Finding) rank() rank { return rank{f.Takes, f.Loses} }

func (r rank) compare(other rank) int {
	return cmp.Or(r.Takes.Compare(other.Takes), r.Loses.Compare(other.Loses))
}

// SortFindings puts first the findings that are likeliest to harm a user.
func (r *Result) SortFindings() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Or(a.group()-b.group(), a.rank().compare(b.rank())) })
}

// group goes by what people do: they edit and recreate their own objects every day, and seldom those that an operator made.
func (f *Finding) group() int {
	seldom := f.OnOwnObjects || f.Takes == TakesStranger
	switch {
	case f.Loses != LosesStatus && !seldom:
		return 0
	case f.Takes.Compare(TakesEdit) <= 0 && !seldom:
		return 1
	case f.Loses != LosesStatus:
		return 2
	}
	return 3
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
	if f.OnOwnObjects {
		takes += ", among the objects and statuses that the subject made"
	}
	return "It takes " + takes + "; " + loses + "."
}
