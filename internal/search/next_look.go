package search

import (
	"slices"
	"time"

	"zklocks/internal/profile"
)

const (
	// After longestUnseen without a look, the next part gets one, in case the marks have missed something that lasts.
	longestUnseen = 12 * time.Hour
	// The parents that a server's files show have no marks, so those are looked at this often while locks change.
	// For a time without changes, and the beginning of a window, the step is this share of that time.
	rowsStep, stepShare = time.Minute, 60
)

// nextLook is always after the last.
func (s *searcher) nextLook() time.Time {
	last := profile.SecondBefore(s.lastLook)
	switch {
	case !s.hasTree: // to try again may mean to read a snapshot, so that is done less and less often
		return s.lastLook.Add(max(time.Second, s.lastLook.Sub(s.failedSince)/4))
	case s.everySecond:
		return s.locks.allow((last + 1).Time())
	}
	s.addSlowMinutes()
	next := profile.SecondAfter(s.part.Profile.To) + 1
	if begins := s.part.Profile.From; begins.Sub(s.lastLook) >= longestUnseen { // a look there takes the least reading
		next = profile.SecondAfter(begins)
	}
	if at, ok := s.schedule.next(last); ok {
		next = min(next, at)
	}
	if at, ok := s.part.NextHandedOn(); ok {
		next = min(next, at)
	}
	if !s.due.IsZero() {
		next = min(next, profile.SecondAfter(s.due))
	}
	if at, ok := s.schedule.contention.lookAgain(); ok {
		next = min(next, at)
	}
	if !s.isRecorded {
		next = min(next, s.nextLookAtRows())
	}
	return profile.SecondAfter(s.locks.allow(max(next, last+1).Time())).Time()
}

// nextLookAtRows is for a tree that has empty parents too.
func (s *searcher) nextLookAtRows() profile.Second {
	last, minutes := profile.SecondBefore(s.lastLook), s.part.Profile.Marks.Minutes
	begun, _ := slices.BinarySearchFunc(minutes, last+1, func(m profile.MarkedMinute, at profile.Second) int { return int(m.Begins - at) })
	quiet := s.lastLook.Sub(s.part.Profile.From)
	if begun > 0 {
		quiet = s.lastLook.Sub(minutes[begun-1].Begins.Time())
	}
	step := max(min(rowsStep, s.lastLook.Sub(s.result.From)/stepShare), quiet/stepShare)
	next := profile.SecondBefore(s.lastLook.Add(step))
	if begun < len(minutes) {
		next = min(next, max(minutes[begun].Begins, last+profile.Second(rowsStep/time.Second)))
	}
	return max(next, profile.SecondAfter(s.rows.paidAt))
}

// addSlowMinutes waits for the examiner, which has the hours before the window.
func (s *searcher) addSlowMinutes() {
	if s.knowsSlowMinutes {
		return
	}
	s.knowsSlowMinutes = true
	var seconds []profile.Second
	for _, minute := range s.examiner.SlowMinutes(profile.Stretch{Since: s.part.Profile.From, Until: s.part.Profile.To}) {
		seconds = append(seconds, minute, minute+60)
	}
	s.schedule.add(seconds...)
}
