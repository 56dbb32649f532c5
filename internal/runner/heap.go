package runner

import (
	"runtime/debug"
	"runtime/metrics"
)

const (
	// workerBytes is the memory within which the collector tries to keep a worker.
	workerBytes = 400 << 20
	// leftBytes is how much its runs may leave behind, as real code does with goroutines that never end.
	leftBytes = 200 << 20
)

// heap follows a worker's memory from run to run.
type heap struct{ first int64 }

// limit returns the memory to keep within, and whether a new process would do better.
// A limit near what is live would have the collector take most of the time.
func (h *heap) limit(live int64) (bytes int64, spent bool) {
	if h.first == 0 {
		h.first = live
	}
	return max(workerBytes, 3*live), live > h.first+leftBytes
}

func (h *heap) afterRun() (spent bool) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	bytes, spent := h.limit(int64(live[0].Value.Uint64())) //nolint:gosec // It is a size.
	debug.SetMemoryLimit(bytes)
	return spent
}
