package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"zklocks/internal/crash"
	"zklocks/internal/engine"
	"zklocks/internal/examiner"
	"zklocks/internal/findings"
	"zklocks/internal/profile"
	"zklocks/model"
)

// hearing gives a profiler the events up to each look.
type hearing interface {
	HearUpTo(ctx context.Context, at time.Time) error
	// Heard may be another after each HearUpTo.
	Heard() *profile.Profiler
	// EventsPerSecond is a mean.
	EventsPerSecond() float64
}

// looker judges the moments that it is given, in order.
type looker struct {
	backend  engine.Past
	root     string
	options  findings.Options
	episodes *findings.Episodes
	coverage findings.Coverage
	// lossesAfter is the time before the window.
	lossesAfter time.Time
	// nothingEarlier says that the source has nothing from before the window.
	nothingEarlier bool

	// hearing is nil for a recording without events.
	hearing hearing
	// playhead and examiner are nil until the source has given a tree.
	playhead *engine.Playhead
	examiner *examiner.Examiner
	// isRecorded says that the tree has no nodes but those of locks.
	isRecorded bool

	// lastLook is the last moment that was tried. Unless hasTree, none has had a tree since failedSince.
	lastLook, failedSince time.Time
	hasTree               bool
	// found are the findings of the last look, and due is when the next of its limits falls due, or zero.
	found []findings.Finding
	due   time.Time
	// contended are the shapes that had contention at that look, explained or not.
	contended []string
	// locks is for every look, and rows for those that also go through all the empty parents.
	locks, rows budget
}

// moveTo brings the tree and the profiler to a moment. gap is the one that would end there, or nil.
func (l *looker) moveTo(ctx context.Context, at time.Time, gap *profile.Gap) (noTree, err error) {
	// The tree and the profiler each read the events since the last look. So many are worth a second goroutine.
	const manyEvents = 200
	var listening sync.WaitGroup
	hear := func() { err = l.hearing.HearUpTo(ctx, at) }
	switch eventsSince := at.Sub(l.lastLook).Seconds() * l.eventsPerSecond(); {
	case l.hearing == nil:
	case eventsSince > manyEvents:
		listening.Go(crash.Guard(ctx, hear))
	default:
		hear()
	}
	noTree = l.moveTree(ctx, at, gap)
	listening.Wait()
	if l.hasTree || l.failedSince.IsZero() {
		l.failedSince = at
	}
	l.lastLook, l.hasTree = at, noTree == nil
	return noTree, cmp.Or(err, ctx.Err())
}

func (l *looker) moveTree(ctx context.Context, to time.Time, gap *profile.Gap) (err error) {
	if l.playhead == nil {
		if l.playhead, err = l.backend.OpenPlayhead(ctx, l.root, to); err != nil {
			return err
		}
		l.isRecorded = l.playhead.Tree().Status().Recorded
		l.examiner = l.backend.NewPatientExaminer(l.playhead.Tree(), l.heard, l.nothingEarlier)
		l.examiner.ReportLossesOnce(l.lossesAfter)
		return nil
	}
	moment := l.playhead.Moment()
	switch {
	case moment.After(to) && gap != nil: // an earlier move went on to the far side of this gap
		return errors.New(gap.Reason)
	case !to.After(moment):
		return nil
	}
	return l.playhead.Seek(ctx, to)
}

func (l *looker) eventsPerSecond() float64 {
	if l.hearing == nil {
		return 0
	}
	return l.hearing.EventsPerSecond()
}

func (l *looker) heard() *profile.Profiler {
	if l.hearing == nil {
		return nil
	}
	return l.hearing.Heard()
}

// examine judges the moment of moveTo, and reports whether its findings are others than those of the last.
func (l *looker) examine(ctx context.Context, at time.Time, last bool) (changed bool) {
	if heard := l.heard(); heard != nil {
		heard.Reach(at)
	}
	l.examiner.ReadPast(ctx)
	depth := examiner.LocksOnly
	if last || l.rows.allow(at).Equal(at) {
		depth = examiner.AllRows
	}
	report := l.examiner.Examine(l.options, depth)
	// The result has the gaps themselves, and says so if there are no events at all.
	report.Coverage.Limits = slices.DeleteFunc(report.Coverage.Limits, func(limit model.Limit) bool { return limit.Kind == findings.ContentionLimit })
	l.coverage.Widen(&report.Coverage)
	l.coverage.ShortPast = report.Coverage.ShortPast
	changed = l.episodes.Update(report.Findings, at)
	l.found, l.due, l.contended = report.Findings, report.Due, report.Contended

	l.playhead.Tree().ReadWithin(model.OrphansNotNeeded, func(view model.View) {
		lockNodes := 0
		for _, lock := range view.Locks() {
			lockNodes += len(lock.Queue())
		}
		l.locks.spend(at, lockNodes, lockNodesPerEvent*l.eventsPerSecond())
		if depth == examiner.AllRows {
			l.rows.spend(at, len(view.Entries()), rowsPerEvent*l.eventsPerSecond())
		}
	})
	return changed
}

// repeatLastLook is for a moment at which nothing can have changed.
func (l *looker) repeatLastLook(at time.Time) {
	if l.hasTree {
		l.episodes.Repeat(at)
	}
}
