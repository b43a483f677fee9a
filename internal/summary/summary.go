// Package summary keeps what was worked out of each part of the past, so that a long window is read only once.
// A summary is a cache, never stored data: it is a function of its part alone, and one that is missing, stale or
// damaged is made again.
package summary

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"zklocks/internal/crash"
	"zklocks/internal/past"
)

// Kind is one way to sum up a part. T is stored with encoding/gob.
type Kind[T any] struct {
	// Name tells its summaries from those of other kinds. It must say all that Make goes by besides the part.
	Name string
	// Make reads a part. It may be called for several parts at once.
	Make func(ctx context.Context, part past.Window) (*T, error)
}

// mostAtOnce bounds the parts that are being read, and so the memory, on a machine with many cores.
const mostAtOnce = 4

// Each yields the summary of each part, in order, on the caller's goroutine. It stops at the first error.
// Every summary has been through gob, so that one just made is like one that was kept.
func Each[T any](ctx context.Context, cache *Cache, parts []past.Part, kind Kind[T], yield func(past.Part, *T) error) error {
	defer cache.trim()
	get := func(ctx context.Context, part past.Part) (*T, error) { return kind.get(ctx, cache, part) }
	return inOrder(ctx, parts, get, yield)
}

// inOrder works on several parts at once, and yields the results on the caller's goroutine.
func inOrder[T any](ctx context.Context, parts []past.Part, work func(context.Context, past.Part) (T, error), yield func(past.Part, T) error) error {
	type result struct {
		summary T
		err     error
	}
	ctx, cancel := context.WithCancel(ctx)
	var working sync.WaitGroup
	defer working.Wait()
	defer cancel()

	workers := min(runtime.GOMAXPROCS(0), mostAtOnce)
	turns := make(chan struct{}, workers)
	begin := func(part past.Part) <-chan result {
		done := make(chan result, 1)
		turns <- struct{}{}
		working.Go(crash.Guard(ctx, func() {
			summary, err := work(ctx, part)
			done <- result{summary, err}
			<-turns
		}))
		return done
	}

	progress := ProgressOf(ctx)
	progress.Expect(len(parts))
	results, last := make([]<-chan result, len(parts)), len(parts)-1
	want := func(i int) {
		if results[i] == nil {
			results[i] = begin(parts[i])
		}
	}
	for i, part := range parts {
		// One more than can be at work, so that none waits while the caller takes a summary.
		for ahead := i; ahead <= min(i+workers, last); ahead++ {
			want(ahead)
		}
		got := <-results[i]
		if parts[last].Key == "" { // it must be read, which can go on while the caller takes those that were kept
			want(last)
		}
		if got.err == nil {
			got.err = yield(part, got.summary)
		}
		if got.err != nil {
			return got.err
		}
		progress.Advance(1)
	}
	return nil
}

// get loads a part's summary, or makes and keeps it.
func (k Kind[T]) get(ctx context.Context, cache *Cache, part past.Part) (*T, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if part.Key == "" {
		cache = nil
	}
	id := idOf(k.Name, part)
	for kept := range cache.load(id) {
		if summary, err := decode[T](kept); err == nil {
			return summary, nil
		}
	}
	ctx, mayKeep := withDoubts(ctx)
	made, err := k.Make(ctx, part.Window)
	if err != nil {
		return nil, err
	}
	encoded, err := k.encode(made)
	if err != nil {
		return nil, err
	}
	if mayKeep() {
		cache.store(id, encoded)
	}
	return decode[T](encoded)
}

func (k Kind[T]) encode(summary *T) ([]byte, error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(summary); err != nil {
		return nil, fmt.Errorf("the summary %q cannot be encoded: %w", k.Name, err)
	}
	return encoded.Bytes(), nil
}

func decode[T any](encoded []byte) (*T, error) {
	summary := new(T)
	return summary, gob.NewDecoder(bytes.NewReader(encoded)).Decode(summary)
}

type doubtKey struct{}

// withDoubts gives the context for a reading, and a function that says afterwards whether its result may be kept.
func withDoubts(ctx context.Context) (reading context.Context, mayKeep func() bool) {
	var doubted atomic.Bool
	return context.WithValue(ctx, doubtKey{}, &doubted), func() bool { return !doubted.Load() && ctx.Err() == nil }
}

// DoNotKeep takes the context that Make was given. It says that the part may read differently
// another time though its key is the same, as when a file could not be read.
func DoNotKeep(ctx context.Context) {
	if doubted, ok := ctx.Value(doubtKey{}).(*atomic.Bool); ok {
		doubted.Store(true)
	}
}
