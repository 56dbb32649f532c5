package sim

import (
	"time"

	"github.com/racer/racer/internal/model"
)

// longestSpin is how often a controller may do the same with no change and no pause.
const longestSpin = 30

// spin is what a controller has done since the last change or pause.
type spin struct {
	began time.Time
	// reconciled is the number of reconciles that had returned by then.
	reconciled int
	repeats    map[model.Gap]int
}

// spins reports whether one key has been reconciled, or one write refused, so often that nothing else would ever get a turn.
func (k *timekeeper) spins(step *model.Step) bool {
	if now := k.clock.Now(); now.Sub(k.spin.began) >= time.Millisecond {
		k.spin = spin{began: now, reconciled: len(k.Reconciles), repeats: map[model.Gap]int{}}
	}
	k.spin.repeats[step.Alike()]++
	recent, repeats, passes := k.Reconciles[k.spin.reconciled:], k.spin.repeats[step.Alike()], 0
	if !k.virtual() || repeats < longestSpin {
		return false
	}
	for _, r := range recent {
		if r.ReconcileKey == recent[len(recent)-1].ReconcileKey {
			passes++
		}
	}
	return passes >= longestSpin || step.Writes() && !step.OK() && repeats >= longestSpin+len(recent)
}
