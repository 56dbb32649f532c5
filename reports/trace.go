package reports

import (
	"encoding/json"

	"github.com/racer/racer/internal/terms"
)

// Trace is the stored record of one finding.
type Trace struct {
	Version  int     `json:"version"`
	Scenario string  `json:"scenario"`
	Backend  string  `json:"backend"`
	Finding  Finding `json:"finding"`
	Case     Case    `json:"case"`
	// Origin is that of the finding's [Result].
	Origin string `json:"origin,omitempty"`
}

// Case is a world and a schedule: all that a replay needs besides the scenario.
type Case struct {
	// CRDs and Given are Kubernetes objects.
	CRDs  []json.RawMessage `json:"crds,omitempty"`
	Given []json.RawMessage `json:"given"`
	// Own lists the given objects that count as the subject's earlier work.
	Own []Ref `json:"own,omitempty"`
	// Input is what the subject is handed.
	Input    json.RawMessage `json:"input,omitempty"`
	Schedule []Event         `json:"schedule"`
	// World names the scenario's world if that has several, and Steps the user's steps up to the one that was raced.
	World string   `json:"world,omitempty"`
	Steps []string `json:"steps,omitempty"`
	// Collector, Faults and ProtectStrangers record switches that bear on the verdict.
	Collector        bool `json:"collector,omitempty"`
	Faults           bool `json:"faults,omitempty"`
	ProtectStrangers bool `json:"protectStrangers,omitempty"`
	// Workloads records that switch. Instances is how many copies of the subject raced, if more than one.
	Workloads bool `json:"workloads,omitempty"`
	Instances int  `json:"instances,omitempty"`
	// Depth is that of a search which tries the schedule. A trace before version 3 has none.
	Depth int `json:"depth,omitempty"`
	// WorldSeed is set if the world was generated, and generates it again.
	WorldSeed *int `json:"worldSeed,omitempty"`
	// Secrets says where in the scenario a replay finds what the case holds as "{secret 1}", "{secret 2}" and so on.
	Secrets []SecretSource `json:"secrets,omitempty"`
	// Private is set in a trace of version 2 that holds the values of Secrets.
	Private bool `json:"private,omitempty"`
}

// SecretSource is a field of the scenario's world, as that is after the set-up.
type SecretSource struct {
	// Object is empty for the world's input.
	Object Ref `json:"object,omitzero"`
	// Path holds the keys and list indexes that lead to the field.
	Path []string `json:"path,omitempty"`
	// Decoded asks for the text that the field holds in base64, and Escaped for the text as JSON spells it.
	Decoded bool `json:"decoded,omitempty"`
	Escaped bool `json:"escaped,omitempty"`
}

// Event is one move in one gap.
type Event struct {
	Gap  Gap  `json:"gap"`
	Move Move `json:"move"`
}

// Gap is the moment before one call of the subject. The zero Gap is the moment
// after a reconciler has settled.
type Gap struct {
	Verb        Verb   `json:"verb,omitempty"`
	Object      Ref    `json:"object,omitzero"`
	Subresource string `json:"subresource,omitempty"`
	Selector    string `json:"selector,omitempty"`
	DryRun      bool   `json:"dryRun,omitempty"`
	// Occurrence counts the subject's calls that are alike, from 1.
	Occurrence int `json:"occurrence,omitempty"`
	// Lane names the instance or the peer whose call it is. It is empty for the subject itself.
	Lane string `json:"lane,omitempty"`
}

// String returns the form "before DELETE ConfigMap default/web".
func (g Gap) String() string {
	return terms.Gap{Verb: g.Verb, Object: g.Object, Subresource: g.Subresource, Selector: g.Selector, DryRun: g.DryRun, Occurrence: g.Occurrence, Subject: g.Lane}.String()
}

// Move is what happens in a gap.
type Move struct {
	Kind   MoveKind `json:"kind"`
	Target Ref      `json:"target,omitzero"`
	// Name is the scenario's name for a custom move, or the field manager under which the rival applies.
	Name string `json:"name,omitempty"`
	// Path is the field, list or list entry that the move writes.
	Path string `json:"path,omitempty"`
	// Value is the value, entry or object that it writes. None means a removal.
	Value json.RawMessage `json:"value,omitempty"`
	// Count is how many changes a stale read lags, or how many steps the collector takes.
	Count int `json:"count,omitempty"`
	// Variant says which form of its kind the move takes, where there are several.
	Variant string `json:"variant,omitempty"`
}

// String describes the move without the value that it writes.
func (m Move) String() string {
	return terms.Move{Kind: m.Kind, Target: m.Target, Name: m.Name, Path: m.Path, Value: m.Value, Count: m.Count, Variant: m.Variant}.String()
}
