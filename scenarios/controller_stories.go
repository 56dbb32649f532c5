package scenarios

import "github.com/racer/racer/harness"

func controllerStories() []harness.Scenario { return nil }
