package profile

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// A holder that waits for another lock passes the blame for its own waiters on to the root of
// that chain. Chains that matter last for seconds, so they are looked for a few times a second,
// and less often among many open attempts, which keeps the cost of an event constant.
const (
	lookForChainsEvery = 250 * time.Millisecond
	attemptsPerLook    = 100
	// shortestBlock tells a block from the passing wait of another thread of the same session.
	shortestBlock = time.Second
)

// link is a holder whose session waits behind another holder.
type link struct {
	holder, blocker *entry
	// waited is how long the session has been kept there, and ownTime how long it had held before its present wait.
	waited, ownTime time.Duration
	// root is nil until it is known. visitedFrom is the link from which the search for it came here.
	root        *entry
	visitedFrom *link
}

// heldFor is how long a holder may have held.
func (e *entry) heldFor(now time.Time) time.Duration {
	if e.HeldBefore {
		return between(e.Queued, now)
	}
	return between(e.Acquired, now)
}

// followsChains reports that some rows tell who is to blame.
func (p *Profiler) followsChains() bool {
	return p.whole != nil || len(p.options.By) > 0 && !p.options.HeaviestOnly
}

// passBlameOn must be called while the queues are as they were up to now.
func (p *Profiler) passBlameOn() {
	p.nextLookForChains = p.now.Add(lookForChainsEvery * time.Duration(1+len(p.open)/attemptsPerLook))
	if !p.followsChains() || len(p.locks) < 2 || p.phase != following {
		return
	}
	links := p.findLinks()
	for _, l := range links {
		root := findRoot(l, links)
		if holder := l.holder; root != holder && root.Session != holder.Session && p.counts(root.lock) {
			blamed := between(latest(holder.Acquired, p.start), p.now)
			share := min(1, float64(l.waited)/float64(max(blamed, 1)))
			more := max(0, time.Duration(share*float64(holder.blocked(holder.lock.blameAt(p.earliest()))))-holder.passedOn)
			p.findHost(root)
			holder.passedOn += more
			holder.passedTo = &Part{Name: cmp.Or(root.Host, root.Label), Session: root.Session}
			root.received = addCapped(root.received, more)
		}
	}
}

// heldLong reports a holder that may be a link, or its blocker. cutoff is shortestBlock ago.
func (e *entry) heldLong(cutoff time.Time) bool {
	if e.HeldBefore {
		return !e.Queued.After(cutoff) && !e.Recipe.Election
	}
	return !e.Acquired.After(cutoff) && !e.Recipe.Election
}

// blockedWait is a waiter behind a long hold of another session.
type blockedWait struct{ wait, blocker *entry }

// findLinks finds each holder whose session has waited behind another holder for shortestBlock,
// and for half of its own hold. Threads share a session, so a link is an inference.
func (p *Profiler) findLinks() (links map[*entry]*link) {
	// This runs all the time, so its slices start on the stack.
	holders, blockers := make([]*entry, 0, 32), make([]*entry, 0, 32)
	cutoff := p.now.Add(-shortestBlock)
	for _, l := range p.locks {
		if l.waiters == 0 {
			continue
		}
		first := len(holders)
		for e := range l.holding {
			if e.heldLong(cutoff) {
				holders = append(holders, e)
			}
		}
		if len(holders) > first {
			blockers = append(blockers, holders[first])
		}
	}
	if len(blockers) < 2 {
		return nil
	}
	waits := appendBlockedWaits(make([]blockedWait, 0, 32), holders, blockers)
	for _, holder := range holders {
		// A wait that began well before the hold is another thread's.
		at := sort.Search(len(waits), func(i int) bool {
			if wait := waits[i].wait; wait.Session == holder.Session {
				return between(wait.Queued, p.now) <= holder.heldFor(p.now)+lookForChainsEvery
			}
			return waits[i].wait.Session > holder.Session
		})
		if at == len(waits) || waits[at].wait.Session != holder.Session || waits[at].wait.lock == holder.lock {
			continue
		}
		held, wait, blocker := holder.heldFor(p.now), waits[at].wait, waits[at].blocker
		waited := between(wait.Queued, p.now)
		ownTime := held - waited
		if wait.lock.gaveUp > blocker.gaveUpAtStart { // it may have tried again and again
			waited = max(waited, blocker.heldFor(p.now))
		}
		if waited < max(shortestBlock, held/2) {
			continue
		}
		if links == nil {
			links = map[*entry]*link{}
		}
		links[holder] = &link{holder: holder, blocker: blocker, waited: waited, ownTime: ownTime}
	}
	return links
}

// appendBlockedWaits gives those of the holders' sessions, and a few more, by session and then by age.
func appendBlockedWaits(waits []blockedWait, holders, blockers []*entry) []blockedWait {
	const buckets = 251 // a prime, as the ids of a server's sessions differ in their lowest bits
	var mayHold [buckets]bool
	for _, holder := range holders {
		mayHold[uint64(holder.Session)%buckets] = true
	}
	for _, blocker := range blockers {
		for e := range blocker.lock.entries {
			if e.waits && mayHold[uint64(e.Session)%buckets] && e.Session != 0 && e.Session != blocker.Session {
				waits = append(waits, blockedWait{e, blocker})
			}
		}
	}
	slices.SortFunc(waits, func(x, y blockedWait) int {
		a, b := x.wait, y.wait
		if a.Session != b.Session {
			return cmp.Compare(a.Session, b.Session)
		}
		return cmp.Or(a.Queued.Compare(b.Queued), cmp.Compare(a.contender.Czxid, b.contender.Czxid))
	})
	return waits
}

// findRoot follows links to a holder that has none. The root of a cycle is the holder whose wait explains its hold least.
func findRoot(start *link, links map[*entry]*link) *entry {
	var way []*link
	l := start
	for l != nil && l.root == nil && l.visitedFrom != start {
		l.visitedFrom = start
		way = append(way, l)
		l = links[l.blocker]
	}
	var root *entry
	switch {
	case l == nil:
		root = way[len(way)-1].blocker
	case l.root != nil:
		root = l.root
	default:
		root = slices.MaxFunc(way[slices.Index(way, l):], func(a, b *link) int {
			return cmp.Or(cmp.Compare(a.ownTime.Abs(), b.ownTime.Abs()), cmp.Compare(b.holder.contender.Czxid, a.holder.contender.Czxid))
		}).holder
	}
	for _, passed := range way {
		passed.root = root
	}
	return root
}
