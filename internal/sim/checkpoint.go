package sim

import (
	"context"
	"maps"
	"time"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
)

// checkpoint is a run as it stood before the user's last step, with the subjects quiet. A run that resumes
// there starts them afresh, and is spared the earlier steps. All that it lacks is what they had in memory.
type checkpoint struct {
	history *model.History
	state   backend.Snapshot
	now     time.Time
	counts  gate.Counts
	waited  map[timer]time.Time
}

// checkpointOf returns the world's, or nil if the subjects do not get that far. All its runs that resume have one mode.
func (w *Worker) checkpointOf(ctx context.Context, world *World, podless bool) (*checkpoint, error) {
	if world.checkpoint.Load() == nil {
		if _, err := w.Run(ctx, world, Plan{Mode: Mode{Podless: podless}, toCheckpoint: true, patient: !w.scenario.VirtualTime}); err != nil {
			return nil, err
		}
	}
	return world.checkpoint.Load(), nil
}

func (s *Sim) keepCheckpoint() {
	state, err := s.worker.Cluster.Snapshot(s.ctx)
	if s.fail(err); err != nil {
		return
	}
	h := s.Clone()
	h.Follow(nil)
	s.world.checkpoint.CompareAndSwap(nil, &checkpoint{history: h, state: state, now: s.clock.Now(), counts: s.gate.Counts(), waited: maps.Clone(s.cluster.exact)})
}

func (s *Sim) resume(from *checkpoint) {
	s.gate.Resume(from.counts)
	s.cluster.exact, s.time.seen, s.result.ResumedAt = maps.Clone(from.waited), len(s.Steps), len(s.Steps)
}
