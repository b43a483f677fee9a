package engine

import (
	"cmp"
	"context"
	"iter"
	"time"

	"zklocks/internal/crash"
	"zklocks/internal/past"
	"zklocks/internal/summary"
	"zklocks/internal/znode"
)

// pulledStream is the events of a window, for a reader that takes them a stretch at a time.
type pulledStream struct {
	next func() ([]znode.Event, bool)
	stop func()
	// rest is that of the last batch.
	rest []znode.Event
	err  error
}

func (p *Parts) pull(ctx context.Context, window past.Window) *pulledStream {
	s := new(pulledStream)
	s.next, s.stop = iter.Pull(func(yield func([]znode.Event) bool) { _, s.err = inBatches(ctx, p.Events, window, yield) })
	return s
}

// upTo goes on up to and with a time.
func (s *pulledStream) upTo(at time.Time, apply func(...znode.Event)) error {
	for more := true; more; s.rest, more = s.next() {
		due := znode.UpTo(s.rest, at)
		apply(due...)
		if s.rest = s.rest[len(due):]; len(s.rest) > 0 {
			return nil
		}
	}
	return s.err
}

// close takes nil too.
func (s *pulledStream) close() {
	if s != nil {
		s.stop()
	}
}

// eventReader gives the stream of a window, with a tree's paths.
type eventReader func(ctx context.Context, window past.Window, yield func(...znode.Event)) (past.Coverage, error)

// Batch is some events of a stream, on loan.
type Batch struct {
	Events []znode.Event
	buffer []znode.Event
	empty  chan<- []znode.Event
}

// GiveBack lets the reader fill the batch again. Any goroutine may call it, once.
func (b Batch) GiveBack() { b.empty <- b.buffer }

// MostBorrowed batches hold a second of a busy server.
const MostBorrowed = 24

// ReadThrough gives the whole window as one stream. No batch is empty. At most MostBorrowed may be out when visit returns.
func (p *Parts) ReadThrough(ctx context.Context, visit func(Batch) error) (past.Coverage, error) {
	progress, ahead := summary.ProgressOf(ctx), p.All
	progress.Expect(len(ahead))
	var failure error
	coverage, err := lendBatches(ctx, p.Events, p.Window, 2*MostBorrowed, func(batch Batch) bool {
		for ; len(ahead) > 1 && batch.Events[0].Time.After(ahead[0].Until); ahead = ahead[1:] {
			progress.Advance(1)
		}
		failure = visit(batch)
		return failure == nil
	})
	if err := cmp.Or(failure, err); err != nil {
		return past.Coverage{}, err
	}
	progress.Advance(len(ahead))
	return p.Join([]past.Coverage{coverage}), nil
}

// inBatches is for a caller that is done with each batch when yield returns.
func inBatches(ctx context.Context, read eventReader, window past.Window, yield func([]znode.Event) bool) (past.Coverage, error) {
	const few = 3 // which stay in the processor's cache
	return lendBatches(ctx, read, window, few, func(batch Batch) bool {
		defer batch.GiveBack()
		return yield(batch.Events)
	})
}

// lendBatches reads on another goroutine, as that takes about as long as to profile.
func lendBatches(ctx context.Context, read eventReader, window past.Window, batches int, yield func(Batch) bool) (coverage past.Coverage, err error) {
	const batchSize = 1024
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	full, empty := make(chan []znode.Event, batches), make(chan []znode.Event, batches)
	for range batches {
		empty <- make([]znode.Event, 0, batchSize)
	}
	go crash.Guard(ctx, func() {
		batch := <-empty
		coverage, err = read(ctx, window, func(events ...znode.Event) {
			if batch = append(batch, events...); len(batch) == batchSize {
				full <- batch
				batch = <-empty
			}
		})
		full <- batch
		close(full)
	})()
	wanted := true
	for events := range full {
		if batch := (Batch{events, events[:0], empty}); !wanted || len(events) == 0 {
			batch.GiveBack()
		} else if wanted = yield(batch); !wanted {
			cancel()
		}
	}
	return coverage, err
}
