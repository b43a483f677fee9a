// Package search lists the findings of a window of the past. It runs the checks of the live screen on
// the tree of each second at which the parts' outlines show that a finding may begin, change or end.
// In busy logs it takes every second, and no outlines.
package search

import (
	"context"
	"fmt"
	"slices"
	"time"

	"zklocks/internal/engine"
	"zklocks/internal/examiner"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/text"
)

// staleRecording is how long before the present a recording must end to show that it has stopped. One that goes on
// is behind by a flush, and by the wait for the last event.
const staleRecording = 3 * time.Second

// Window searches what the source has of root.
func Window(ctx context.Context, backend engine.Past, root string, window past.Window, options findings.Options) (*Result, error) {
	return newSearcher(backend, root, window, options).divideAndRun(ctx)
}

// InParts is Window for a caller that has cut the window up already.
func InParts(ctx context.Context, backend engine.Past, parts *engine.Parts, options findings.Options) (*Result, error) {
	return newSearcher(backend, parts.Root(), parts.Window, options).run(ctx, parts)
}

// EverySecond is Window without its shortcuts, as it is for busy logs. It is what tests hold the shortcuts to.
func EverySecond(ctx context.Context, backend engine.Past, root string, window past.Window, options findings.Options) (*Result, error) {
	s := newSearcher(backend, root, window, options)
	s.everySecond = true
	return s.divideAndRun(ctx)
}

// searcher is one search.
type searcher struct {
	window past.Window
	// sourceBegins is the first moment that the source has, in the window or before it.
	sourceBegins time.Time
	everySecond  bool
	result       Result
	schedule     schedule
	// part has the next moment. It is nil with everySecond.
	part *engine.SkimmedPart
	// knowsSlowMinutes says that the schedule has those of the present part.
	knowsSlowMinutes bool
	looker

	// now is the time up to which the window has been searched. It is zero before the first part.
	now time.Time
	// gap is the stretch that is not being judged, or nil.
	gap *profile.Gap
}

func newSearcher(backend engine.Past, root string, window past.Window, options findings.Options) *searcher {
	return &searcher{
		window: window, result: Result{Root: root, From: window.Since}, schedule: schedule{options: options},
		looker: looker{backend: backend, root: root, options: options, episodes: findings.NewEpisodes()},
	}
}

func (s *searcher) divideAndRun(ctx context.Context) (*Result, error) {
	parts, err := s.backend.Parts(ctx, s.root, s.window)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, parts)
}

func (s *searcher) run(ctx context.Context, parts *engine.Parts) (*Result, error) {
	options := examiner.ProfileOptions()
	options.OpenShapesOnly = true
	s.sourceBegins = parts.Begins()
	byOutlines, err := GoesByOutlines(ctx, parts)
	if err != nil {
		return nil, err
	}
	search := s.searchByOutlines
	if s.everySecond || !byOutlines {
		search = s.searchEverySecond
	}
	coverage, err := search(ctx, parts, options)
	if engine.IsOnlyPolled(err) {
		err = s.searchPolls(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.finish(coverage, parts.Listed)
	return &s.result, ctx.Err()
}

func (s *searcher) searchByOutlines(ctx context.Context, parts *engine.Parts, options profile.Options) (past.Coverage, error) {
	var read []past.Coverage
	err := parts.Skim(ctx, options, func(part *engine.SkimmedPart) error {
		read = append(read, part.Coverage)
		return s.searchPart(ctx, part)
	})
	if err != nil {
		return past.Coverage{}, err
	}
	return parts.Join(read), nil
}

// noEventsLimit is the kind of model.Limit which says that a recording had only polls.
const noEventsLimit = "no events"

// searchPolls is for a recording without events, in which any second may differ from the one before.
func (s *searcher) searchPolls(ctx context.Context) error {
	recorded, err := s.backend.Extent(ctx, s.root)
	if err != nil {
		return err
	}
	from, to := later(s.window.Since, recorded.From), recorded.To
	if !s.window.Until.IsZero() {
		to = earlier(to, s.window.Until)
	}
	s.everySecond, s.hearing = true, nil
	s.begin(from)
	err = s.searchStretch(ctx, from, to, windowEnds)
	s.coverage.Note(noEventsLimit, "Not judged: contention, usual holds and lost locks, as the recording has no events.")
	return err
}

func (s *searcher) searchPart(ctx context.Context, part *engine.SkimmedPart) error {
	outline := &part.Profile
	s.result.Attempts += outline.Ended
	s.schedule.addPart(part, s.now.IsZero())
	s.part, s.hearing, s.knowsSlowMinutes = part, part, false
	if s.now.IsZero() {
		s.begin(outline.From)
	}
	for _, gap := range outline.Gaps {
		if s.hasTimeBefore(gap.From) {
			if err := s.searchStretch(ctx, s.now, gap.From, atGap(gap)); err != nil {
				return err
			}
		}
		s.beginGap(later(gap.From, s.now), gap.Reason)
		if s.now = later(s.now, gap.To); gap.To.IsZero() {
			return nil
		}
	}
	if part.IsLast {
		return s.searchStretch(ctx, s.now, later(s.now, outline.To), windowEnds)
	}
	err := s.searchStretch(ctx, s.now, later(s.now, outline.To), partEnds)
	if at, ok := part.NextHandedOn(); ok { // it is in the part's last second
		s.schedule.add(at)
	}
	return err
}

// hasTimeBefore reports that there is something to judge before a gap.
func (s *searcher) hasTimeBefore(gap time.Time) bool {
	return gap.After(s.now) || s.gap == nil && gap.After(s.result.From)
}

// ending is what comes at the end of a stretch without gaps.
type ending uint8

const (
	partEnds ending = iota
	gapBegins
	windowEnds
)

// isLastLook takes the time of a look, and that at which the stretch ends.
func (end ending) isLastLook(at, to time.Time) bool { return end == windowEnds && at.Equal(to) }

func atGap(gap profile.Gap) ending {
	if gap.To.IsZero() {
		return windowEnds
	}
	return gapBegins
}

// begin takes the time of the window's first event.
func (s *searcher) begin(first time.Time) {
	r := &s.result
	if r.From.IsZero() {
		r.From = first
	}
	s.nothingEarlier = !s.sourceBegins.Before(r.From)
	s.now, s.lossesAfter = r.From, r.From.Add(-time.Nanosecond)
	if first.Sub(r.From) >= time.Second {
		s.beginGap(r.From, "the source begins later")
		s.now = first
	}
}

// searchStretch takes a time without gaps.
func (s *searcher) searchStretch(ctx context.Context, from, to time.Time, end ending) error {
	if s.gap != nil && s.canResumeUnseen() {
		s.endGap(from)
		s.repeatLastLook(from)
	} else if s.gap != nil || s.lastLook.IsZero() {
		if err := s.look(ctx, from, end.isLastLook(from, to)); err != nil {
			return err
		}
	}
	return s.lookOn(ctx, from, to, end)
}

// lookOn is for a stretch that has had its first look.
func (s *searcher) lookOn(ctx context.Context, from, to time.Time, end ending) error {
	s.now = to
	for {
		at := later(from, s.nextLook())
		// No whole second comes after a change just before a gap.
		isDueAtGap := end == gapBegins && !at.After(profile.SecondAfter(to).Time())
		if (end == windowEnds || isDueAtGap) && to.After(s.lastLook) {
			at = earlier(at, to)
		}
		if at.After(to) {
			return nil
		}
		if err := s.look(ctx, at, end.isLastLook(at, to)); err != nil {
			return err
		}
	}
}

// canResumeUnseen reports that a gap cannot have changed the findings, unless a mark says so.
func (s *searcher) canResumeUnseen() bool {
	isOfNodes := func(f findings.Finding) bool { return !f.IsOfRates() }
	return !s.everySecond && s.hasTree && s.isRecorded && s.due.IsZero() && !slices.ContainsFunc(s.found, isOfNodes)
}

// look judges one moment. It fails only if the events cannot be read.
func (s *searcher) look(ctx context.Context, at time.Time, last bool) error {
	noTree, err := s.moveTo(ctx, at, s.gap)
	switch {
	case err != nil:
		return err
	case noTree != nil:
		s.beginGap(at, noTree.Error())
		return nil
	}
	s.endGap(at)
	s.result.Looks++
	changed := s.examine(ctx, at, last)
	if s.everySecond { // which has no use for a schedule
		return nil
	}
	if changed {
		// What no mark has foretold may end without one, and it takes some looks to open a finding.
		second := profile.SecondBefore(at)
		s.schedule.add(second+1, second+2, second+3, second+8)
	}
	s.schedule.contention.noteLook(at, s.contended)
	return nil
}

func (s *searcher) beginGap(at time.Time, reason string) {
	if s.gap == nil {
		s.repeatLastLook(at)
		s.gap = &profile.Gap{From: at, Reason: reason}
		s.episodes.Interrupt()
	}
}

func (s *searcher) endGap(at time.Time) {
	if s.gap != nil {
		s.gap.To = at
		s.result.Gaps = append(s.result.Gaps, *s.gap)
		s.gap = nil
	}
}

func (s *searcher) finish(read past.Coverage, present time.Time) {
	r := &s.result
	r.To = later(s.now, s.window.Until)
	source := s.backend.Source.Describe()
	if r.To.After(present) {
		r.To = later(s.now, present)
	} else if source.ReachesPresent && s.window.Until.IsZero() && present.Sub(s.now) >= staleRecording {
		r.To = present
	}
	if r.To.Sub(s.now) >= time.Second {
		s.beginGap(s.now, source.EndReason)
	}
	s.endGap(r.To)
	for _, part := range read.Twice {
		from := later(part.From, r.From)
		r.Gaps = append(r.Gaps, profile.Gap{From: from, To: from, Reason: part.Reason})
	}
	slices.SortStableFunc(r.Gaps, func(a, b profile.Gap) int { return a.From.Compare(b.From) })

	r.Coverage, r.Notices, r.nothingEarlier = s.coverage, read.Notices, s.nothingEarlier
	// The last look of a long window has heard only the minutes before it, and knows the rest from the outlines.
	r.Coverage.ShortPast = r.Coverage.ShortPast && r.To.Sub(r.From) < profile.LeastForSlowdown
	r.Episodes, r.LeftOut = s.episodes.Finish()
	if r.Attempts > 0 { // a lock that is held for a moment is seldom there at a look
		r.Coverage.Locks = max(r.Coverage.Locks, 1)
	}
	if delay := s.locks.longestDelay; delay > 2*time.Second {
		r.Coverage.Note("slow looks", fmt.Sprintf(
			"Not judged: what lasted less than %s, as there were too many lock nodes to look more often. A narrower PATH has fewer.", text.Duration(delay)))
	}
	if delay := s.rows.longestDelay; delay > time.Minute {
		r.Notices = append(r.Notices, "there are so many parents that leaks and other faults of empty parents are dated only to within "+text.Duration(delay))
	}
}
