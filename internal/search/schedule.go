package search

import (
	"slices"
	"time"

	"zklocks/internal/engine"
	"zklocks/internal/findings"
	"zklocks/internal/profile"
	"zklocks/internal/recipe"
)

// schedule turns the outlines of a window's parts, which hold for any options, into the seconds that one search looks at.
type schedule struct {
	options findings.Options
	// seconds are in order. Those that are left at the end of a part are for the next.
	seconds []profile.Second
	// These are of the parts so far, as one look can stand for many.
	unclear         map[recipe.ID]bool
	longestUnjudged time.Duration
	contention      contentionSchedule
}

func (s *schedule) add(seconds ...profile.Second) {
	s.seconds = append(s.seconds, seconds...)
	slices.Sort(s.seconds)
	s.seconds = slices.Compact(s.seconds)
}

// next gives the first second after another, which must not be earlier than at the last call.
func (s *schedule) next(after profile.Second) (at profile.Second, ok bool) {
	passed, _ := slices.BinarySearch(s.seconds, after+1)
	if s.seconds = s.seconds[passed:]; len(s.seconds) == 0 {
		return 0, false
	}
	return s.seconds[0], true
}

// addPart leaves out the marks of elections and lost locks, which depend on what has been heard by then.
func (s *schedule) addPart(part *engine.SkimmedPart, isFirst bool) {
	marks := &part.Profile.Marks
	s.add(slices.Concat(marks.Seconds, s.pastLimit(part), s.firstOfTheirKind(marks), s.contention.addPart(part, isFirst))...)
}

// pastLimit gives the seconds at which a hold or a wait may pass --long-held, or an earlier part's hold grows old.
func (s *schedule) pastLimit(part *engine.SkimmedPart) (seconds []profile.Second) {
	for _, minute := range part.Profile.Marks.Minutes {
		if minute.Longest >= s.options.LongHeld {
			for second := range profile.Second(61) {
				seconds = append(seconds, minute.Begins+second)
			}
		}
	}
	old := min(s.options.LongHeld, profile.ShortestOverdue)
	for _, began := range part.Memory.HoldsBegan(&part.Profile, old) {
		seconds = append(seconds, profile.SecondAfter(began.Add(old)))
	}
	return seconds
}

// firstOfTheirKind gives the seconds that may add to what the result says was not judged.
func (s *schedule) firstOfTheirKind(marks *profile.Marks) (seconds []profile.Second) {
	if s.unclear == nil {
		s.unclear = map[recipe.ID]bool{}
	}
	for id, at := range marks.Unclear {
		if !s.unclear[id] {
			s.unclear[id], seconds = true, append(seconds, at)
		}
	}
	for _, end := range marks.UnjudgedEnds {
		if end.Held > s.longestUnjudged && !s.options.Ignore.Cover(end.Lock) {
			s.longestUnjudged, seconds = end.Held, append(seconds, end.At)
		}
	}
	return seconds
}
