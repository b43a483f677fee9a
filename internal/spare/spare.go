// Package spare keeps values that are no longer in use, for code that would otherwise allocate one for each event.
package spare

// most is more than the open attempts usually rise and fall by, and about the parents that a busy server leaks in a second.
const most = 1024

// List is for one goroutine. Unlike a sync.Pool, it costs no atomic operation, and a value may be read until the next Take.
type List[T any] []*T

// Put takes a value that nothing refers to.
func (l *List[T]) Put(value *T) {
	if len(*l) < most {
		*l = append(*l, value)
	}
}

// Take gives a value that the caller must set in full.
func (l *List[T]) Take() *T {
	last := len(*l) - 1
	if last < 0 {
		return new(T)
	}
	value := (*l)[last]
	*l = (*l)[:last]
	return value
}
