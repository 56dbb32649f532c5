// Package steps describes what a user does to an operator's objects. It is linked into the operator, so it imports little.
package steps

import (
	"encoding/json"

	"github.com/racer/racer/internal/terms"
)

// Step is one thing that a user does. Exactly one of its actions is set.
type Step struct {
	// Name is such as "create CronJob default/sample" or "set spec.replicas to 3".
	Name string `json:"name"`
	// Create has objects, in order, each with a namespace if its kind has one.
	Create []json.RawMessage `json:"create,omitempty"`
	Patch  *Patch            `json:"patch,omitempty"`
	Delete []terms.Ref       `json:"delete,omitempty"`
	// Evict deletes one of the pods that this object controls, if it has any.
	Evict *terms.Ref `json:"evict,omitempty"`
}

// Patch is a JSON merge patch of one version of an object.
type Patch struct {
	Object  terms.Ref       `json:"object"`
	Version string          `json:"version"`
	Merge   json.RawMessage `json:"merge"`
}
