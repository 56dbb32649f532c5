package runner

import (
	"sync/atomic"

	"k8s.io/utils/lru"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/moves"
	"github.com/racer/racer/reports"
)

// A derived move that is a run's first change always leads to the same state.
// On the fake it is therefore played once, and later runs restore its snapshot.
// That skips the revisions in between, which only a watch or a paged list can
// tell: a subject that uses either has every move played.

const keptShortcuts = 512

type shortcuts struct {
	byMove *lru.Cache
	unfit  atomic.Bool
}

type shortcut struct {
	snapshot backend.Snapshot
	steps    []history.Step
}

// Literal returns the world with every move played call by call.
func (w *World) Literal() *World {
	if w.shortcuts == nil {
		return w
	}
	literal := *w
	literal.shortcuts = nil
	return &literal
}

// playDerived makes a derived move, by a shortcut where there is one.
func (x *execution) playDerived(number int, move reports.Move) (refusal error) {
	w, known, from := x.worker, x.world.shortcuts, len(x.Steps)
	play := func() error {
		rival := moves.Rival{API: w.API(reports.Rival), History: x.History, Schemas: w.spec.Schemas}
		return rival.Play(x.ctx, number, move)
	}
	if known == nil || known.unfit.Load() || number != 1 || x.changedSince(0, nil) {
		return play()
	}
	key := moves.Key(move)
	if found, ok := known.byMove.Get(key); ok {
		x.tookShortcut = true
		w.Append(found.(*shortcut).steps)
		return w.Cluster.Restore(x.ctx, found.(*shortcut).snapshot)
	}
	if refusal = play(); refusal != nil {
		return refusal
	}
	if snapshot, err := w.Cluster.Snapshot(x.ctx); err == nil {
		made := &shortcut{snapshot: snapshot}
		for _, step := range x.Steps[from:] {
			made.steps = append(made.steps, *step)
		}
		known.byMove.Add(key, made)
	}
	return nil
}

// noteRevisions turns shortcuts off for a subject that could notice them.
func (x *execution) noteRevisions(call *history.Call) {
	if x.world.shortcuts != nil && call.AtRevision {
		x.world.shortcuts.unfit.Store(true)
	}
}

// mustRepeat reports whether the run took a shortcut that its subject could notice.
func (x *execution) mustRepeat() bool { return x.tookShortcut && x.world.shortcuts.unfit.Load() }
