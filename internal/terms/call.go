// Package terms holds the words that the engine shares with the stored formats. Package reports exports them.
package terms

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
	// Put stores a value outside the cluster.
	Put Verb = "PUT"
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

// Source is a place in the subject's code. File is relative to the root of its
// repository or module where that is known.
type Source struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function,omitempty"`
}

// String returns the form "prune.go:31".
func (s Source) String() string { return path.Base(s.File) + ":" + strconv.Itoa(s.Line) }
