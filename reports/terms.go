package reports

import "github.com/racer/racer/internal/terms"

// Actor is who made a call.
type Actor = terms.Actor

// The actors of a story.
const (
	Subject   = terms.Subject
	Rival     = terms.Rival
	Collector = terms.Collector
	// Cluster is the scenario's stand-in for other controllers.
	Cluster = terms.Cluster
	// Workloads rolls out Deployments, runs pods, and the like.
	Workloads = terms.Workloads
	// User makes the scenario's Change. Instances and peers go by their own names.
	User = terms.User
)

// Verb is the kind of an API call.
type Verb = terms.Verb

// The verbs.
const (
	Get              = terms.Get
	List             = terms.List
	Watch            = terms.Watch
	Create           = terms.Create
	Update           = terms.Update
	Patch            = terms.Patch
	Apply            = terms.Apply
	Delete           = terms.Delete
	DeleteCollection = terms.DeleteCollection
	Put              = terms.Put
)

// The actions that are no call, and have a gap all the same.
const (
	// Deliver hands a watch event to the subject.
	Deliver = terms.Deliver
	// Reconcile begins a pass of a reconciler over one object.
	Reconcile = terms.Reconcile
	// Progress is a turn of the collector and the workloads.
	Progress = terms.Progress
)

// Ref names an object or, without a name, a collection.
type Ref = terms.Ref

// Source is a place in the subject's code. File is relative to the root of its
// repository or module where that is known.
type Source = terms.Source

// MoveKind is one thing that can happen in a gap.
type MoveKind = terms.MoveKind

// The rival's moves.
const (
	MoveRecreate         = terms.MoveRecreate
	MoveRecreateStranger = terms.MoveRecreateStranger
	MoveDelete           = terms.MoveDelete
	MoveTerminate        = terms.MoveTerminate
	MoveCreate           = terms.MoveCreate
	MoveDisown           = terms.MoveDisown
	MoveEdit             = terms.MoveEdit
	MoveListAdd          = terms.MoveListAdd
	MoveListRemove       = terms.MoveListRemove
	MoveListShift        = terms.MoveListShift
	MoveCustom           = terms.MoveCustom
)

// What the cache, the network, the process and the garbage collector can do.
const (
	MoveStaleRead   = terms.MoveStaleRead
	MoveServerError = terms.MoveServerError
	MoveThrottle    = terms.MoveThrottle
	MoveTimeout     = terms.MoveTimeout
	MoveLostReply   = terms.MoveLostReply
	MoveCrash       = terms.MoveCrash
	MoveCollect     = terms.MoveCollect
	MoveLateWrite   = terms.MoveLateWrite
	MoveDefer       = terms.MoveDefer
	MoveShuffle     = terms.MoveShuffle
	MoveRelist      = terms.MoveRelist
)

// What can happen to pods and Jobs.
const (
	MoveEvict            = terms.MoveEvict
	MoveRestartContainer = terms.MoveRestartContainer
	MoveFailJob          = terms.MoveFailJob
	MoveSlowPods         = terms.MoveSlowPods
)

// AllMoveKinds returns every kind of move.
func AllMoveKinds() []MoveKind { return terms.AllMoveKinds() }

// Kind names the guarantee that a finding breaks.
type Kind = terms.Kind

// The kinds of finding.
const (
	DeletedReplacement = terms.DeletedReplacement
	DeletedUnowned     = terms.DeletedUnowned
	LostWrite          = terms.LostWrite
	WroteReplacement   = terms.WroteReplacement
	Resurrected        = terms.Resurrected
	Unfinished         = terms.Unfinished
	BrokeContract      = terms.BrokeContract
	Leaked             = terms.Leaked
	Duplicated         = terms.Duplicated
	NeverSettles       = terms.NeverSettles
	NotWoken           = terms.NotWoken
	Panicked           = terms.Panicked
	Forbidden          = terms.Forbidden
	OrderDependent     = terms.OrderDependent
)

// AllKinds returns every kind of finding.
func AllKinds() []Kind { return terms.AllKinds() }

// Takes says what has to happen in a cluster for a finding to show.
type Takes = terms.Takes

// What a finding can take, likeliest first.
const (
	TakesNothing  = terms.TakesNothing
	TakesFault    = terms.TakesFault
	TakesInstance = terms.TakesInstance
	TakesEdit     = terms.TakesEdit
	TakesRecreate = terms.TakesRecreate
	TakesStranger = terms.TakesStranger
)

// AllTakes returns all that a finding can take, likeliest first.
func AllTakes() []Takes { return terms.AllTakes() }

// Loses says what a finding costs.
type Loses = terms.Loses

// What a finding can cost, worst first.
const (
	LosesObject = terms.LosesObject
	LosesData   = terms.LosesData
	LosesStatus = terms.LosesStatus
)

// AllLosses returns all that a finding can cost, worst first.
func AllLosses() []Loses { return terms.AllLosses() }

// Guard is a condition that a call can carry.
type Guard = terms.Guard

// The guards, weakest first.
const (
	GuardUID             = terms.GuardUID
	GuardPatchTest       = terms.GuardPatchTest
	GuardResourceVersion = terms.GuardResourceVersion
)
