package profile

import (
	"cmp"
	"slices"
	"time"

	"zklocks/internal/recipe"
	"zklocks/internal/spare"
	"zklocks/internal/znode"
)

func (p *Profiler) noteExisting(e *znode.Event) {
	if p.phase == following {
		p.phase = collecting
	}
	if pool := recipe.PoolShownBy(e.Path, e.Data); pool != "" {
		p.pools[pool] = true
	}
	p.existing = spare.Append(p.existing, *e)
}

// restore makes the queues anew from the Existing events, at the start and after each gap.
func (p *Profiler) restore(now time.Time) {
	p.nesting.forgetHolds()
	oldEntries, oldLocks := p.open, p.locks
	gapFrom := p.now
	p.now, p.late = now, 0
	if gap := p.openGap(); gap != nil {
		gap.To = now
		if o := p.outliner; o != nil {
			o.gaps[len(o.gaps)-1].To = now
		}
	}
	isFirst := gapFrom.IsZero() || now.Equal(p.start) && len(oldEntries) == 0 && len(p.gaps) == 0
	p.rebuildQueues()
	if now.Equal(p.start) && len(oldEntries) == 0 {
		p.startCounting(now)
	}

	stillThere := map[*entry]bool{}
	for _, l := range p.locks {
		if !isFirst {
			l.changed = now
		}
		for e := range l.entries {
			switch old := oldEntries[e.path]; {
			case old != nil && e.isSameNode(old, gapFrom):
				stillThere[old] = true
				e.resume(old, gapFrom)
			case !isFirst:
				p.markElection(e)
			case e.Held():
				e.inherited = true
				p.options.Earlier.inherit(e)
			}
			if e.Held() && !l.maybeGate {
				p.countAcquisition(e)
			}
		}
	}
	var lost []*entry
	for _, l := range oldLocks {
		for e := range l.entries {
			if !stillThere[e] {
				e.Lost, e.Blocked = true, e.blocked(l.blameAt(gapFrom))
				lost = append(lost, e)
			}
		}
	}
	slices.SortFunc(lost, func(a, b *entry) int { return cmp.Compare(a.contender.Czxid, b.contender.Czxid) })
	for _, e := range lost {
		e.Until = gapFrom
		p.markElection(e)
		p.outlineEnd(e, false)
		p.noteCandidateGone(e)
		p.countEnd(e, gapFrom)
		if p.locks[e.Lock] == nil {
			p.noteLastGone(e)
		}
	}
}

func (p *Profiler) rebuildQueues() {
	p.phase = restoring
	p.open, p.locks = make(map[string]*entry, len(p.existing)), map[string]*lock{}
	p.others = recipe.OtherChildren{}
	clear(p.recordedLeaders)
	p.placeExisting()
	for _, l := range p.locksByAge() {
		for e := range l.entries {
			// The first node of a parent has held from the start, as has one of a lock without a queue.
			if p.updateRole(e) && l.semaphore == nil && !e.QueuedBefore && (e.contender.Seq == 0 || e.Recipe.NoWaiters) {
				e.Acquired, e.HeldBefore = e.Queued, false
			}
			e.queueLength = l.size
		}
	}
	p.others.MarkSeen()
	p.existing, p.pools = nil, map[string]bool{}
	p.sortedExisting = nil
	p.phase = following
}

// locksByAge orders them by their oldest nodes, so that the holds of a session are always taken up in one order.
func (p *Profiler) locksByAge() []*lock {
	type aged struct {
		*lock
		oldest znode.Zxid
	}
	all := make([]aged, 0, len(p.locks))
	for _, l := range p.locks {
		if front := l.front(); front != nil {
			all = append(all, aged{l, front.contender.Czxid})
		}
	}
	slices.SortFunc(all, func(a, b aged) int { return cmp.Compare(a.oldest, b.oldest) })
	locks := make([]*lock, len(all))
	for i := range all {
		locks[i] = all[i].lock
	}
	return locks
}

// placeExisting places the lock nodes in order of age, then the leases of semaphores
// with the newest first, and then the other nodes.
func (p *Profiler) placeExisting() {
	byAge := make([]*znode.Event, len(p.existing))
	for i := range byAge {
		byAge[i] = &p.existing[i]
	}
	slices.SortFunc(byAge, func(a, b *znode.Event) int {
		if a.Czxid != b.Czxid {
			return cmp.Compare(a.Czxid, b.Czxid)
		}
		return cmp.Compare(a.Path, b.Path)
	})
	var entries, leases []*entry
	type otherNode struct {
		dir, name string
		arrival   znode.Zxid
	}
	var others []otherNode
	for _, event := range byAge {
		dir, name := znode.Split(event.Path)
		e := p.identify(event, dir, name)
		if e == nil {
			others = append(others, otherNode{dir, name, p.arrivals})
			continue
		}
		e.Queued, e.QueuedBefore = event.Ctime.Time(), event.Ctime == 0 || event.Late > 0
		if event.Ctime == 0 || e.Queued.After(p.now) {
			e.Queued = p.now
		}
		if e.Recipe.PlaceOf(e.path).Part == recipe.AmongLeases {
			leases = append(leases, e)
		} else {
			entries = append(entries, e)
		}
	}
	slices.Reverse(leases)
	for _, e := range append(entries, leases...) {
		p.place(e)
	}
	for _, other := range others {
		p.addOther(other.dir, other.name, other.arrival)
	}
}

// isSameNode tells the node of old from one that took its name in the gap.
func (e *entry) isSameNode(old *entry, gapFrom time.Time) bool {
	if old.czxid != 0 {
		return e.czxid == 0 || e.czxid == old.czxid
	}
	// The gap cut off the read of old. A name with a random id, which its shape leaves out, is never used twice.
	const randomID = 30
	return !e.Queued.After(gapFrom) || len(e.Node)-len(znode.Shape(e.Node)) >= randomID
}

// resume makes e the same attempt as old, which was last seen at gapFrom. One that
// held before a gap and is there after it held all along.
func (e *entry) resume(old *entry, gapFrom time.Time) {
	e.Queued, e.QueuedBefore = old.Queued, old.QueuedBefore
	e.queuedEarly, e.queueLength = old.queuedEarly, max(e.queueLength, old.queueLength)
	e.Session = cmp.Or(e.Session, old.Session)
	e.claimedHost, e.Label = cmp.Or(e.claimedHost, old.claimedHost), cmp.Or(e.Label, old.Label)
	e.Contended, e.waitedUntil = old.Contended, old.waitedUntil
	e.atCut = old.atCut
	switch {
	case !e.Held():
	case old.Held():
		e.Acquired, e.HeldBefore = old.Acquired, old.HeldBefore
		e.heldEarly, e.counted = old.heldEarly, old.counted
		e.Blocked = old.blocked(old.lock.blameAt(gapFrom))
		e.passedOn, e.passedTo = old.passedOn, old.passedTo
		e.received, e.inherited = old.received, old.inherited
	case !old.Unjudged:
		e.waitedUntil = gapFrom
	}
}
