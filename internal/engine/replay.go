package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/recording"
	"zklocks/internal/znode"
	"zklocks/model"
)

// Replay profiles a window of the past.
type Replay struct {
	Profiler *profile.Profiler

	events eventReader
	tree   *model.Tree
	window past.Window
}

// NewReplay prepares to profile what the source has of root.
func (p Past) NewReplay(ctx context.Context, root string, window past.Window, options profile.Options) *Replay {
	r := &Replay{tree: p.NewTree(root), window: window}
	r.events = p.eventsOf(r.tree)
	options.From = cmp.Or(r.reachBack(ctx, options.Takes), options.From)
	r.Profiler = newProfiler(r.tree, options)
	return r
}

func (p Past) eventsOf(tree *model.Tree) eventReader {
	return func(ctx context.Context, window past.Window, yield func(...znode.Event)) (past.Coverage, error) {
		return p.Source.Events(ctx, scopeOf(tree), window, withoutChroot(tree, yield))
	}
}

// reachBack starts the reading before the window if that dates its first holds. It gives the profiler's From.
func (r *Replay) reachBack(ctx context.Context, takes func(string) bool) (from time.Time) {
	window := r.window
	isBackward := !window.Until.IsZero() && window.Until.Before(window.Since)
	if !window.Since.IsZero() && !isBackward {
		r.window.Since = r.startOfFirstHolds(ctx, takes)
	}
	if r.window.Since.Before(window.Since) {
		return window.Since
	}
	return time.Time{}
}

// startOfFirstHolds is where to start reading so as to see the window's first holders acquire.
// That is when the oldest of them queued.
func (r *Replay) startOfFirstHolds(ctx context.Context, takes func(string) bool) time.Time {
	start := r.window.Since
	attempts, begins, whole := r.attemptsAt(ctx, start, takes)
	for _, a := range attempts {
		isUndatedHold := a.HeldBefore && !a.Recipe.Election
		queuedEarlier := a.Queued.Before(start) && !a.Queued.Before(begins)
		if whole && isUndatedHold && queuedEarlier {
			start = a.Queued
		}
	}
	if start.Before(r.window.Since) {
		if _, _, whole := r.attemptsAt(ctx, start, takes); !whole {
			return r.window.Since
		}
	}
	return start
}

// attemptsAt gives those that were open at a moment, and when the source begins.
// It drops any error, since Run meets it too.
func (r *Replay) attemptsAt(
	ctx context.Context, moment time.Time, takes func(string) bool,
) (attempts []profile.Attempt, begins time.Time, whole bool) {
	// What ends in that very millisecond is in the window too.
	observer := profile.Observer{Ended: func(a *profile.Attempt) { attempts = append(attempts, *a) }}
	profiler := newProfiler(r.tree, profile.Options{Takes: takes, Observer: observer})
	coverage, err := r.events(ctx, past.Window{Since: moment, Until: moment}, profiler.Apply)
	return append(attempts, profiler.Open()...), coverage.Begins, err == nil && profiler.Totals().GapsMet == 0
}

// Run feeds the profiler. If ctx ends first, that has what was read by then.
func (r *Replay) Run(ctx context.Context) (past.Coverage, error) {
	coverage, err := r.feed(ctx, r.Profiler.Apply)
	if err != nil {
		r.Profiler.Apply(znode.Event{Kind: znode.Partial, Reason: stoppedEarly})
	}
	return coverage, err
}

func (r *Replay) feed(ctx context.Context, apply func(...znode.Event)) (past.Coverage, error) {
	return inBatches(ctx, r.events, r.window, func(batch []znode.Event) bool {
		apply(batch...)
		return true
	})
}

// IsOnlyPolled reports the error of a window that was recorded from a server before 3.6.
// Such a window has moments, but no events.
func IsOnlyPolled(err error) bool { return errors.Is(err, recording.ErrOnlyPolled) }
