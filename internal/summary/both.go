package summary

import (
	"context"
	"errors"

	"zklocks/internal/past"
)

// errCacheFull ends KeepBoth, as more summaries would push out the first before they were used.
var errCacheFull = errors.New("the cache has no room for more")

// KeepBoth makes the summaries of two kinds that the cache lacks, for as long as that has room. makeBoth
// is for a part that lacks both, and must give what each kind's Make would.
func KeepBoth[A, B any](
	ctx context.Context, cache *Cache, parts []past.Part, a Kind[A], b Kind[B], makeBoth func(context.Context, past.Window) (*A, *B, error),
) error {
	if cache == nil {
		return nil
	}
	defer cache.trim()
	keep := func(ctx context.Context, part past.Part) (share float64, err error) {
		if part.Key == "" {
			return 0, nil
		}
		var first *A
		var second *B
		ctx, mayKeep := withDoubts(ctx)
		switch hasA, hasB := cache.has(idOf(a.Name, part)), cache.has(idOf(b.Name, part)); {
		case !hasA && !hasB:
			first, second, err = makeBoth(ctx, part.Window)
		case !hasA:
			first, err = a.Make(ctx, part.Window)
		case !hasB:
			second, err = b.Make(ctx, part.Window)
		}
		if err != nil || !mayKeep() {
			return 0, err
		}
		return a.keep(cache, part, first) + b.keep(cache, part, second), nil
	}
	const mostOfCache = 0.5
	var taken float64
	err := inOrder(ctx, parts, keep, func(_ past.Part, share float64) error {
		if taken += share; taken > mostOfCache {
			return errCacheFull
		}
		return nil
	})
	if errors.Is(err, errCacheFull) {
		return nil
	}
	return err
}

// keep takes a summary, which may be nil. It gives what Cache.store does.
func (k Kind[T]) keep(cache *Cache, part past.Part, summary *T) (share float64) {
	if summary == nil {
		return 0
	}
	encoded, err := k.encode(summary)
	if err != nil {
		return 1
	}
	return cache.store(idOf(k.Name, part), encoded)
}
