package explore

import (
	"sync"

	"github.com/racer/racer/internal/kube"
)

// controlBytes bounds the memory that one world's controls take.
const controlBytes = 48 << 20

// controlCache keeps the controls that were used last. The zero value is empty.
type controlCache struct {
	mu sync.Mutex
	// young takes what is added or used. When that is half full it becomes old, and old is dropped.
	young, old map[string]*drawnControl
	size       int
}

func (c *controlCache) get(key string) *drawnControl {
	c.mu.Lock()
	young, old := c.young[key], c.old[key]
	c.mu.Unlock()
	if young == nil && old != nil {
		c.add(key, old)
		return old
	}
	return young
}

func (c *controlCache) add(key string, control *drawnControl) {
	// A decoded object and its leaves take about ten times the room of its JSON.
	size := len(key)
	for _, step := range control.Steps {
		size += 700
		for _, change := range step.Changes {
			size += 10 * kube.Size(change.After)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.size+size > controlBytes/2 {
		c.old, c.young, c.size = c.young, map[string]*drawnControl{}, 0
	}
	c.young[key] = control
	c.size += size
}

func (c *controlCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.young, c.old = nil, nil
}
