package examiner

import (
	"context"
	"slices"
	"time"

	"zklocks/internal/crash"
	"zklocks/internal/findings"
	"zklocks/internal/profile"
	"zklocks/internal/recipe"
	"zklocks/internal/znode"
	"zklocks/model"
)

// Past is a source of what happened before a tree's moment.
type Past interface {
	// Replay profiles a stretch of time. The profiler has what was read, even beside an error. begins is the source's first moment.
	Replay(ctx context.Context, since, until time.Time, options profile.Options) (profiler *profile.Profiler, begins time.Time, err error)
	// Census is what the servers said of the sessions at the source's last moment, if it has that.
	Census(ctx context.Context) model.Census
	// OnLeadersClock reports that its times are the leader's, and not those of a machine that runs zklocks.
	OnLeadersClock() bool
}

// longestRead keeps years of logs from holding up an answer. What was read by then is used.
func (e *Examiner) longestRead() time.Duration {
	if e.sources.Patient {
		return 30 * time.Second
	}
	return 5 * time.Second
}

// earlier is what has been read of the past for one moment. It is never changed, only replaced.
//
// The last hour is read first and then the last day, as an election may have left no other trace.
// Enough for a nightly lock is read only when some hold is old enough for that to matter.
type earlier struct {
	// moment is the tree's when the reading began.
	moment time.Time
	holds  profile.Holds
	// byShape is of the last minutes, and is nil unless the past goes on up to moment.
	byShape *profile.Report
	// tallied is nil until the first span has been read.
	tallied *tallied
	// isLong says that some span had events enough to show a slowdown.
	isLong bool
	// unread are the spans that are left. Those up to alwaysRead are read even if no hold needs them.
	unread     []time.Duration
	alwaysRead time.Duration
	// reading says that a span is being read, and cutShort that a recent one was too long for that.
	reading, cutShort bool
	// followsMoves says that it will be read again if the tree is moved.
	followsMoves bool
}

func (e *Examiner) nothingRead() *earlier {
	past := &earlier{moment: e.now(), unread: []time.Duration{time.Hour, recipe.VacanciesKept, 100 * 24 * time.Hour}, alwaysRead: recipe.VacanciesKept}
	if e.sources.PastUnasked {
		past.alwaysRead = time.Hour
	}
	return past
}

func (past *earlier) addTo(evidence *findings.Evidence, now time.Time, offline bool) {
	holds := past.holds
	if now.Before(past.moment) { // the tree has been moved back since
		holds = holds.UpTo(now)
	}
	evidence.Holds = evidence.Holds.WithEarlier(holds)
	evidence.ShortPast = evidence.ShortPast && !past.isLong
	if now.Sub(past.moment).Abs() < time.Minute {
		evidence.ByShape = past.byShape
	}
	if past.cutShort {
		evidence.Limits = append(evidence.Limits, model.Limit{Kind: "past cut short",
			Text: "Not judged in full: lost locks and empty elections, as the past was too long to read. doctor --since reads all of a window."})
	}
	hasMoved := past.followsMoves && offline && !now.Equal(past.moment)
	if past.reading || hasMoved {
		evidence.Limits = append(evidence.Limits, model.Limit{Kind: "past being read",
			Text: "Not judged yet: lost locks, empty elections and usual holds, as the earlier time is still being read."})
	}
}

// ReadPast returns once it has read as much of the past as the tree now needs. It reads no span twice.
func (e *Examiner) ReadPast(ctx context.Context) {
	if e.sources.Past == nil {
		return
	}
	if e.earlier.Load() == nil {
		e.earlier.Store(e.nothingRead())
	}
	for past := *e.earlier.Load(); e.needsNextSpan(&past) && ctx.Err() == nil; {
		past.reading = true
		e.earlier.Store(new(past))
		e.readNextSpan(ctx, &past)
		past.reading = ctx.Err() != nil || e.needsNextSpan(&past)
		e.earlier.Store(new(past))
	}
	e.readForSlowdowns(ctx)
}

// FollowPast returns the work of reading the past in the background: when a hold grows old
// enough to need more of it, and anew whenever a tree of the past is moved.
func (e *Examiner) FollowPast() func(context.Context) {
	if e.sources.Past == nil {
		return func(context.Context) {}
	}
	e.startAgain()
	return func(ctx context.Context) {
		for ctx.Err() == nil {
			e.readUntilMoved(ctx)
			e.startAgain()
		}
	}
}

func (e *Examiner) startAgain() {
	past := e.nothingRead()
	past.reading, past.followsMoves = true, true
	e.earlier.Store(past)
}

func (e *Examiner) readUntilMoved(ctx context.Context) {
	ctx, moved := context.WithCancel(ctx)
	defer moved()
	if e.isOffline() {
		go crash.Guard(ctx, func() {
			defer moved()
			e.awaitMove(ctx)
		})()
	}
	// A hold grows old without any change to the tree.
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for ctx.Err() == nil {
		e.ReadPast(ctx)
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// awaitMove returns when the tree's moment is no longer the one whose past is being read.
func (e *Examiner) awaitMove(ctx context.Context) {
	changed := make(chan struct{}, 1)
	defer e.sources.Tree.OnChange(func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})()
	for moment := e.earlier.Load().moment; ctx.Err() == nil && e.now().Equal(moment); {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (e *Examiner) needsNextSpan(past *earlier) bool {
	return len(past.unread) > 0 && (past.unread[0] <= past.alwaysRead || e.lacksUsualHold(past.holds))
}

// lacksUsualHold reports an old holder whose shape has no usual hold.
func (e *Examiner) lacksUsualHold(earlier profile.Holds) bool {
	var shapes []string
	e.sources.Tree.ReadWithin(time.Minute, func(view model.View) {
		for parent, lock := range view.Locks() {
			holder := lock.FirstHolder()
			if holder != nil && !lock.Recipe().Election && view.Age(holder.Node()) >= profile.ShortestOverdue {
				shapes = append(shapes, znode.Shape(parent.Path()))
			}
		}
	})
	if len(shapes) == 0 {
		return false
	}
	known := e.heard().Holds().WithEarlier(earlier)
	return slices.ContainsFunc(shapes, func(shape string) bool { return known.OfShape(shape).Usual == 0 })
}

// readNextSpan notes only a read that ran out of time: a finding says for itself that it knows no usual hold.
func (e *Examiner) readNextSpan(ctx context.Context, past *earlier) {
	limited, cancel := context.WithTimeout(ctx, e.longestRead())
	defer cancel()
	span := past.unread[0]
	isFirst := span == time.Hour
	past.unread = past.unread[1:]
	options := profile.Options{Holds: true}
	if isFirst {
		options = ProfileOptions()
	}
	since := past.moment.Add(-span)
	profiler, begins, err := e.sources.Past.Replay(limited, since, past.moment, options)
	if err == nil && begins.After(since) { // there is nothing earlier
		past.unread = nil
	}
	if span <= past.alwaysRead && err != nil && limited.Err() != nil {
		past.cutShort = true
		past.alwaysRead = 0 // a longer span would run out of time too
	}
	read := profiler.Holds()
	past.tallied = past.tallied.withSpan(profiler.Tally(), past.moment, span)
	past.isLong = past.isLong || !isShort(profiler)
	reachesMoment := err == nil && past.moment.Sub(profiler.Totals().Until) <= findings.StreamLag
	if isFirst && reachesMoment {
		past.byShape = new(profiler.Report(profile.ByShape))
	}
	if err != nil {
		read.Open, read.Vacancies = nil, nil // a hold may have ended since, and an election may have a leader again
	} else {
		past.holds.Vacancies, past.holds.Nested = nil, nil // a longer span has all that a shorter one had
	}
	if e.sources.Past.OnLeadersClock() && !e.isOffline() {
		read.ForgetTimesOfOpenHolds()
	}
	past.holds = past.holds.WithEarlier(read)
}
