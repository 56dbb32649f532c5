// Package scenarios is racer's catalog: stories of races from public reports,
// each with its flawed and fixed subjects side by side. Each folder is one story.
package scenarios

import (
	"slices"

	"github.com/racer/racer/harness"
)

// All returns every scenario of the catalog.
func All() []harness.Scenario {
	return slices.Concat(rivalStories(), fuzzStories(), controllerStories(), guardStories())
}
