package scenarios

import "github.com/racer/racer/harness"

func fuzzStories() []harness.Scenario { return nil }
