package subject

import (
	"time"
	_ "unsafe" // for go:linkname

	"k8s.io/apimachinery/pkg/util/wait"
	_ "k8s.io/client-go/tools/cache" // so that its variables are set before init changes one
)

// neverExitWatch is what an informer with no resync waits on.
//
//go:linkname neverExitWatch k8s.io/client-go/tools/cache.neverExitWatch
var neverExitWatch <-chan time.Time

// Virtual time stands still while a goroutine waits on a channel from outside its bubble.
// These two are never ready, and so a nil channel, which does not hold time up, does as well.
func init() { neverExitWatch, wait.NeverStop = nil, nil }
