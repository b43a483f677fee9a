package profile

import (
	"cmp"
	"time"
)

// edge is an attempt that lies across a cut between two parts, as one of them saw it.
type edge struct {
	Attempt
	// before and after are the hashes of its node's path at the part's start and end, or 0 if it was not there.
	before, after uint64
	// rejudged: it turned out not to hold, or to be at another lock than it seemed at the part's start.
	rejudged bool
}

// markCut marks the attempts that were there already, unless that has been done or there was no cut. That keeps
// them out of a summary's rows. It clears what only the earlier parts can know.
func (p *Profiler) markCut() {
	if !p.awaitsCut {
		return
	}
	if p.phase == collecting {
		p.restore(p.now)
	}
	p.awaitsCut = false
	for _, l := range p.locks {
		l.blamedAt = l.blamedAt.Add(-p.options.AfterCut)
		for e := range l.entries {
			p.findHost(e)
			e.atCut = &edge{Attempt: e.Attempt, before: hashOf(e.path)}
			e.Contended, e.queueLength, e.waitedUntil = false, 0, time.Time{}
			p.atCut += e.atCut.before
		}
	}
}

// seenAs gives the edge once more has happened to it, and reports whether that is worth storing.
func (e *edge) seenAs(a *Attempt, after uint64) (seen edge, changed bool) {
	seen = edge{Attempt: *a, before: e.before, after: after, rejudged: e.Held() && !a.heldEarly || e.Lock != a.Lock}
	// A steady election is unchanged, though its standbys wait and each gap measures its queue anew.
	queueMatters := !a.Recipe.Election && (a.Blocked > 0 || a.queueLength > 0) || a.queueLength > e.queueLength
	newRole := seen.rejudged || a.Held() != e.Held() || a.Unjudged != e.Unjudged || a.Contended || !a.waitedUntil.IsZero()
	newOwner := a.Session != e.Session || a.Host != e.Host || a.Label != e.Label
	return seen, after != e.before || queueMatters || a.received > 0 || newRole || newOwner
}

// stitch adds what a later part saw of the attempt.
func (a *Attempt) stitch(later *edge) {
	if later.rejudged {
		a.Lock, a.Shape, a.Recipe = later.Lock, later.Shape, later.Recipe
	}
	if !a.Held() || later.rejudged {
		a.Acquired, a.heldEarly = later.Acquired, false
		a.HeldBefore = later.HeldBefore || later.heldEarly
		a.Unjudged = later.Unjudged || a.Unjudged && !later.Held()
		a.waitedUntil = cmp.Or(later.waitedUntil, a.waitedUntil)
	}
	if a.Host == "" || a.hostMayChange && later.Host != "" {
		a.Host, a.hostMayChange = later.Host, later.hostMayChange
	}
	a.Session, a.Label = cmp.Or(a.Session, later.Session), cmp.Or(a.Label, later.Label)
	a.Contended, a.queueLength = a.Contended || later.Contended, max(a.queueLength, later.queueLength)
	a.Blocked, a.received = addCapped(a.Blocked, later.Blocked), addCapped(a.received, later.received)
	a.passedOn, a.passedTo = addCapped(a.passedOn, later.passedOn), cmp.Or(later.passedTo, a.passedTo)
	a.Ended, a.EndedBefore, a.Lost, a.Until = later.Ended, later.EndedBefore, later.Lost, later.Until
	if a.EndedBefore {
		a.Until = latest(a.Until, a.Queued, a.Acquired)
	}
}

// asNew is for an edge whose start no earlier part saw. It counts from the cut.
func (e *edge) asNew(cut time.Time) *Attempt {
	a := e.Attempt
	if a.queuedEarly {
		a.Queued, a.QueuedBefore = cut, true
	}
	if a.heldEarly {
		a.Acquired, a.HeldBefore = cut, true
	}
	a.queuedEarly, a.heldEarly = false, false
	return &a
}
