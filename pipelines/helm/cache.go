package helm

import "sync"

// A cache holds about its budget of bytes at most. When the young half is full
// the old half goes, with whatever was not asked for in the meantime.
type cache[K comparable, V any] struct {
	mu           sync.Mutex
	young, old   map[K]sized[V]
	size, budget int
}

type sized[V any] struct {
	value V
	size  int
}

// entrySize is roughly what an entry costs beside its content.
const entrySize = 128

func newCache[K comparable, V any](budget int) *cache[K, V] {
	return &cache[K, V]{young: map[K]sized[V]{}, budget: budget / 2}
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.young[key]
	if !ok {
		if entry, ok = c.old[key]; ok {
			c.add(key, entry)
		}
	}
	return entry.value, ok
}

func (c *cache[K, V]) put(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, sized[V]{value, size + entrySize})
}

func (c *cache[K, V]) add(key K, entry sized[V]) {
	if c.size += entry.size; c.size > c.budget {
		c.young, c.old, c.size = map[K]sized[V]{}, c.young, entry.size
	}
	c.young[key] = entry
}

// remember3 caches the results of a pure function, but not its errors.
func remember3[V any](f func(a, b, c string) (V, error)) func(a, b, c string) (V, error) {
	results := newCache[[3]string, V](1 << 20)
	return func(a, b, c string) (V, error) {
		key := [3]string{a, b, c}
		if value, ok := results.get(key); ok {
			return value, nil
		}
		value, err := f(a, b, c)
		if err == nil {
			results.put(key, value, 2*(len(a)+len(b)+len(c)))
		}
		return value, err
	}
}

func remember2[V any](f func(a, b string) (V, error)) func(a, b string) (V, error) {
	remembered := remember3(func(a, b, _ string) (V, error) { return f(a, b) })
	return func(a, b string) (V, error) { return remembered(a, b, "") }
}

func remember1[V any](f func(string) (V, error)) func(string) (V, error) {
	remembered := remember3(func(a, _, _ string) (V, error) { return f(a) })
	return func(a string) (V, error) { return remembered(a, "", "") }
}
