package run

import "sync"

// memoized computes each value once. The zero memoized is ready to use.
type memoized[K comparable, V any] struct{ entries sync.Map }

func (m *memoized[K, V]) get(key K, compute func() V) V {
	entry, _ := m.entries.LoadOrStore(key, sync.OnceValue(compute))
	return entry.(func() V)()
}
