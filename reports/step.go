package reports

import (
	"path"
	"strconv"
)

// Actor is who made a call.
type Actor string

// The actors of a story.
const (
	Subject   Actor = "subject"
	Rival     Actor = "rival"
	Collector Actor = "collector"
	// Cluster is the scenario's stand-in for other controllers.
	Cluster Actor = "cluster"
	// Workloads rolls out Deployments, runs pods, and the like.
	Workloads Actor = "workloads"
	// User makes the scenario's Change. Instances and peers go by their own names.
	User Actor = "user"
)

// Verb is the kind of an API call.
type Verb string

// The verbs.
const (
	Get              Verb = "GET"
	List             Verb = "LIST"
	Watch            Verb = "WATCH"
	Create           Verb = "CREATE"
	Update           Verb = "UPDATE"
	Patch            Verb = "PATCH"
	Apply            Verb = "APPLY"
	Delete           Verb = "DELETE"
	DeleteCollection Verb = "DELETECOLLECTION"
)

// The actions that are no call, and have a gap all the same.
const (
	// Deliver hands a watch event to the subject.
	Deliver Verb = "EVENT"
	// Reconcile begins a pass of a reconciler over one object.
	Reconcile Verb = "RECONCILE"
	// Progress is a turn of the collector and the workloads.
	Progress Verb = "PROGRESS"
)

// Ref names an object or, without a name, a collection.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// String returns the form "ConfigMap default/web".
func (r Ref) String() string {
	switch {
	case r.Namespace == "" && r.Name == "":
		return r.Kind
	case r.Namespace == "" || r.Name == "":
		return r.Kind + " " + r.Namespace + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Step is one API call in a story. Numbers start at 1; a jump in them stands
// for calls that were left out.
type Step struct {
	Number      int    `json:"number"`
	Actor       Actor  `json:"actor"`
	User        string `json:"user,omitempty"`
	Attempt     int    `json:"attempt,omitempty"`
	Verb        Verb   `json:"verb"`
	Object      Ref    `json:"object"`
	Subresource string `json:"subresource,omitempty"`
	Selector    string `json:"selector,omitempty"`
	DryRun      bool   `json:"dryRun,omitempty"`
	// Status is the HTTP status that the caller got.
	Status int `json:"status"`
	// Summary says what came of the call, such as "removed uid B".
	Summary string `json:"summary,omitempty"`
	// Saw lists the objects that a read showed.
	Saw     []Sighting `json:"saw,omitempty"`
	Effects []Effect   `json:"effects,omitempty"`
	// Fault is the fault that hit this call.
	Fault MoveKind `json:"fault,omitempty"`
	// Stale is set when the read was served from an earlier state.
	Stale  *Stale  `json:"stale,omitempty"`
	Source *Source `json:"source,omitempty"`
	// Caller is set on the damaging call if that is made by a helper: it is where the helper was called.
	Caller *Source `json:"caller,omitempty"`
}

// Sighting is an object in a reply. UIDs are letters, in order of appearance.
type Sighting struct {
	Object Ref    `json:"object"`
	UID    string `json:"uid"`
}

// Change is what a write did to an object.
type Change string

// The changes.
const (
	Created Change = "created"
	Changed Change = "changed"
	Removed Change = "removed"
)

// Effect is what one call did to one object.
type Effect struct {
	Object Ref         `json:"object"`
	UID    string      `json:"uid"`
	Change Change      `json:"change"`
	Fields []FieldDiff `json:"fields,omitempty"`
}

// FieldDiff is one field's value before and after, as JSON text. An empty value means absent.
type FieldDiff struct {
	Path   string `json:"path"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Stale puts what a cache served beside what was true.
type Stale struct {
	Served string `json:"served"`
	True   string `json:"true"`
}

// Source is a place in the subject's code. File is relative to the root of its
// repository or module where that is known.
type Source struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function,omitempty"`
}

// String returns the form "prune.go:31".
func (s Source) String() string { return path.Base(s.File) + ":" + strconv.Itoa(s.Line) }
