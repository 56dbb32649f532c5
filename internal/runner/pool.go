package runner

import (
	"sync"

	"github.com/racer/racer/internal/sim"
)

// worker makes one run at a time: on its own cluster, or in its process.
type worker struct {
	local *sim.Worker
	// process is nil until one is needed, and after it has ended.
	process *process
}

func (w *worker) endProcess() {
	if w.process != nil {
		w.process.stop()
		w.process = nil
	}
}

func (w *worker) close() {
	w.endProcess()
	w.local.Close()
}

// pool lends out workers. The zero value is empty.
type pool struct {
	all []*worker

	mu    sync.Mutex
	freed sync.Cond
	// idle is a stack, since the worker that went last has the warmest caches.
	idle []*worker
}

func (p *pool) add(w *worker) {
	p.all, p.freed.L = append(p.all, w), &p.mu
	p.giveBack(w)
}

func (p *pool) take() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) == 0 {
		p.freed.Wait()
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w
}

func (p *pool) giveBack(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
	p.freed.Signal()
}
