package profile

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Sum is the profile of a window, by shape and by host, made from its parts. Add takes them in order.
// After Finish it only answers, and is safe for concurrent use.
type Sum struct {
	stream
	tables  []*table
	places  *Places
	minutes minutes
	// open is by the hash of each one's path, and openSum the sum of those.
	open    map[uint64]*Attempt
	openSum uint64
	reports map[Grouping]Report
}

// stream is what is known of a stream as a whole.
type stream struct {
	from, to     time.Time
	gaps         []Gap
	partial      string
	missed       missedSet
	latency      distribution
	longestStall time.Duration
	// acquired, ended and gapsMet are as in Totals.
	acquired, ended, gapsMet int64
}

func (p *Profiler) stream() stream {
	return stream{
		from: p.start, to: p.now, gaps: p.gapsSince(p.start), partial: p.partial, missed: p.missed, latency: p.whole.latency,
		longestStall: p.totals.LongestStall, acquired: p.totals.Acquired, ended: p.totals.Ended, gapsMet: p.totals.GapsMet,
	}
}

// Sum starts one with what SummariseFirst has read. It is nil if the stream never began.
func (s *Summariser) Sum() *Sum {
	p := s.profiler
	if p.start.IsZero() {
		return nil
	}
	s.close()
	sum := &Sum{stream: p.stream(), places: s.places, minutes: s.minutes.packed(p.start, p.now), open: map[uint64]*Attempt{}}
	for _, by := range summedBy() {
		t := p.merged(by, p.whole)
		t.limits = widestLimits()
		t.limits.locks = p.whole.table(by).limits.locks
		if t.other != nil {
			t.foldedParts = 1
		}
		for _, row := range t.rows {
			row.foldedParts = t.foldedParts
		}
		sum.tables = append(sum.tables, t)
	}
	for i := range s.edges {
		e := &s.edges[i]
		sum.open[e.after] = &e.Attempt
		sum.openSum += e.after
	}
	return sum
}

// Follows reports that a part starts with the very attempts that are open. A node may be read otherwise when it is
// found at a cut than when it was seen to come. Then Add needs the part's summary with every edge.
func (s *Sum) Follows(part *Summary) bool { return part.AtCut == s.openSum }

// Add takes the next part. After an error, the Sum is of no use.
func (s *Sum) Add(part *Summary) error {
	c := part.Data.reader()
	var next stream
	c.stream(&next)
	for _, t := range s.tables {
		c.readTable(t, s.places)
	}
	c.readPlaces(s.places)
	c.readMinutes(&s.minutes, next.from, next.to)
	var edges []edge
	list(c, &edges, c.edge)
	if err := c.done(); err != nil {
		return err
	}
	if !s.Follows(part) {
		s.loseAllBut(edges)
	}
	s.stitch(edges, next.from)
	s.extend(&next)
	return nil
}

func (s *stream) extend(next *stream) {
	s.to, s.gaps, s.partial = next.to, append(s.gaps, next.gaps...), cmp.Or(next.partial, s.partial)
	s.latency.merge(&next.latency)
	s.longestStall = max(s.longestStall, next.longestStall)
	s.acquired, s.ended, s.gapsMet = s.acquired+next.acquired, s.ended+next.ended, s.gapsMet+next.gapsMet
	for _, missed := range next.missed.list() {
		s.missed.add(missed)
	}
}

// loseAllBut ends the open attempts that the next part did not find.
func (s *Sum) loseAllBut(edges []edge) {
	found := map[uint64]bool{}
	for i := range edges {
		found[edges[i].before] = true
	}
	for _, hash := range slices.Sorted(maps.Keys(s.open)) {
		if !found[hash] {
			a := s.take(hash)
			a.Lost, a.Until = true, s.to
			s.count(a)
		}
	}
}

func (s *Sum) take(hash uint64) *Attempt {
	a := s.open[hash]
	if a != nil {
		delete(s.open, hash)
		s.openSum -= hash
	}
	return a
}

func (s *Sum) stitch(edges []edge, cut time.Time) {
	// All are taken out first, as one may have the path that another had.
	attempts := make([]*Attempt, len(edges))
	for i := range edges {
		attempts[i] = s.take(edges[i].before)
	}
	for i, a := range attempts {
		e := &edges[i]
		if a == nil {
			a = e.asNew(cut)
		} else {
			a.stitch(e)
		}
		if e.after == 0 {
			s.count(a)
		} else {
			s.open[e.after] = a
			s.openSum += e.after
		}
	}
}

func (s *Sum) count(a *Attempt) {
	a.hostMayChange = false // it is too late for that
	for _, t := range s.tables {
		t.add(a, s.from)
	}
	s.places.Add(a)
	s.minutes.add(a, s.from)
}

// Finish counts the attempts that are still open. partial is why the window was not read to its end, or "".
func (s *Sum) Finish(partial string) {
	s.partial = cmp.Or(partial, s.partial)
	for _, t := range s.tables {
		t.limits = noLimits()
	}
	for _, hash := range slices.Sorted(maps.Keys(s.open)) {
		a := s.take(hash)
		a.Until = s.to
		s.count(a)
	}
	s.places.dropOmitted()
	s.reports = map[Grouping]Report{}
	for _, t := range s.tables {
		report := Report{
			By: t.by, From: s.from, To: s.to, Gaps: s.gaps, Partial: s.partial, Missed: s.missed.list(), Latency: s.latency.spread(),
		}
		report.setRows(t, nil)
		s.reports[t.by] = report
	}
	s.tables = nil
}

// Report is for a grouping that is Summed.
func (s *Sum) Report(by Grouping) Report { return s.reports[by] }

// Places is for comparing the window with another.
func (s *Sum) Places() *Places { return s.places }

// Totals are those of a Profiler that had read the window.
func (s *Sum) Totals() Totals {
	return Totals{
		Since: s.from, Until: s.to, Acquired: s.acquired, Ended: s.ended, GapsMet: s.gapsMet,
		Following: len(s.gaps) == 0 || !s.gaps[len(s.gaps)-1].To.IsZero(),
		Partial:   s.partial, Missed: s.missed.list(), LongestStall: s.longestStall,
	}
}
