package profile

import (
	"time"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

// entry is an open attempt in its queue.
type entry struct {
	Attempt
	// contender's Czxid is the node's place in the order of arrival, as a watch may not learn the real one.
	contender recipe.Contender
	czxid     znode.Zxid
	// path is its node's. lease is the second node of a Curator semaphore's front waiter.
	path, lease string
	// claimedHost is the host that its data names.
	claimedHost string
	// persistent: its node belongs to no session.
	persistent bool

	lock       *lock
	line       *line
	prev, next *entry
	// waits: it counts among its lock's waiters.
	waits bool
	// counted: its acquisition has been counted.
	counted bool
	// inherited: it held when the stream began.
	inherited bool
	// blameAtStart is the lock's blame when it began to hold.
	blameAtStart time.Duration
	// gaveUpAtStart is the lock's gaveUp when it began to hold.
	gaveUpAtStart int64
	inners        innerShapes
}

// blocked is the waiting that its hold has caused, given the lock's blame.
func (e *entry) blocked(blame time.Duration) time.Duration {
	if !e.Held() {
		return 0
	}
	return e.Blocked + blame - e.blameAtStart
}

// line is the part of a queue that has one recipe and one mode. A role depends only on the first
// node of each line, so the judge is shown just those, and an event costs the same however long the queue is.
type line struct {
	recipe     *recipe.Recipe
	mode       recipe.Mode
	head, tail *entry
	// nextToHold is the first that does not hold yet, or one ahead of it.
	nextToHold *entry
	next       *line
}

// lock is a lock with at least one open attempt.
type lock struct {
	path  string
	shape *shape
	// first starts the list of lines. A semaphore's first two have no recipe: its gate, and its leases.
	first     line
	semaphore *recipe.Recipe
	// maybeGate: it may yet turn out to be the gate of a Curator semaphore.
	maybeGate bool
	// wanted: Options.Takes takes it.
	wanted bool
	// hadCompany: it has had two nodes at once since it was last empty.
	hadCompany bool
	// changed is when its queue last did, or zero if that was before the stream. Only a marker keeps it.
	changed time.Time

	size, holders, waiters int
	gaveUp                 int64
	// blame is the waiting up to blamedAt, divided at each moment among the holders.
	blame    time.Duration
	blamedAt time.Time
}

func (l *lock) gate() *line   { return &l.first }
func (l *lock) leases() *line { return l.first.next }

// isElection spares a pass over all locks a visit to the nodes of those that only ever had candidates.
func (l *lock) isElection() bool {
	return l.first.next == nil && l.first.recipe != nil && l.first.recipe.Election
}

func (l *lock) blameAt(now time.Time) time.Duration {
	if l.waiters == 0 || l.holders == 0 || now.Equal(l.blamedAt) {
		return l.blame
	}
	return l.blame + time.Duration(float64(between(l.blamedAt, now))*float64(l.waiters)/float64(l.holders))
}

func (l *lock) entries(yield func(*entry) bool) {
	for line := &l.first; line != nil; line = line.next {
		for e := line.head; e != nil; e = e.next {
			if !yield(e) {
				return
			}
		}
	}
}

// holding yields the holders, which are at the front of their lines.
func (l *lock) holding(yield func(*entry) bool) {
	for line := &l.first; line != nil; line = line.next {
		for e := line.head; e != nil && e.Held(); e = e.next {
			if !yield(e) {
				return
			}
		}
	}
}

func (l *lock) lineFor(c *recipe.Contender) *line {
	at := &l.first
	if l.semaphore != nil {
		at = l.leases().next
	}
	for ; ; at = at.next {
		if at.recipe == nil {
			at.recipe, at.mode = c.Recipe, c.Mode
		}
		if at.recipe == c.Recipe && at.mode == c.Mode {
			return at
		}
		if at.next == nil {
			at.next = new(line)
		}
	}
}

// insert searches from the back, where nearly every node belongs.
func (l *lock) insert(e *entry, into *line) {
	e.lock, e.line = l, into
	e.prev, e.next = into.tail, nil
	for l.semaphore == nil && e.prev != nil && recipe.Compare(&e.contender, &e.prev.contender) < 0 {
		e.prev, e.next = e.prev.prev, e.prev
	}
	if e.prev == nil {
		into.head = e
	} else {
		e.prev.next = e
	}
	if e.next == nil {
		into.tail = e
	} else {
		e.next.prev = e
	}
	if into.nextToHold == nil || e.next != nil && recipe.Compare(&e.contender, &into.nextToHold.contender) < 0 {
		into.nextToHold = e
	}
	l.size++
	l.hadCompany = l.hadCompany || l.size > 1
}

func (l *lock) remove(e *entry) {
	if e.prev == nil {
		e.line.head = e.next
	} else {
		e.prev.next = e.next
	}
	if e.next == nil {
		e.line.tail = e.prev
	} else {
		e.next.prev = e.prev
	}
	if e.line.nextToHold == e {
		e.line.nextToHold = e.next
	}
	l.size--
}

func (l *lock) setWaits(e *entry, waits bool) {
	if e.waits {
		l.waiters--
	}
	if waits {
		l.waiters++
	}
	e.waits = waits
}
