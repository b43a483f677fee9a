package profile

import (
	"slices"
	"time"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

func (p *Profiler) lockAt(path string) *lock {
	l := p.locks[path]
	if l == nil {
		l = p.spareLocks.Take()
		*l = lock{path: path, shape: p.shapes.of(path), wanted: p.options.Takes == nil || p.options.Takes(path)}
		p.locks[path] = l
	}
	return l
}

func (p *Profiler) create(event *znode.Event) {
	dir, name := znode.Split(event.Path)
	e := p.identify(event, dir, name)
	if e == nil {
		p.markChange(p.locks[dir])
		p.addOther(dir, name, p.arrivals)
		return
	}
	e = p.place(e)
	if e.lock.size == 1 {
		e.lock.changed = p.now
	}
	p.markChangeBy(e)
	e.queueLength = max(e.queueLength, e.lock.size)
	p.updateRole(e)
}

// place puts a node in its queue. It returns the attempt that the node belongs to.
func (p *Profiler) place(e *entry) *entry {
	place := e.Recipe.PlaceOf(e.path)
	switch place.Part {
	case recipe.AmongLeases:
		return p.placeLease(e, p.semaphoreAt(place))
	case recipe.AtGate:
		return p.placeAtGate(e, p.semaphoreAt(place))
	case recipe.MaybeAtGate:
		if p.isKnownSemaphore(place.Lock) {
			return p.placeAtGate(e, p.semaphoreAt(place))
		}
		place.Lock, _ = znode.Split(e.path)
		p.lockAt(place.Lock).maybeGate = true
	case recipe.InQueue:
	}
	l := p.lockAt(place.Lock)
	p.enter(e, l, l.lineFor(&e.contender))
	return e
}

func (p *Profiler) enter(e *entry, l *lock, into *line) {
	e.Lock, e.Shape = l.path, l.shape.name
	l.insert(e, into)
	p.open[e.path] = e
	if p.crowded != nil && l.size == 2 && !e.Recipe.Election {
		p.crowded[l] = true
	}
	p.noteCandidate(e)
}

// judge asks for the role of e, among the first nodes of its lock's lines.
func (p *Profiler) judge(e *entry) recipe.Role {
	l, c := e.lock, &e.contender
	if l.semaphore != nil && e.line == l.gate() {
		return recipe.Waiter // placeLease moves it on
	} else if l.semaphore != nil && e.line == l.leases() {
		return recipe.Holder
	}
	queue := append(p.scratchQueue[:0], c)
	for line := &l.first; line != nil; line = line.next {
		if line.head == nil || line.head == e || line.recipe == nil {
			continue
		}
		head := &line.head.contender
		// Only a downgrade shares a number, and a watch may have missed the session of either node.
		if head.Seq == c.Seq && c.Recipe.ID == recipe.CuratorRWLock && (head.Session == 0 || c.Session == 0) {
			c.Session = head.Session
		}
		queue = append(queue, head)
	}
	if len(queue) > 1 {
		slices.SortFunc(queue, recipe.Order(queue))
	}
	recipe.Judge(recipe.Queue{Contenders: queue, Others: p.others.In(l.path), RecordedLeader: p.recordedLeaders[l.path]})
	return c.Role
}

// updateRole judges an attempt that does not hold yet, and reports whether it holds now.
func (p *Profiler) updateRole(e *entry) bool {
	if e.Held() {
		return true
	}
	l, role := e.lock, p.judge(e)
	p.updateBlame(l)
	// Curator's reader behind a writer of its session is far more often another thread than a downgrade.
	likelyWaits := e.Recipe.ID == recipe.CuratorRWLock && !e.contender.AtLimit()
	switch {
	case role == recipe.Holder:
		p.acquire(e, e.Unjudged && !likelyWaits)
	case role == recipe.Waiter && !e.Unjudged:
		e.Contended = e.Contended || l.semaphore == nil || e.prev != nil
		l.setWaits(e, true)
	case likelyWaits && !e.waits:
		e.Contended, e.Unjudged = true, true
		l.setWaits(e, true)
	case !likelyWaits:
		if e.waits {
			e.waitedUntil = p.earliest()
		}
		e.Unjudged = true
		l.setWaits(e, false)
	}
	return role == recipe.Holder
}

// acquire begins a hold. mayHaveHeld says that its role was not known until now.
func (p *Profiler) acquire(e *entry, mayHaveHeld bool) {
	l := e.lock
	if p.late > 0 && e.waits {
		e.waitedUntil = p.earliest()
	}
	e.Acquired, e.blameAtStart = p.now, l.blame
	e.gaveUpAtStart = l.gaveUp
	e.HeldBefore = mayHaveHeld || p.phase == restoring || p.late > 0
	e.Unjudged = false
	l.setWaits(e, false)
	l.holders++
	p.noteNextHolder(e)
	if p.options.Holds {
		p.nesting.noteAcquired(e)
	}
	p.noteNewLeader(e)
	if p.phase != restoring && !l.maybeGate {
		p.countAcquisition(e)
	}
}

// updateBlame must come before each change in the number of a lock's holders or waiters. Nobody is blamed for the time of a stall.
func (p *Profiler) updateBlame(l *lock) { l.blame, l.blamedAt = l.blameAt(p.earliest()), p.now }

// judgeLater has a lock, which may be nil, handed over when the transaction is complete. Were
// that done at once, a session that ends with a holder and a waiter would seem to hand over to itself.
// Before 3.9 a watch does not tell where a transaction ends, so such a waiter may still count as a
// very short hold. The logs do not have this fault.
func (p *Profiler) judgeLater(l *lock) {
	if n := len(p.toHandOver); l != nil && (n == 0 || p.toHandOver[n-1] != l) {
		p.toHandOver = append(p.toHandOver, l)
	}
}

// handOver gives the locks that lost a node to whoever is next.
func (p *Profiler) handOver() {
	if len(p.toHandOver) == 0 {
		return
	}
	for _, l := range p.toHandOver {
		for line := &l.first; line != nil; line = line.next {
			for line.nextToHold != nil && p.updateRole(line.nextToHold) {
				line.nextToHold = line.nextToHold.next
			}
		}
	}
	clear(p.toHandOver)
	p.toHandOver = p.toHandOver[:0]
}

func (p *Profiler) change(event *znode.Event) {
	e := p.open[event.Path]
	if e == nil {
		return
	}
	p.markChange(e.lock)
	if event.Known {
		e.contender.Data = event.Data
	} else {
		e.contender.Data = e.Recipe.Written(e.contender.Data)
	}
	p.updateRole(e)
}

func (p *Profiler) delete(event *znode.Event) {
	e := p.open[event.Path]
	if e == nil {
		p.removeOther(event.Path)
		return
	}
	delete(p.open, event.Path)
	l := e.lock
	p.markChangeBy(e)
	if e.lease != "" {
		p.dropOneOfTwoNodes(e, event.Path)
	} else {
		p.end(e, event)
		p.spareEntries.Put(e)
	}
	if l.size > 0 {
		p.judgeLater(l)
		return
	}
	p.noteLastGone(e)
	delete(p.locks, l.path)
	p.spareLocks.Put(l)
}

func (p *Profiler) end(e *entry, event *znode.Event) {
	l := e.lock
	p.updateBlame(l)
	l.setWaits(e, false)
	l.remove(e)
	if e.Held() {
		p.countAcquisition(e)
		l.holders--
		if l.semaphore != nil && l.gate().head != nil {
			l.gate().head.Contended = true // a semaphore's limit is not known, so only this shows that it was full
		}
	}
	e.Ended, e.Blocked = p.now, e.blocked(l.blame)
	p.setOutcome(e, event)
	until := p.now
	if p.late > 0 {
		e.EndedBefore, until = true, latest(p.earliest(), e.Queued, e.Acquired)
	}
	if e.GaveUp() {
		l.gaveUp++
	}
	e.Until = until
	p.noteLoss(e, event)
	p.nesting.noteEnded(e)
	p.noteCandidateGone(e)
	// A hold that an expiry or an operator ended says nothing of the work.
	mayHaveExpired := event.Doubt == znode.MaybeExpiredSilent || event.Doubt == znode.MaybeExpiredDisconnected
	isUsual := !mayHaveExpired && (e.Outcome == Released || e.Outcome == SessionClosed)
	if isUsual {
		p.learnHold(e)
	}
	p.outlineEnd(e, isUsual)
	p.countEnd(e, until)
}

func (p *Profiler) setOutcome(e *entry, event *znode.Event) {
	e.OutcomeCertain = event.Cause != znode.CauseUnknown && !e.Doubtful
	e.ReleasedBy = p.releasedBy(e, event)
	switch {
	case e.ReleasedBy != "":
		e.Outcome, e.OutcomeCertain, e.By = Removed, !e.Doubtful, event.By
	case event.Cause == znode.CauseUnknown && p.sessionGone(e):
		e.Outcome, e.OutcomeCertain = SessionEnded, true
	case event.Cause == znode.ExpiredSilent || event.Cause == znode.ExpiredDisconnected:
		e.Outcome = SessionEnded
	case event.Cause == znode.SessionClosed:
		e.Outcome = SessionClosed
	case event.Cause == znode.SessionExpired:
		e.Outcome = SessionExpired
	case event.By != 0 && e.Session != 0 && event.By != e.Session:
		e.Outcome, e.By = Removed, event.By
	case e.GaveUp():
		e.Outcome = GaveUp
	default:
		e.Outcome = Released
	}
}

func (p *Profiler) sessionGone(e *entry) bool {
	// The proof takes longer than this, so it is not looked up for a short attempt.
	const quickestProof = time.Second
	return p.options.SessionGone != nil && e.Session != 0 && p.now.Sub(e.Queued) > quickestProof && p.options.SessionGone(e.Session)
}
