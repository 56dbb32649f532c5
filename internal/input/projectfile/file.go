// Package projectfile reads racer.yaml, which settles what racer check cannot
// guess of a project. schema/project.v1.json is its published form.
package projectfile

import (
	"time"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/scenariofile"
	"github.com/racer/racer/internal/terms"
)

// Version is the format version that this release reads.
const Version = 1

// File is the content of racer.yaml. Its paths are relative to its folder.
type File struct {
	Schema  string `json:"$schema"`
	Version int    `json:"version"`

	// Main is the folder of the main package. Command takes its place for another language.
	Main    string             `json:"main"`
	Command scenariofile.Words `json:"command"`

	Install    []string `json:"install"`
	Helm       Helm     `json:"helm"`
	Deployment string   `json:"deployment"`
	Container  string   `json:"container"`
	// Args follow the container's, and Env replaces its variables of the same names.
	Args []string          `json:"args"`
	Env  map[string]string `json:"env"`

	Samples []string                `json:"samples"`
	Given   []scenariofile.Manifest `json:"given"`
	Steps   []Step                  `json:"steps"`
	Exec    []Exec                  `json:"exec"`
	HTTP    []HTTP                  `json:"http"`

	// StandIn and Pause are for an operator that is raced as a binary.
	StandIn *StandIn `json:"standIn"`
	Pause   string   `json:"pause"`

	// These are as in a scenario file.
	OnlyMoves        []terms.MoveKind         `json:"onlyMoves"`
	SubjectOnly      []scenariofile.Selector  `json:"subjectOnly"`
	Ignore           []scenariofile.Selector  `json:"ignore"`
	Protect          []scenariofile.Selector  `json:"protect"`
	ProtectStrangers bool                     `json:"protectStrangers"`
	Own              []scenariofile.Selector  `json:"own"`
	Allow            []scenariofile.Allowance `json:"allow"`
	Faults           *bool                    `json:"faults"`
	Collector        *bool                    `json:"collector"`
	Workloads        *bool                    `json:"workloads"`
	Timeout          string                   `json:"timeout"`

	// ForRun is set, and nothing else is, if the folder's racer.yaml is a scenario file.
	ForRun bool

	source *form.Source
}

// Helm has the values of a chart.
type Helm struct {
	// Values are files, and Set pairs as for helm's --set.
	Values []string `json:"values"`
	Set    []string `json:"set"`
}

// Step is a step of the project's own. It has a target and a patch, a manifest to create, or an object to delete.
type Step struct {
	Name string `json:"name"`
	// Sample is the file of the sample after whose creation it is made, where the step itself does not tell.
	Sample string                 `json:"sample"`
	Target *Target                `json:"target"`
	Patch  map[string]any         `json:"patch"`
	Create *scenariofile.Manifest `json:"create"`
	Delete *Target                `json:"delete"`
}

// Target names an object. Its kind is taken as kubectl takes it, and only its kind and name are needed.
type Target struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// Exec is the answer to a command that the operator runs in a pod. The first that matches holds.
type Exec struct {
	// Match is a regular expression, to be found in the command's words joined by spaces. It has been checked.
	Match    string `json:"match"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode int    `json:"exitCode"`
}

// HTTP is the answer to requests that the operator makes of another service. The first that matches holds.
type HTTP struct {
	// Match is a regular expression, to be found in the method and the URL joined by a space. It has been checked.
	Match string `json:"match"`
	// With neither a status nor a body, the service stores what is put.
	Status int    `json:"status"`
	Body   string `json:"body"`
}

// StandIn is a program that answers the operator's dials on some TCP ports.
type StandIn struct {
	Command scenariofile.Words `json:"command"`
	Ports   []int              `json:"ports"`
}

// LongestPause returns Pause, which has been checked, or 0.
func (f *File) LongestPause() time.Duration {
	pause, _ := time.ParseDuration(f.Pause)
	return pause
}

// Scenario returns the keys that a scenario file has too, as those of a controller.
func (f *File) Scenario() *scenariofile.File {
	return scenariofile.File{
		UntilQuiet: true, Command: f.Command, Env: f.Env, OnlyMoves: f.OnlyMoves, SubjectOnly: f.SubjectOnly, Ignore: f.Ignore,
		Protect: f.Protect, ProtectStrangers: f.ProtectStrangers, Own: f.Own, Allow: f.Allow,
		Faults: f.Faults, Collector: f.Collector, Workloads: f.Workloads, Timeout: f.Timeout,
	}.Within(f.source)
}

// Errorf names the file, line and key of a mistake. The file must have that key.
func (f *File) Errorf(at form.Place, format string, args ...any) error {
	return f.source.Errorf(at, format, args...)
}
