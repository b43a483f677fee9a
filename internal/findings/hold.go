package findings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"zklocks/internal/profile"
	"zklocks/internal/recipe"
	"zklocks/internal/text"
	"zklocks/internal/znode"
	"zklocks/model"
)

const (
	// usualMargin times the usual hold still counts as usual: one hold in a hundred is longer than the usual.
	usualMargin = 2
	// rareFactor times the usual hold is as long as a healthy one ever gets, but for a passing stall.
	rareFactor = 5
	// manyGaveUp behind an old first node may be a warning, even with no usual hold to compare with.
	manyGaveUp = profile.ManyGaveUp
	// With no usual hold, outageGaveUp failures over outageTime, while others still wait, are an outage.
	outageGaveUp, outageTime = profile.OutageGaveUp, time.Minute
	// collapseFactor is by how much the rate of attempts must have fallen to show a hang.
	collapseFactor = 3
	// shortestProof is how long the first node must be seen to hold. Before that, its age may be that of a slow queue.
	shortestProof = 2 * time.Second
)

// hold is one holder of a lock, with all that is known of how long it has held and how long it should.
type hold struct {
	parent      *model.Node
	lock        *model.Lock
	path, shape string
	// contender is nil, and holder zero, if the lock has waiters and no holder in sight.
	contender *model.Contender
	holder    model.Member
	// atGate says that the contender is no holder, but sits first at the gate of a semaphore with a free lease.
	atGate bool
	// timed says that holder.Held is the whole hold, and not only a lower bound.
	timed bool
	// watched says that the events of the whole hold are known.
	watched bool
	// longestWait is the age of the oldest waiter.
	longestWait time.Duration
	gaveUp      int64
	// usual is zero if it is not known. longestSeen is the longest whole hold of the shape.
	usual, longestSeen time.Duration
	// holdLimit and waitLimit are --long-held, or more for a lock that usually takes about that long.
	holdLimit, waitLimit time.Duration
	// onlyLimits says that the operator has raised --long-held, so that nothing shorter is reported.
	onlyLimits bool

	// wantedThroughOuter says that it was taken inside a hold that others want.
	wantedThroughOuter bool

	// The rest is its place in the graph of holds. link is nil for a root.
	link *link
	// elsewhere are all the links that were considered.
	elsewhere []*link
	// victims are the holds that link to it, and blocks counts the waiting nodes behind it and them.
	victims []*hold
	blocks  int
	root    *hold
	depth   int
	// cycle is set for a root that was cut from one. It starts with the link that was cut.
	cycle []*link
	// verdict is its own, and worst the worst among it and all its victims.
	verdict, worst verdict
}

// holdGraph is who blocks whom.
type holdGraph struct {
	// holds are those that others want or that are too long, each root before its victims. holdAt has the same by row.
	holds  []*hold
	holdAt map[*model.Node]*hold
	// unwanted are the other old holds.
	unwanted []*hold
}

// findHolds takes the longest holder of each lock, and links it to the hold that keeps it.
func (x *examination) findHolds() {
	x.holdAt = map[*model.Node]*hold{}
	for parent, lock := range x.view.Locks() {
		isLeftOut := x.evidence.only != nil && !x.evidence.only[parent.Path()]
		if lock.Recipe().Election || lock.Holders()+lock.Waiters() == 0 || isLeftOut {
			continue
		}
		longest := first(lock, func(c *model.Contender) bool { return c.Role == recipe.Holder && c.Since() == lock.Since() })
		// Most locks are young and wanted by nobody.
		isYoung := longest != nil && x.view.Age(longest.Node()) < min(x.options.LongHeld, profile.ShortestOverdue)
		if isYoung && !lock.Stuck() || x.ignored(parent) {
			continue
		}
		if h := x.newHold(parent, lock, cmp.Or(lock.IdleAtGate(), longest)); h.wanted() || h.judge() != nothingWrong {
			x.addHold(h)
		} else if h.contender != nil {
			x.unwanted = append(x.unwanted, h)
		}
	}
	slices.SortFunc(x.holds, func(a, b *hold) int { return model.ComparePaths(a.parent, b.parent) })
	x.linkHolds()
	x.cutCycles()
	x.arrange()
}

func (x *examination) addHold(h *hold) {
	if x.holdAt[h.parent] == nil {
		x.holds, x.holdAt[h.parent] = append(x.holds, h), h
	}
}

func (x *examination) newHold(parent *model.Node, lock *model.Lock, holder *model.Contender) *hold {
	limit := x.options.LongHeld
	h := &hold{parent: parent, lock: lock, contender: holder, holdLimit: limit, waitLimit: limit, onlyLimits: limit > DefaultLongHeld}
	h.path = parent.Path()
	h.shape = znode.Shape(h.path)
	known := x.evidence.Holds.OfShape(h.shape)
	h.usual, h.longestSeen = known.Usual, known.Longest
	// A limit that the operator chose stands. In a queue of long jobs, each waits for all that are ahead.
	if limit == DefaultLongHeld && usualMargin*h.usual > limit {
		h.holdLimit = usualMargin * h.usual
		h.waitLimit = h.holdLimit * time.Duration(min(max(1, lock.Waiters()), mostTurns))
	}
	if waiter := lock.OldestWaiter(); waiter != nil {
		h.longestWait = x.view.Age(waiter.Node())
	}
	if holder == nil {
		return h
	}
	h.holder = x.view.Member(holder)
	if h.atGate = holder.Role == recipe.Waiter; h.atGate {
		h.holder.Held = min(h.holder.Queued, x.view.Since(parent.Stat().Pzxid)) // a lease has been free since the last one came or went
		return h
	}
	h.timed = h.holder.Held >= h.holder.Queued
	h.gaveUp = lock.GaveUp()
	if seen, ok := x.evidence.Holds.Open[h.holder.Path]; ok && seen.IsOf(h.holder.Stat.Czxid) {
		if !seen.Acquired.IsZero() {
			h.holder.Held = max(h.holder.Held, min(x.view.Now().Sub(seen.Acquired), h.holder.Queued))
			h.timed = h.timed || seen.Exact
		}
		h.watched = seen.Exact
		h.gaveUp = max(h.gaveUp, seen.GaveUp)
	}
	return h
}

// mostTurns bounds how many long jobs a waiter may sit out before its wait is too long.
const mostTurns = 10

// cameAndWent counts the nodes that were made behind the holder and are gone. Behind
// a shared hold, the counter cannot tell those that held too from those that gave up.
func (h *hold) cameAndWent() int64 {
	node := h.contender.Node()
	if h.contender.Seq == recipe.NoSeq || h.contender.AtLimit() {
		return 0
	}
	parent := node.Parent().Stat()
	came := parent.Creates() - h.contender.Seq - 1
	for _, other := range h.lock.Queue() {
		if other.Node().Parent() == node.Parent() && other.Seq > h.contender.Seq {
			came--
		}
	}
	return max(0, came)
}

// mayBeWanted reports a hold that is not known to be wanted, but at which others may have failed
// unseen: they came and went behind it, or it is in a semaphore that is full.
func (h *hold) mayBeWanted() bool {
	isFull := h.lock.Limit() > 0 && h.lock.Holders() >= h.lock.Limit()
	return !h.wanted() && !h.watched && (isFull || h.cameAndWent() > 0)
}

// noteUnwatchedHolds rules out an all-clear while an old hold may be making others give up.
func (x *examination) noteUnwatchedHolds(coverage *Coverage) {
	unwatched := slices.DeleteFunc(slices.Clone(x.unwanted), func(h *hold) bool { return h.onlyLimits || !h.mayBeWanted() })
	if len(unwatched) == 0 {
		return
	}
	oldest := slices.MaxFunc(unwatched, func(a, b *hold) int {
		return cmp.Or(cmp.Compare(a.age(), b.age()), model.ComparePaths(b.parent, a.parent))
	})
	coverage.Note("unwatched hold", fmt.Sprintf(
		"Not judged: whether others give up behind %s, such as that of %s, which is %s old. A monitor's recording or --data-dir tells.",
		text.Count(len(unwatched), "old shared hold"), text.Safe(oldest.path), text.Duration(oldest.age())))
}

// wanted reports that others wait or give up.
func (h *hold) wanted() bool { return h.lock.Waiters() > 0 || h.gaveUp > 0 || h.wantedThroughOuter }

// session is 0 for a holder that has none or is not in sight.
func (h *hold) session() znode.SessionID { return h.holder.Stat.Owner }

// joinIncident takes another finding of the same lock. What a stuck lock explains is part of that incident, and gets no command of its own.
func (h *hold) joinIncident(f *Finding) {
	isOfHolder := f.Session == h.session() && f.Kind != MixedClients
	if h.root.worst == nothingWrong || !isOfHolder && f.Kind != pileUpKind {
		return
	}
	f.Incident = h.incident()
	if h.link != nil {
		f.Command, f.Severity = "", min(f.Severity, h.root.worst.severity())
	}
}

// incident is that of its root.
func (h *hold) incident() string { return incidentOf(new(h.root.finding(LongHeld))) }

// age is how long it may have held.
func (h *hold) age() time.Duration {
	if h.timed {
		return h.holder.Held
	}
	return h.holder.Queued
}

// overdue reports a hold that is far longer than the usual. One whose start was not seen
// is overdue once its node is old enough, and the part that was seen is far longer than the usual.
func (h *hold) overdue() bool {
	limit := profile.OverdueFactor * h.usual
	if h.age() >= outageTime {
		limit = rareFactor * h.usual
	}
	return h.usual > 0 && h.age() >= profile.ShortestOverdue && h.holder.Held >= max(shortestProof, limit)
}

func (h *hold) takesUsualTime() bool { return h.usual > 0 && h.holder.Held <= usualMargin*h.usual }

// attemptsCollapsed reports a busy lock whose attempts came far faster before the holder queued than
// they have since. A job that others keep trying for has one rate all along.
func (h *hold) attemptsCollapsed() bool {
	parent, node := h.contender.Node().Parent().Stat(), h.contender.Node().Stat()
	before, since := h.contender.Seq, parent.Creates()-h.contender.Seq
	if before < profile.HoldsForUsual || h.contender.AtLimit() || node.Ctime < parent.Ctime {
		return false
	}
	gapBefore := node.Ctime.Time().Sub(parent.Ctime.Time()) / time.Duration(before)
	gapSince := h.holder.Queued / time.Duration(max(1, since))
	return gapSince >= collapseFactor*gapBefore && profile.Overdue(h.age(), gapBefore)
}

// isOutage reports many failures that go on. It is for one look: a lock that was watched and has no usual hold is seldom used, as a job's is.
func (h *hold) isOutage() bool {
	return !h.watched && h.age() >= outageTime && h.gaveUp >= outageGaveUp && h.lock.Waiters() > 0
}

// verdict is why a hold is reported.
type verdict uint8

const (
	nothingWrong verdict = iota
	// pastLimit and mayBePastLimit are past --long-held, but nobody is shown to have suffered that long.
	pastLimit
	mayBePastLimit
	// unexplained: others are kept out by an old first node, and nothing shows that to be usual.
	unexplained

	// The verdicts from here on are warnings.

	blocksPastLimit
	farPastUsual
	staleAtGate
	// collapsed and outage are unexplained with more evidence.
	collapsed
	outage
)

func (v verdict) severity() Severity {
	if v >= blocksPastLimit {
		return Warning
	}
	return Info
}

// judge goes by the hold, or else by the wait: ZooKeeper does not record a
// hand-over, so the wait is often all that can be proven. A nil hold has nothing wrong.
//
// Past --long-held, it is a warning if a waiter has been queued that long, if the hold is that long and others
// want the lock, or if the holder queued that long ago and those behind it give up. Any other such hold is info.
func (h *hold) judge() verdict {
	if h == nil || h.contender == nil && h.lock.Foreign() != nil {
		return nothingWrong
	}
	hasHolder, hasWaiter := h.contender != nil, h.lock.Waiters() > 0
	heldLong := hasHolder && h.holder.Held >= h.holdLimit
	mayHaveHeldLong := hasHolder && h.age() >= h.holdLimit && h.holder.Expires.IsZero()
	// Where others give up and all who wait came much later, the holder cannot have waited long either.
	outlastedAll := h.gaveUp > 0 && (!hasWaiter || h.gaveUp >= manyGaveUp && h.longestWait < h.age()/2)
	early := h.judgeBeforeLimit()
	switch {
	case early.severity() == Warning:
		return early
	case hasWaiter && h.longestWait >= h.waitLimit, heldLong && h.wanted(), mayHaveHeldLong && outlastedAll:
		return blocksPastLimit
	case heldLong:
		return pastLimit
	case mayHaveHeldLong:
		return mayBePastLimit
	}
	return early
}

// judgeBeforeLimit needs no --long-held. A wanted hold that is overdue is a warning.
//
// Any other that is old is info, unless it takes its usual time. With no usual hold, manyGaveUp failures make it a warning
// if attempts came much faster before that node, or if they amount to an outage. It stays info if a
// hold of half this length has been seen to end, as the lock may belong to a long job.
func (h *hold) judgeBeforeLimit() verdict {
	switch {
	case !h.mayHang():
		return nothingWrong
	case h.atGate && h.holder.Held >= shortestProof:
		return staleAtGate
	case h.overdue():
		return farPastUsual
	case h.usual > 0 && h.age() <= usualMargin*h.usual:
		return nothingWrong
	case h.usual > 0 || h.gaveUp < manyGaveUp || h.holder.Held < shortestProof || h.age() <= usualMargin*h.longestSeen:
		return unexplained
	case h.attemptsCollapsed():
		return collapsed
	case h.isOutage():
		return outage
	}
	return unexplained
}

// mayHang reports a wanted hold that is old enough to be judged before --long-held. A lease ends by itself.
func (h *hold) mayHang() bool {
	return !h.onlyLimits && h.contender != nil && h.wanted() && h.age() >= profile.ShortestOverdue && h.holder.Expires.IsZero()
}

// finding starts a finding about the hold.
func (h *hold) finding(kind Kind) Finding {
	f := about(kind, h.lock, h.holder)
	f.Path, f.Waited = h.path, h.longestWait
	f.GaveUp, f.UsualHold = h.gaveUp, h.usual
	return f
}
