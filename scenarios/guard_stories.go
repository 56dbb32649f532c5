package scenarios

import "github.com/racer/racer/harness"

func guardStories() []harness.Scenario { return nil }
