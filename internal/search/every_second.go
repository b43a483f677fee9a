package search

import (
	"context"
	"slices"
	"time"

	"zklocks/internal/engine"
	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/znode"
)

// busyLogs is the rate of transactions from which a look at every second costs less than the outlines that would spare it.
// Those take a reading of their own, and the logs must be replayed for the tree all the same.
const busyLogs = 1500

// GoesByOutlines reports that a search of some parts needs their outlines.
func GoesByOutlines(ctx context.Context, parts *engine.Parts) (bool, error) {
	rate, err := parts.ReplayedPerSecond(ctx)
	return rate < busyLogs, err
}

// wholeStream is the hearing of one profiler that takes all the events of a window.
type wholeStream struct {
	profiler *profile.Profiler
	// unheard are the batches since the last look. They wait for the next, so as to be heard while the tree moves.
	unheard []engine.Batch
	// The batches so far have so many events, from first to latest.
	events        int
	first, latest time.Time
	// inGap says that they end in one. hasLooked says that there has been a look since the last gap, or since the start.
	inGap, hasLooked bool
}

func (w *wholeStream) Heard() *profile.Profiler { return w.profiler }

func (w *wholeStream) HearUpTo(_ context.Context, at time.Time) error {
	finished := 0
	for i := range w.unheard {
		batch := &w.unheard[i]
		heard := znode.UpTo(batch.Events, at)
		w.profiler.Apply(heard...)
		if batch.Events = batch.Events[len(heard):]; len(batch.Events) > 0 || i == len(w.unheard)-1 {
			break // searchBatch may still be reading the last
		}
		finished++
	}
	w.giveBack(finished)
	return nil
}

func (w *wholeStream) hearAll() {
	for _, batch := range w.unheard {
		w.profiler.Apply(batch.Events...)
	}
	w.giveBack(len(w.unheard))
}

// giveBack comes after the hearing. The reader then works during the look's examination, and does not hold the profiler up.
func (w *wholeStream) giveBack(batches int) {
	for _, batch := range w.unheard[:batches] {
		batch.GiveBack()
	}
	w.unheard = slices.Delete(w.unheard, 0, batches)
}

func (w *wholeStream) EventsPerSecond() float64 {
	return float64(w.events) / max(w.latest.Sub(w.first).Seconds(), 1)
}

// searchEverySecond reads the window once, and needs no outlines.
func (s *searcher) searchEverySecond(ctx context.Context, parts *engine.Parts, options profile.Options) (past.Coverage, error) {
	w := &wholeStream{profiler: parts.NewProfiler(options)}
	s.everySecond, s.hearing = true, w
	coverage, err := parts.ReadThrough(ctx, func(batch engine.Batch) error {
		if s.now.IsZero() {
			w.first = batch.Events[0].Time
			s.begin(w.first)
		}
		w.unheard, w.events = append(w.unheard, batch), w.events+len(batch.Events)
		return s.searchBatch(ctx, w, batch.Events)
	})
	if err == nil && !w.inGap {
		err = s.searchOn(ctx, w, later(s.now, w.latest), windowEnds)
	}
	w.hearAll()
	s.result.Attempts = w.profiler.Totals().Ended
	return coverage, err
}

func (s *searcher) searchBatch(ctx context.Context, w *wholeStream, batch []znode.Event) error {
	for i := range batch {
		switch e := &batch[i]; {
		case e.Kind == znode.Gap && !w.inGap:
			if s.hasTimeBefore(e.Time) {
				if err := s.searchOn(ctx, w, e.Time, gapBegins); err != nil {
					return err
				}
			}
			s.beginGap(later(e.Time, s.now), e.Reason)
			w.inGap, w.hasLooked = true, false
		case e.Kind.MovesClock():
			if w.inGap {
				w.inGap, s.now = false, later(s.now, e.Time)
			}
			w.latest = later(w.latest, e.Time)
		}
	}
	// The next batch may have more events of the latest instant.
	if whole := w.latest.Add(-time.Nanosecond); !w.inGap && whole.After(s.now) {
		if err := s.searchOn(ctx, w, whole, partEnds); err != nil {
			return err
		}
	}
	if len(w.unheard) >= engine.MostBorrowed {
		w.hearAll()
	}
	return nil
}

// searchOn goes on from s.now, through a time without gaps.
func (s *searcher) searchOn(ctx context.Context, w *wholeStream, to time.Time, end ending) error {
	if w.hasLooked {
		return s.lookOn(ctx, s.now, to, end)
	}
	w.hasLooked = true
	return s.searchStretch(ctx, s.now, to, end)
}
