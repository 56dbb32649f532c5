package runner

import (
	"math"
	"testing"
	"time"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
)

func TestTheIdlerACommandTheMoreRunAtOnce(t *testing.T) {
	const cores = 2
	for name, c := range map[string]struct {
		external, woken bool
		cpu, pause      time.Duration
		want            int
	}{
		"Go code gets what was asked for": {want: math.MaxInt},
		"a command that throttles itself": {external: true, cpu: time.Second / 10, want: 20},
		"a command that computes":         {external: true, cpu: time.Second, want: 8},
		"a controller":                    {external: true, woken: true, cpu: time.Second / 10, want: 8},
		"a controller that pauses":        {external: true, woken: true, pause: time.Second, want: 28},
	} {
		h := &model.History{Woken: c.woken, Steps: []*model.Step{{Call: model.Call{External: c.external}}}}
		if got := UsefulWorkers(&sim.Run{History: h, CommandTime: time.Second, CommandCPU: c.cpu, Pause: c.pause}, cores); got != c.want {
			t.Errorf("%s: got %d workers, want %d", name, got, c.want)
		}
	}
}
