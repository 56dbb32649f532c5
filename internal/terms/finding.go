package terms

import (
	"cmp"
	"slices"
)

// Kind names the guarantee that a finding breaks.
type Kind string

// The kinds of finding.
const (
	DeletedReplacement Kind = "deleted-replacement"
	DeletedUnowned     Kind = "deleted-unowned"
	LostWrite          Kind = "lost-write"
	WroteReplacement   Kind = "wrote-replacement"
	Resurrected        Kind = "resurrected"
	Unfinished         Kind = "unfinished"
	BrokeContract      Kind = "broke-contract"
	Leaked             Kind = "leaked"
	Duplicated         Kind = "duplicated"
	NeverSettles       Kind = "never-settles"
	NotWoken           Kind = "not-woken"
	Panicked           Kind = "panicked"
	Forbidden          Kind = "forbidden"
	OrderDependent     Kind = "order-dependent"
)

// AllKinds returns every kind of finding.
func AllKinds() []Kind {
	return []Kind{
		DeletedReplacement, DeletedUnowned, LostWrite, WroteReplacement, Resurrected,
		Unfinished, BrokeContract, Leaked, Duplicated, NeverSettles, NotWoken, Panicked, Forbidden, OrderDependent,
	}
}

// Valid reports whether k is a kind that this release knows.
func (k Kind) Valid() bool { return slices.Contains(AllKinds(), k) }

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

// Guard is a condition that a call can carry.
type Guard string

// The guards, weakest first.
const (
	GuardUID             Guard = "uid"
	GuardPatchTest       Guard = "json-patch-test"
	GuardResourceVersion Guard = "resourceVersion"
)
