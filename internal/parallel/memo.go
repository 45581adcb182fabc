package parallel

import "sync"

// Memo computes each key's value once, however many goroutines ask. The zero value is ready.
type Memo[K comparable, V any] struct{ values sync.Map }

// Get returns the key's value. It waits if another goroutine is computing that.
func (m *Memo[K, V]) Get(key K, compute func() V) V {
	value, ok := m.values.Load(key)
	if !ok {
		value, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() V)()
}
