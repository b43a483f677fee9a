package profile

import (
	"cmp"
	"slices"
	"time"

	"zklocks/internal/znode"
)

// Summariser reads one part of a window, for a Sum.
type Summariser struct {
	profiler *Profiler
	places   *Places
	minutes  minutes

	edges []edge
	// everyEdge keeps even those that did not change.
	everyEdge bool
}

func newSummariser(profiler *Profiler, since time.Time) *Summariser {
	s := &Summariser{profiler: profiler, places: NewPlaces(since), minutes: newMinutes()}
	s.places.withHosts = storedUsages / 2 // a summary has room for no more
	profiler.whole = newPeriod(time.Time{}, summedBy(), widestLimits())
	profiler.options.Observer.Ended = s.noteEnded
	return s
}

func summedBy() []Grouping { return []Grouping{ByShape, ByHost} }

// Summed reports a grouping that a Sum has.
func (g Grouping) Summed() bool { return slices.Contains(summedBy(), g) }

// SummariseFirst is for the first part of a window that starts at since. from is as in Options. It gives a Sum.
func SummariseFirst(newProfiler func(Options) *Profiler, since, from time.Time) *Summariser {
	return newSummariser(newProfiler(Options{From: from, KeptOnly: true}), since)
}

// Summarise is for any other part. It gives a Summary. The profiler must be new, and have KeptOnly and AfterCut. It may have
// Options.Outline too: neither result depends on the other. everyEdge is for a part that Sum.Follows has turned down.
func Summarise(profiler *Profiler, everyEdge bool) *Summariser {
	s := newSummariser(profiler, time.Time{})
	s.everyEdge = everyEdge
	return s
}

// Apply takes the next events of the part.
func (s *Summariser) Apply(events ...znode.Event) { s.profiler.Apply(events...) }

func (s *Summariser) noteEnded(a *Attempt) {
	if a.atCut == nil {
		s.places.Add(a)
		s.minutes.add(a, s.profiler.start)
		return
	}
	seen, _ := a.atCut.seenAs(a, 0)
	if a.EndedBefore {
		seen.Until = s.profiler.earliest() // which may be before the cut
	}
	s.edges = append(s.edges, seen)
}

// close adds the attempts that are still open to the edges.
func (s *Summariser) close() {
	p := s.profiler
	p.markCut()
	p.passBlameOn()
	ended := len(s.edges)
	for _, l := range p.locks {
		blame := l.blameAt(p.now)
		for e := range l.entries {
			p.findHost(e)
			seen, changed := edge{Attempt: e.Attempt, after: hashOf(e.path)}, true
			seen.Until, seen.Blocked = p.now, e.blocked(blame)
			if e.atCut != nil {
				seen, changed = e.atCut.seenAs(&seen.Attempt, seen.after)
			}
			if changed || s.everyEdge {
				s.edges = append(s.edges, seen)
			}
		}
	}
	slices.SortFunc(s.edges[ended:], func(a, b edge) int { return cmp.Compare(a.after, b.after) })
}
