package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/summary"
)

// SkimmedPart is one part of a window, of which only as much is read as its user asks for.
type SkimmedPart struct {
	*Outline
	// Memory has what the parts before it showed.
	Memory *profile.Memory
	IsLast bool

	profiler *profile.Profiler
	parts    *Parts
	window   past.Window
	options  profile.Options
	// handedOn are the marks of elections and of lost locks that have not been heard, in order.
	handedOn  []handedOnMark
	heardUpTo time.Time
	// hearsAll says that the part has news of usual holds, so that nothing of it may be skipped.
	hearsAll bool
	// stream is nil until the reading begins.
	stream *pulledStream
}

// handedOnMark has the shape of an election, or "" for a lost lock.
type handedOnMark struct {
	at    profile.Second
	shape string
}

// Skim goes through the parts in order, by their outlines. The profilers have options, which need Holds.
func (p *Parts) Skim(ctx context.Context, options profile.Options, visit func(*SkimmedPart) error) error {
	options.Earlier = profile.NewMemory()
	left := len(p.All)
	return summary.Each(ctx, p.Cache, p.All, p.outlines(), func(part past.Part, outline *Outline) error {
		left--
		s := &SkimmedPart{
			Outline: outline, Memory: options.Earlier, profiler: p.NewProfiler(options), IsLast: left == 0,
			parts: p, window: part.Window, options: options, handedOn: handedOnMarks(&outline.Profile.Marks), heardUpTo: outline.Profile.From,
		}
		if s.IsLast { // the source may have grown since
			s.window.Until = outline.Profile.To
		}
		defer func() { s.stream.close() }()
		s.Memory.Begin(&outline.Profile)
		if err := visit(s); err != nil || s.IsLast {
			return err
		}
		for at, ok := s.NextHandedOn(); ok; at, ok = s.NextHandedOn() {
			if err := s.HearUpTo(ctx, at.Time()); err != nil {
				return err
			}
		}
		s.Memory.End(&outline.Profile)
		return ctx.Err()
	})
}

func handedOnMarks(marks *profile.Marks) (all []handedOnMark) {
	for _, at := range marks.Losses {
		all = append(all, handedOnMark{at: at})
	}
	for shape, seconds := range marks.Elections {
		for _, at := range seconds {
			all = append(all, handedOnMark{at, shape})
		}
	}
	slices.SortFunc(all, func(a, b handedOnMark) int { return cmp.Compare(a.at, b.at) })
	return all
}

// NextHandedOn gives the next mark of an election or a lost lock that has not been heard.
// It passes over the elections of jobs, once enough of those are known.
func (s *SkimmedPart) NextHandedOn() (at profile.Second, ok bool) {
	for ; len(s.handedOn) > 0; s.handedOn = s.handedOn[1:] {
		mark := s.handedOn[0]
		isHeard := s.stream != nil && !mark.at.Time().After(s.heardUpTo)
		if !isHeard && (mark.shape == "" || !s.Memory.PassOver(mark.shape, mark.at.Time())) {
			return mark.at, true
		}
	}
	return 0, false
}

// Heard goes on from Memory, and has heard what HearUpTo has read. That may replace it.
func (s *SkimmedPart) Heard() *profile.Profiler { return s.profiler }

// EventsPerSecond is the mean of the part.
func (s *SkimmedPart) EventsPerSecond() float64 {
	return float64(s.Events) / max(s.Profile.To.Sub(s.Profile.From).Seconds(), 1)
}

// leadIn is how much the profiler hears before a time that it has skipped to. It covers the examiner's profile.
const leadIn = 6 * time.Minute

// HearUpTo gives the profiler the events up to and with a time. It skips a long stretch without marks, if that tells nothing new.
func (s *SkimmedPart) HearUpTo(ctx context.Context, at time.Time) error {
	for {
		next := at
		if mark, ok := s.NextHandedOn(); ok && mark.Time().Before(at) {
			next = mark.Time()
		}
		if !s.hearsAll && next.Sub(s.heardUpTo) > 2*leadIn {
			s.skipTo(next.Add(-leadIn))
		}
		if s.stream == nil {
			s.stream = s.parts.pull(ctx, s.window)
		}
		if err := s.stream.upTo(next, s.profiler.Apply); err != nil {
			return err
		}
		if s.heardUpTo = next; next.Equal(at) {
			return nil
		}
	}
}

func (s *SkimmedPart) skipTo(at time.Time) {
	if s.hearsAll = !s.Memory.KnowsHoldsOf(&s.Profile); s.hearsAll {
		return
	}
	for _, gap := range slices.Backward(s.Profile.Gaps) {
		if !at.Before(gap.From) && (gap.To.IsZero() || !at.After(gap.To)) { // a stream cannot begin there
			at = gap.From.Add(-time.Second)
		}
	}
	if !at.After(s.heardUpTo) {
		return
	}
	s.stream.close()
	s.Memory.TakeOver(s.profiler)
	s.stream, s.window.Since, s.profiler = nil, at, s.parts.NewProfiler(s.options)
}
