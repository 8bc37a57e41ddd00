package memo

import "sync"

// Once keeps the first outcome for each key, and has no bound. The zero Once is empty, and safe for concurrent use.
type Once[K comparable, V any] struct{ outcomes sync.Map }

// Do returns the outcome for a key. It calls compute if it is the first to ask, and else waits for that one.
func (o *Once[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	outcome, ok := o.outcomes.Load(key)
	if !ok {
		outcome, _ = o.outcomes.LoadOrStore(key, sync.OnceValues(compute))
	}
	return outcome.(func() (V, error))()
}
