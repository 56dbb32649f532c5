package process

import (
	"os"
	"runtime/debug"
	"testing"
)

func TestTheReleaseIsThatOfTheTypes(t *testing.T) {
	for want, module := range map[int]*debug.Module{
		18: {Path: "k8s.io/api", Version: "v0.18.2"},
		17: {Path: "k8s.io/api", Version: "v0.26.0", Replace: &debug.Module{Version: "v0.17.4"}},
		16: {Path: "k8s.io/api", Version: "v0.0.0-20190918155943-95b840bb6a1f"},
		0:  {Path: "k8s.io/api", Version: "v0.0.0-20240102030405-95b840bb6a1f"},
	} {
		if got := minorOf([]*debug.Module{{Path: "k8s.io/klog", Version: "v0.4.0"}, module}); got != want {
			t.Errorf("%v: got %d, want %d", module, got, want)
		}
	}
	if got := (&Command{program: os.DevNull}).BuiltFor(); got != 0 {
		t.Errorf("what is no Go program is built for %d", got)
	}
}
