package runner

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// Purpose says what a run is for.
type Purpose string

// The purposes, in the order of a report.
const (
	Undisturbed Purpose = "undisturbed"
	Schedules   Purpose = "schedules"
	Controls    Purpose = "controls"
	// Restarts are the controls in which the subject starts over.
	Restarts   Purpose = "restarts"
	Confirming Purpose = "confirming"
	Shrinking  Purpose = "shrinking"
	// Advice is for the runs that try a guard.
	Advice Purpose = "advice"
)

var purposes = []Purpose{Undisturbed, Schedules, Controls, Restarts, Confirming, Shrinking, Advice}

// Effort is what the runs of one purpose took.
type Effort struct {
	Purpose Purpose
	Runs    int
	CPU     time.Duration
}

// meter counts runs. It shares out this process's CPU time evenly among those that are under way.
type meter struct {
	mu       sync.Mutex
	efforts  map[Purpose]*Effort
	underWay []Purpose
	// read is the CPU time at the last change to that list.
	read time.Duration
	runs int
	wall time.Duration
}

func (m *meter) begin(purpose Purpose) (end func()) {
	began := time.Now()
	m.update(purpose, func(*Effort) { m.underWay = append(m.underWay, purpose) })
	return func() {
		m.update(purpose, func(effort *Effort) {
			i := slices.Index(m.underWay, purpose)
			m.underWay = slices.Delete(m.underWay, i, i+1)
			effort.Runs, m.runs, m.wall = effort.Runs+1, m.runs+1, m.wall+time.Since(began)
		})
	}
}

// charge adds the time of another process.
func (m *meter) charge(purpose Purpose, cpu time.Duration) {
	m.update(purpose, func(effort *Effort) { effort.CPU += cpu })
}

func (m *meter) update(purpose Purpose, change func(*Effort)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := cpuTime()
	for _, sharing := range m.underWay {
		m.efforts[sharing].CPU += (now - m.read) / time.Duration(len(m.underWay))
	}
	m.read = now
	if m.efforts == nil {
		m.efforts = map[Purpose]*Effort{}
	}
	m.efforts[purpose] = cmp.Or(m.efforts[purpose], &Effort{Purpose: purpose})
	change(m.efforts[purpose])
}

// Efforts returns what the runs have taken so far.
func (r *Runner) Efforts() (efforts []Effort) {
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	for _, purpose := range purposes {
		if effort := r.meter.efforts[purpose]; effort != nil {
			efforts = append(efforts, *effort)
		}
	}
	return efforts
}

// PerRun is how long a run has taken on average.
func (r *Runner) PerRun() time.Duration {
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	return r.meter.wall / time.Duration(max(1, r.meter.runs))
}
