package recording

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"zklocks/internal/recipe"
	"zklocks/internal/spare"
	"zklocks/internal/znode"
)

// state is all that the records so far say of one moment.
type state struct {
	// nodes has the kindNode record that would tell each.
	nodes   map[string]*record
	parents map[string]*parent
	// sessions, census and counts are JSON, which is read only for a moment that is shown.
	sessions       map[znode.SessionID]string
	census, counts string
	// censusEdits counts the records that set sessions or census.
	censusEdits int
	partial     string
	// pollAge is how long before the last poll some nodes had been read.
	pollAge micros
	// zxid is a lower bound on the latest transaction. Before 3.9, an event has none of its own.
	zxid znode.Zxid
	// spareNodes and spareParents have gone, and save an allocation for each attempt.
	spareNodes   spare.List[record]
	spareParents spare.List[parent]
}

// parent is a node that has some of a state's nodes as its children.
type parent struct {
	nodes, lockNodes int
	// marks can have markCounted, and markDoubtful if lock nodes may be missing from it.
	marks   marks
	creates int64
	// changed is when its children last did, or later, and changedBy a lower bound on that transaction.
	changed   micros
	changedBy znode.Zxid
	// departures rise in czxid and in time. Each is the last deletion of a child that old or older.
	departures []departure
}

type departure struct {
	czxid znode.Zxid
	time  micros
}

func newState() *state {
	return &state{nodes: map[string]*record{}, parents: map[string]*parent{}, sessions: map[znode.SessionID]string{}}
}

func (s *state) apply(r *record) {
	switch r.kind {
	case kindCreated:
		s.create(r)
	case kindNode:
		s.put(r)
	case kindDeleted, kindGone:
		s.delete(r)
	case kindChanged:
		if n := s.nodes[r.path]; n != nil {
			n.since = r.time // a write can hand over a lock
		}
	case kindParent:
		if p := s.parents[r.path]; p != nil {
			p.marks, p.creates = r.marks, r.count
			p.changed, p.changedBy = cmp.Or(r.since, p.changed), cmp.Or(r.zxid, p.changedBy)
			s.zxid = max(s.zxid, r.zxid-1)
		}
	case kindMissed:
		if p := s.parents[r.path]; p != nil {
			p.marks |= markDoubtful
		}
	case kindPartial:
		s.partial = r.text
	case kindSession:
		s.censusEdits++
		s.sessions[r.session] = r.text
		if r.text == "" {
			delete(s.sessions, r.session)
		}
	case kindCensus:
		s.censusEdits++
		s.census = r.text
	case kindCounts:
		s.counts = r.text
	case kindTick:
		s.pollAge = r.late
	case kindEnd:
	}
}

func (s *state) create(r *record) {
	n := *r
	n.kind, n.zxid = kindNode, 0
	n.czxid = cmp.Or(r.czxid, r.zxid, s.zxid+1)
	n.created, n.since = r.time, r.time
	p := s.put(&n)
	p.changed, p.changedBy = r.time, n.czxid
	p.creates++
	if seq, ok := sequenceOf(r.path); ok && !r.marks.has(markOther) {
		p.creates = seq + 1
		p.marks |= markCounted
	}
}

// put adds or replaces a node, and returns its parent.
func (s *state) put(n *record) *parent {
	dir, _ := znode.Split(n.path)
	s.zxid = max(s.zxid, n.czxid)
	p := s.parents[dir]
	if p == nil {
		p = s.spareParents.Take()
		*p = parent{}
		s.parents[dir] = p
	}
	if old := s.nodes[n.path]; old != nil {
		p.count(old, -1)
	} else {
		p.changed, p.changedBy = n.time, s.zxid+1
	}
	p.count(n, 1)
	kept := s.spareNodes.Take()
	*kept, s.nodes[n.path] = *n, kept
	return p
}

func (p *parent) count(n *record, by int) {
	p.nodes += by
	if !n.marks.has(markOther) {
		p.lockNodes += by
	}
}

func (s *state) delete(r *record) {
	s.zxid = max(s.zxid, r.zxid)
	n := s.nodes[r.path]
	if n == nil {
		return
	}
	delete(s.nodes, r.path)
	s.spareNodes.Put(n)
	dir, _ := znode.Split(r.path)
	p := s.parents[dir]
	p.count(n, -1)
	if p.nodes == 0 {
		delete(s.parents, dir)
		s.spareParents.Put(p)
		return
	}
	p.changed, p.changedBy = r.time, cmp.Or(r.zxid, s.zxid+1)
	p.departures = spare.Append(p.departures[:p.olderThan(n.czxid)], departure{n.czxid, r.time})
}

// olderThan counts the departures of nodes that were made before a transaction.
func (p *parent) olderThan(czxid znode.Zxid) int {
	if n := len(p.departures); n == 0 || p.departures[n-1].czxid < czxid { // as in any queue that moves in order
		return n
	}
	return sort.Search(len(p.departures), func(i int) bool { return p.departures[i].czxid >= czxid })
}

// frontSince is when the last node ahead of n left. If n holds, it has held since then at least.
func (s *state) frontSince(n *record) micros {
	dir, _ := znode.Split(n.path)
	p := s.parents[dir]
	if older := p.olderThan(n.czxid); older > 0 {
		return max(n.since, p.departures[older-1].time)
	}
	return n.since
}

// opening yields the records that bring an empty state to this one. It first settles
// the departures, which would else grow with every waiter that gives up.
func (s *state) opening(at micros, yield func(*record)) {
	for _, path := range slices.Sorted(maps.Keys(s.nodes)) {
		n := s.nodes[path]
		n.time, n.since = at, s.frontSince(n)
		yield(n)
	}
	for _, path := range slices.Sorted(maps.Keys(s.parents)) {
		p := s.parents[path]
		p.departures = nil
		yield(&record{kind: kindParent, time: at, path: path, marks: p.marks, count: p.creates, since: p.changed, zxid: p.changedBy})
	}
	for _, id := range slices.Sorted(maps.Keys(s.sessions)) {
		yield(&record{kind: kindSession, time: at, session: id, text: s.sessions[id]})
	}
	yield(&record{kind: kindCensus, time: at, text: s.census})
	yield(&record{kind: kindCounts, time: at, text: s.counts})
	yield(&record{kind: kindPartial, time: at, text: s.partial})
}

// sequenceOf gives the number that the server put at the end of a name. A random id may end in as many digits by chance.
func sequenceOf(path string) (seq int64, ok bool) {
	const shortestID = 32
	_, name := znode.Split(path)
	if seq, ok = recipe.SequenceOf(name); !ok || seq > math.MaxInt32 {
		return 0, false
	}
	isID := len(name) >= shortestID && runOf(name, func(c byte) bool { return isHex(c) || c == '-' }, len(name)) == len(name)
	return seq, !isID
}
