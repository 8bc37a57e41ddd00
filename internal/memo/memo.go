// Package memo keeps results for reuse: in caches of bounded size, and on trails.
package memo

import "sync"

// A Cache holds about its budget of bytes at most. When the young half is full
// the old half goes, with whatever was not asked for in the meantime.
type Cache[K comparable, V any] struct {
	mu           sync.Mutex
	young, old   map[K]sized[V]
	size, budget int
}

type sized[V any] struct {
	value V
	size  int
}

// EntrySize is roughly what an entry costs beside its content.
const EntrySize = 128

// New returns a cache that is safe for concurrent use.
func New[K comparable, V any](budget int) *Cache[K, V] {
	return &Cache[K, V]{young: map[K]sized[V]{}, budget: budget / 2}
}

// Get returns the value under a key, if it is still there.
func (c *Cache[K, V]) Get(key K) (V, bool) {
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

// Put stores a value that takes about size bytes.
func (c *Cache[K, V]) Put(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, sized[V]{value, size + EntrySize})
}

func (c *Cache[K, V]) add(key K, entry sized[V]) {
	if c.size += entry.size; c.size > c.budget {
		c.young, c.old, c.size = map[K]sized[V]{}, c.young, entry.size
	}
	c.young[key] = entry
}

// Func3 caches the results of a pure function, but not its errors.
func Func3[V any](f func(a, b, c string) (V, error)) func(a, b, c string) (V, error) {
	return within(1<<20, f)
}

// fileSize is the size above which an argument is likely a file, which comes again as it is.
const fileSize = 32 << 10

// Func1 is like [Func3], with room for files of up to some megabytes. Other
// arguments do not get that room: they are many, and few of them come again.
func Func1[V any](f func(string) (V, error)) func(string) (V, error) {
	first := func(a, _, _ string) (V, error) { return f(a) }
	small, files := Func3(first), within(32<<20, first)
	return func(a string) (V, error) {
		if len(a) > fileSize {
			return files(a, "", "")
		}
		return small(a, "", "")
	}
}

func within[V any](budget int, f func(a, b, c string) (V, error)) func(a, b, c string) (V, error) {
	results := New[[3]string, V](budget)
	return func(a, b, c string) (V, error) {
		key := [3]string{a, b, c}
		if value, ok := results.Get(key); ok {
			return value, nil
		}
		value, err := f(a, b, c)
		if err == nil {
			results.Put(key, value, 2*(len(a)+len(b)+len(c)))
		}
		return value, err
	}
}

// Func2 is like [Func3].
func Func2[V any](f func(a, b string) (V, error)) func(a, b string) (V, error) {
	remembered := Func3(func(a, b, _ string) (V, error) { return f(a, b) })
	return func(a, b string) (V, error) { return remembered(a, b, "") }
}
