// Package recent is a cache with a bound in bytes. One object can be a thousand times the size of another, so a count would not do.
package recent

import "sync"

// Cache keeps the values that were used last. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	// Bytes bounds the sum of the sizes.
	Bytes int

	mu sync.Mutex
	// young takes what is added or used. When that is half full it becomes old, and old is dropped.
	young, old map[K]entry[V]
	size       int
}

type entry[V any] struct {
	value V
	size  int
}

// Get returns the value, or the zero one.
func (c *Cache[K, V]) Get(key K) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, ok := c.young[key]
	if !ok {
		if found, ok = c.old[key]; ok {
			c.add(key, found)
		}
	}
	return found.value
}

// Add keeps a value that takes about that many bytes.
func (c *Cache[K, V]) Add(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, entry[V]{value, size})
}

func (c *Cache[K, V]) add(key K, e entry[V]) {
	if c.young == nil || c.size+e.size > c.Bytes/2 {
		c.old, c.young, c.size = c.young, map[K]entry[V]{}, 0
	}
	c.young[key] = e
	c.size += e.size
}
