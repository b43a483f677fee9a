package model

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"zklocks/internal/znode"
)

// reapings is what was seen of the reaper taking the parents of one shape.
//
// No event says who deleted a node. So deletes count only if they are just as the reaper's would be: they take
// parents that have sat empty since its last pass at most, one at a time, on its beat, and leave none behind.
type reapings struct {
	// first is the first occasion, and madeAfter a transaction that came after it.
	first     time.Time
	madeAfter znode.Zxid
	// made are the parents that were made since, and are still there.
	made []*Node
	// pending is an occasion that may yet turn out to be a part of someone's cleanup.
	pending time.Time
	// second is the latest occasion that was a whole number of intervals after the first.
	second    time.Time
	confirmed bool
}

// reapedShapes has the shapes with reapings, and keeps them when their last node goes.
type reapedShapes = simplelru.LRU[*Shape, *reapings]

func (t *Tree) newReapedShapes() *reapedShapes {
	const kept = 10_000
	table, _ := simplelru.NewLRU(kept, func(s *Shape, _ *reapings) { // it fails only for a size below 1
		s.types.evidence.reapings = nil
		t.shapes.release(s)
	})
	return table
}

// moment is a time too short to tell two things apart by, given that changes are read in rounds.
func (t *Tree) moment() time.Duration { return min(t.options.ReapInterval/4, 1500*time.Millisecond) }

// watchesClosely reports that changes reach the tree as they happen.
func (t *Tree) watchesClosely() bool {
	s := &t.status
	const lately = 3 * time.Second
	return s.Phase == Live && !s.Paused && !s.Rolling && t.options.Now().Sub(t.reaper.trueAt) < lately
}

// noteDeparture takes a node that has gone, while it still has its row.
func (t *Tree) noteDeparture(n *Node) {
	if n.is(flagMember) || !t.watchesClosely() {
		return
	}
	switch how := t.departureOf(n); {
	case how == asReaped:
		n.parent.shape.types.edit() // so that it is noticed if the directory goes too
		if r := t.reapingsOf(n.shape); r.pending.IsZero() {
			r.pending = t.options.Now()
		}
	case how == notReaped:
		t.noteCleanup(n.parent.shape)
		fallthrough
	case n.shape.types.evidence != nil: // the reaper would have left a directory that it emptied until its next pass
		t.noteCleanup(n.shape)
	}
}

// departure is what the way in which a node went says about who deleted it.
type departure uint8

const (
	// atOnce: it went as soon as it was empty, which tells nothing.
	atOnce departure = iota
	asReaped
	notReaped
)

func (t *Tree) departureOf(n *Node) departure {
	if n.row == 0 {
		return atOnce
	}
	e, now := &t.rows[n.row-1], t.options.Now()
	t.keepSign(e)
	emptiedBy := t.ages.By(e.since, now)
	// The tail of a long pass is late too, but by then its start has counted.
	late := e.reapable() && now.Sub(emptiedBy) > t.options.ReapInterval+3*t.moment()
	neverUsed := e.state == Unused && n.sign != madeForLock
	satEmpty := e.reapable() && t.ages.AfterFirstScan(e.since) && t.reaper.trueAt.Sub(emptiedBy) >= t.moment()/2
	switch {
	case late || neverUsed || n.sign.provesPersistent() || n.stored.nodeType() == znode.TypePersistent:
		return notReaped
	case satEmpty:
		return asReaped
	}
	return atOnce
}

func (t *Tree) reapingsOf(s *Shape) *reapings {
	r, known := t.reaped.Get(s)
	if !known {
		r = new(reapings)
		s.types.edit().reapings = r
		s.refs++
		t.reaped.Add(s, r)
	}
	return r
}

func (t *Tree) judgeReapings() {
	for _, s := range t.reaped.Keys() {
		r := s.types.reapings()
		wasConfirmed := r.confirmed
		if at := r.pending; !at.IsZero() && t.reaper.trueAt.Sub(at) >= t.moment() {
			r.pending = time.Time{}
			if !s.parent.types.cleanedSince(at.Add(-2 * t.moment())) {
				t.countOccasion(r, at)
			}
		}
		r.made = slices.DeleteFunc(r.made, (*Node).Gone)
		if t.anyRow(r.made, t.outlivedReaper) {
			*r = reapings{}
		} else if !r.confirmed && !r.second.IsZero() {
			emptyBy := t.ages.UpTo(r.second.Add(-t.moment()))
			r.confirmed = !t.anyRow(r.made, func(e *Entry) bool { return e.reapable() && e.since <= emptyBy })
		}
		if r.confirmed != wasConfirmed {
			t.version++
		}
	}
}

func (t *Tree) countOccasion(r *reapings, at time.Time) {
	interval, slack := t.options.ReapInterval, t.moment()
	passTakes := t.reaperNeeds(int64(t.serverNodes())) - interval
	since := at.Sub(r.first)
	switch {
	case r.confirmed || since < interval-slack: // it adds nothing
	case r.first.IsZero() || (since+slack+passTakes)%max(interval, 1) > 2*(slack+passTakes):
		*r = reapings{first: at, madeAfter: t.ages.UpTo(t.options.Now())}
	case at.Sub(r.second) >= interval-slack:
		r.second = at
	}
}

func (t *Tree) anyRow(nodes []*Node, test func(*Entry) bool) bool {
	return slices.ContainsFunc(nodes, func(n *Node) bool { return n.row != 0 && test(&t.rows[n.row-1]) })
}

// madeSinceReapings reports a parent that a lock client made after the reaper was first seen to take its like.
func (e *Entry) madeSinceReapings() bool {
	if e.sign != madeForLock || e.state == Unused {
		return false
	}
	r := e.shape.types.reapings()
	return r != nil && r.confirmed && e.node.stat.Czxid > r.madeAfter
}
