//go:build !unix

package runner

import "time"

// cpuTime is not known here.
func cpuTime() time.Duration { return 0 }
