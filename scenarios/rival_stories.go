package scenarios

import "github.com/racer/racer/harness"

func rivalStories() []harness.Scenario { return nil }
