package profile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"zklocks/internal/znode"
)

// Outline is what a search needs of one part of the past if it does not read that: where it must look, and what
// the later parts are judged by. It holds for any options, and can be stored with encoding/gob.
type Outline struct {
	// From and To are the times of the first event and the latest.
	From, To time.Time
	// Ended counts the attempts that did.
	Ended int64
	Gaps  []Gap
	Marks Marks
	// Lately is the profile of its last minutes, by shape.
	Lately Report

	// The rest is for Memory.

	// Holds has every shape, and MarkedHolds those with a lock that is among the reasons for Marks.Seconds.
	Holds, MarkedHolds packedHolds
	Minutes            []shapeMinutes
	Nested             []countedNesting
	// Open has the holds that were open at its end, if it learned anything of them. Finished were open at its beginning.
	Open     map[string]OpenHold
	Finished []finishedHold
	// LastSeen is when each session that stayed for a while last had a node.
	LastSeen map[znode.SessionID]Second
}

type shapeMinutes struct {
	Name    string
	Minutes packedMinutes
}

type countedNesting struct {
	Nesting
	Count int64
}

// finishedHold is the end of one that an earlier part may have seen begin.
type finishedHold struct {
	Node, Shape string
	Czxid       znode.Zxid
	Ended       time.Time
	// Usual says that its length tells of the work.
	Usual bool
}

// outliner is the state that only an Outline needs.
type outliner struct {
	gaps     []Gap
	finished []finishedHold
	sessions map[znode.SessionID]*seenSession
	// roughRows are those of the last RoughReport, for the next to use again.
	roughRows []Row
}

type seenSession struct{ first, last time.Time }

// keptSessions bounds the memory that a session for each attempt takes.
const keptSessions = 10_000

// outlineEnd takes an attempt that is over, or was lost in a gap.
func (p *Profiler) outlineEnd(e *entry, usual bool) {
	o := p.outliner
	if o == nil {
		return
	}
	if e.inherited && !e.Recipe.Election {
		o.finished = append(o.finished, finishedHold{e.path, e.Shape, e.czxid, e.Until, usual && e.endIsTimed()})
	}
	if seen := o.sessions[e.Session]; seen != nil {
		seen.last = e.Until
	} else if len(o.sessions) < keptSessions {
		o.sessions[e.Session] = &seenSession{e.Queued, e.Until}
	}
}

// Outline needs Options.Outline, and ends the stream.
func (p *Profiler) Outline() *Outline {
	lately := p.Report(ByShape)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.phase == following {
		p.markAll()
	}
	outline := &Outline{
		From: p.start, To: p.latest, Ended: p.totals.Ended, Gaps: p.outliner.gaps, Marks: p.marker.marks(p.start), Lately: lately,
		Holds: p.packHolds(func(*shape) bool { return true }), MarkedHolds: p.packHolds(func(s *shape) bool { return s.marked }),
		Minutes: p.outlineMinutes(), Open: map[string]OpenHold{}, Finished: p.outliner.finished, LastSeen: map[znode.SessionID]Second{},
	}
	for nesting, count := range p.nesting.counts {
		outline.Nested = append(outline.Nested, countedNesting{nesting, count})
	}
	slices.SortFunc(outline.Nested, func(a, b countedNesting) int {
		return cmp.Or(cmp.Compare(a.Outer, b.Outer), cmp.Compare(a.Inner, b.Inner))
	})
	for _, l := range p.locks {
		for e := range l.holding {
			if hold := e.openHold(); !e.Recipe.Election && (hold.Exact && !hold.Acquired.Before(p.start) || hold.GaveUp > 0) {
				outline.Open[e.path] = hold
			}
		}
	}
	for session, seen := range p.outliner.sessions {
		if session != 0 && seen.last.Sub(seen.first) > LongestShutdown {
			outline.LastSeen[session] = SecondBefore(seen.last)
		}
	}
	return outline
}

func (p *Profiler) outlineMinutes() (shapes []shapeMinutes) {
	for _, name := range slices.Sorted(maps.Keys(p.tallies.byShape)) {
		t := p.tallies.byShape[name]
		if t.closeMinute(p.tallies.at, p.tallies.at); len(t.minutes) > 0 {
			shapes = append(shapes, shapeMinutes{name, packMinutes(t.minutes)})
		}
	}
	return shapes
}

// packedHolds has, for each shape, the last generation of its holds and the usual hold of the one before.
type packedHolds coded

func (p *Profiler) packHolds(takes func(*shape) bool) packedHolds {
	shapes := slices.DeleteFunc(slices.Collect(maps.Values(p.shapes.all)), func(s *shape) bool { return s.holds == nil || !takes(s) })
	slices.SortFunc(shapes, func(a, b *shape) int { return cmp.Compare(a.name, b.name) })
	var c coder
	c.setBinsFor(c.length(len(shapes)))
	for _, s := range shapes {
		c.text(s.name)
		c.durations(&s.holds.previous)
		c.distribution(&s.holds.all)
	}
	return packedHolds(c.coded())
}

// addTo joins the holds to the history of each shape.
func (packed *packedHolds) addTo(historyOf func(shape string) *holdHistory) {
	c := (*coded)(packed).reader()
	shapes := c.length(0)
	c.setBinsFor(shapes)
	for range shapes {
		history := historyOf(c.text(""))
		var previous time.Duration
		c.durations(&previous)
		history.beginJoin(previous)
		c.distribution(&history.all)
	}
}
