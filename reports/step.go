package reports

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
