package scenarios

import (
	"github.com/racer/racer/harness"
	"github.com/racer/racer/scenarios/deletionguard"
)

func guardStories() []harness.Scenario { return deletionguard.Scenarios() }
