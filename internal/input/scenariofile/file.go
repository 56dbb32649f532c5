// Package scenariofile describes a command as a scenario, in a YAML or JSON
// file or by the flags of exec. schema/scenario.v1.json is its published form.
package scenariofile

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/subject/process"
	"github.com/racer/racer/internal/terms"
)

// Version is the format version that this release reads.
const Version = 1

// File is the content of a scenario file. Its paths are relative to the file's folder.
type File struct {
	Schema      string `json:"$schema"`
	Version     int    `json:"version"`
	Name        string `json:"name"`
	Description string `json:"description"`

	Command Words             `json:"command"`
	Setup   Words             `json:"setup"`
	Change  Words             `json:"change"`
	Env     map[string]string `json:"env"`
	Given   []Manifest        `json:"given"`
	CRDs    []Manifest        `json:"crds"`

	UntilQuiet bool   `json:"untilQuiet"`
	Instances  *int   `json:"instances"`
	Peers      []Peer `json:"peers"`

	Moves           []Move           `json:"moves"`
	OnlyMoves       []terms.MoveKind `json:"onlyMoves"`
	SubjectOnly     []Selector       `json:"subjectOnly"`
	Ignore          []Selector       `json:"ignore"`
	RaceHelmRecords bool             `json:"raceHelmRecords"`

	Protect          []Selector   `json:"protect"`
	ProtectStrangers bool         `json:"protectStrangers"`
	Own              []Selector   `json:"own"`
	Allow            []Allowance  `json:"allow"`
	Expect           []terms.Kind `json:"expect"`
	ExpectDeeper     []terms.Kind `json:"expectDeeper"`

	StaleReads      bool `json:"staleReads"`
	CollectorInGaps bool `json:"collectorInGaps"`
	// These are on for a controller unless they are set.
	Faults    *bool `json:"faults"`
	Collector *bool `json:"collector"`
	Workloads *bool `json:"workloads"`

	Backend  string `json:"backend"`
	Attempts *int   `json:"attempts"`
	Timeout  string `json:"timeout"`
	MaxCalls *int   `json:"maxCalls"`

	// source is nil if flags, and no file, gave the content.
	source *form.Source
}

// Peer is another command that races the scenario's.
type Peer struct {
	Name       string `json:"name"`
	Command    Words  `json:"command"`
	UntilQuiet bool   `json:"untilQuiet"`
}

// Words is a command. In a file it is a list of words, or one string for the shell.
type Words []string

// Shapes implements [form.Varied].
func (Words) Shapes() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[string](), reflect.TypeFor[[]string]()}
}

// UnmarshalJSON takes either form.
func (w *Words) UnmarshalJSON(data []byte) error {
	var line string
	if json.Unmarshal(data, &line) != nil {
		return json.Unmarshal(data, (*[]string)(w))
	}
	if line != "" {
		*w = process.Shell(line)
	}
	return nil
}

// Manifest is the path of a file or folder, or an object written in place.
type Manifest struct {
	Path   string
	Object json.RawMessage
}

// Shapes implements [form.Varied].
func (Manifest) Shapes() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[string](), reflect.TypeFor[map[string]any]()}
}

// UnmarshalJSON takes either form.
func (m *Manifest) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &m.Path) == nil {
		return nil
	}
	return json.Unmarshal(data, &m.Object)
}

// Move is a move of the scenario's own: a patch of its target, or a manifest to apply.
type Move struct {
	Name   string  `json:"name"`
	Target *Target `json:"target"`
	// Patch is a map for a merge patch, or a list for a JSON patch.
	Patch    *Patch    `json:"patch"`
	Manifest *Manifest `json:"manifest"`
	// Recreate deletes the manifest's objects first.
	Recreate bool `json:"recreate"`
}

// Patch is the body of a patch.
type Patch struct{ json.RawMessage }

// Shapes implements [form.Varied].
func (Patch) Shapes() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[map[string]any](), reflect.TypeFor[[]map[string]any]()}
}

// Target is the object that a move patches.
type Target struct {
	APIVersion  string `json:"apiVersion"`
	Kind        string `json:"kind"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	Subresource string `json:"subresource"`
}

// Selector picks the objects that match all of its parts that are set.
type Selector struct {
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Labels    string   `json:"labels"`
	Fields    []string `json:"fields"`
}

// Allowance accepts the findings of one kind. Its objects are not under "on", which YAML would read as true.
type Allowance struct {
	Kind    terms.Kind `json:"kind"`
	Objects Selector   `json:"objects"`
	Reason  string     `json:"reason"`
}

// HasController reports whether the command, or a peer, runs until it is quiet.
func (f *File) HasController() bool {
	return f.UntilQuiet || slices.ContainsFunc(f.Peers, func(peer Peer) bool { return peer.UntilQuiet })
}
