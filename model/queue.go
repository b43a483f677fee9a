package model

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

// Lock is what the lock nodes of one row add up to. It never changes once built.
type Lock struct {
	recipe           *recipe.Recipe
	state            State
	queue            []Contender
	holders, waiters int
	gaveUp           int64
	// limit and hasFreeLease are for a semaphore.
	limit        int
	hasFreeLease bool
	// since is the transaction since which the longest holder has certainly held.
	since znode.Zxid
	// expires is when the first lease in the queue runs out, if any does.
	expires time.Time
	// rival is a second recipe in the parent that does not exclude the first.
	rival *recipe.Recipe
	// foreign is a child that is no lock node and that stops the recipe's clients.
	foreign *Node
	// usurper is an election's record of its leader, if it is not the first candidate's.
	usurper *Node
	// newestOther is the czxid of the newest child that the judge was shown besides the queue.
	newestOther znode.Zxid
}

// evaluate works out who holds the lock of row n. It returns nil if nothing is queued.
func (t *Tree) evaluate(n *Node) *Lock {
	semaphore := recipe.SemaphoreAt(n)
	l := &Lock{recipe: semaphore.Recipe, limit: semaphore.Limit, queue: t.contendersIn(cmp.Or(semaphore.Leases, n))}
	l.inherit(t.locks[n])
	switch loneGate := recipe.LoneGate(n); {
	case semaphore.Recipe != nil:
		if n.is(flagElection) {
			l.recipe = l.recipe.AssumedElection()
		}
		l.hasFreeLease = len(l.queue) < max(l.limit, 1)
		var gate []Contender
		if semaphore.Gate != nil {
			gate = t.contendersIn(semaphore.Gate)
		}
		l.judgeSemaphore(gate)
	case len(l.queue) == 0:
	case loneGate != nil: // even the first at a gate only waits
		gate := l.queue
		l.recipe, l.queue = loneGate, nil
		l.judgeSemaphore(gate)
	default:
		l.judge(n, t.locks[n], t.leaderRecordOf(n, l.queue))
	}
	if len(l.queue) == 0 {
		return nil
	}
	if t.fromDoubtfulFiles(n) {
		for i := range l.queue {
			l.queue[i].Role, l.queue[i].Judged = recipe.RoleUnknown, false
		}
	}
	l.countRoles()
	if semaphore.Recipe != nil {
		l.countLeasesGivenUp()
	} else {
		l.countGaveUp(n, t.locks[n])
	}
	return l
}

// Stuck reports that others want the lock, whether they wait or give up.
func (l *Lock) Stuck() bool { return !l.recipe.Election && (l.waiters > 0 || l.gaveUp > 0) }

// FirstHolder is the holder nearest the front, or nil.
func (l *Lock) FirstHolder() *Contender {
	if i := slices.IndexFunc(l.queue, func(c Contender) bool { return c.Role == recipe.Holder }); i >= 0 {
		return &l.queue[i]
	}
	return nil
}

// markExpired has leases judged again when they run out, which no event announces.
func (t *Tree) markExpired() {
	if !t.hadLeases {
		return
	}
	now := t.now()
	for n, l := range t.locks {
		if !l.expires.IsZero() && !l.expires.After(now) {
			t.markDirty(n)
		}
	}
}

// Contender is a lock node with its place and role in a queue.
type Contender struct {
	recipe.Contender
	node  *Node
	since znode.Zxid // for a holder
	among int32      // the length of its queue
}

func newContender(n *Node) Contender {
	claim := recipe.Claim{Recipe: n.recipe, Negative: n.is(flagNegative)}
	if n.is(flagShared) {
		claim.Mode = recipe.Shared
	}
	session := n.stat.Owner
	if session == znode.UnreadSession { // or all such nodes would seem to be of one session
		session = 0
	}
	return Contender{Contender: claim.Contender(n.name, n.data, session, n.stat.Czxid), node: n}
}

// forJudge is a queue as the judge takes it.
func forJudge(queue []Contender) []*recipe.Contender {
	contenders := make([]*recipe.Contender, len(queue))
	for i := range queue {
		contenders[i] = &queue[i].Contender
	}
	return contenders
}

func (n *Node) queuesInParent() bool { return n.is(flagMember) && !n.recipe.Solo }

// contendersIn lists the lock nodes of one parent in queue order, without those
// whose data says that they are free.
func (t *Tree) contendersIn(parent *Node) []Contender {
	var queue []Contender
	add := func(n *Node) {
		if !n.recipe.IsFree(n.data, t.now) {
			queue = append(queue, newContender(n))
		}
	}
	if parent.is(flagMember) {
		add(parent)
	}
	for _, c := range parent.Children() {
		if c.queuesInParent() {
			add(c)
		}
	}
	compare := recipe.Order(forJudge(queue))
	sort.Slice(queue, func(i, j int) bool { return compare(&queue[i].Contender, &queue[j].Contender) < 0 })
	return queue
}

// inherit gives each contender what the lock's last judgement gave it. Both queues are in the same order.
func (l *Lock) inherit(previous *Lock) {
	if previous == nil || previous.queue[0].node == nil { // Travel has made it forget its nodes
		return
	}
	earlier := previous.queue
	for i := range l.queue {
		c := &l.queue[i]
		for len(earlier) > 0 && earlier[0].node != c.node && (earlier[0].node.is(flagGone) || recipe.Compare(&earlier[0].Contender, &c.Contender) < 0) {
			earlier = earlier[1:]
		}
		if len(earlier) > 0 && earlier[0].node == c.node {
			c.Role, c.Inferred = earlier[0].Role, earlier[0].Inferred
			c.Judged, c.since = earlier[0].Judged, earlier[0].since
			earlier = earlier[1:]
		}
	}
}

// judge has the queue in parent given its roles. previous and leaderRecord may be nil.
func (l *Lock) judge(parent *Node, previous *Lock, leaderRecord *Node) {
	queue := recipe.Queue{Contenders: forJudge(l.queue), LastChange: parent.stat.Pzxid}
	if leaderRecord != nil {
		queue.RecordedLeader = leaderRecord.stat.Owner
	}
	if parent.childCount() > parent.MemberCount() {
		queue.Others = func(yield func(recipe.Child) bool) {
			for _, c := range parent.Children() {
				if c.queuesInParent() {
					continue
				}
				l.newestOther = max(l.newestOther, c.stat.Czxid)
				if !yield(recipe.Child{Name: c.name, Czxid: c.stat.Czxid, Seen: previous != nil && c.stat.Czxid <= previous.newestOther}) {
					return
				}
			}
		}
	}
	verdict := recipe.Judge(queue)
	l.recipe, l.rival = verdict.Recipe, verdict.Rival
	if verdict.Foreign != "" {
		l.foreign = parent.Child(verdict.Foreign)
	}
	if verdict.Usurped {
		l.usurper = leaderRecord
	}
}

// leaderRecordOf is the node in which the clients record the winner of the election at n, or nil.
func (t *Tree) leaderRecordOf(n *Node, queue []Contender) *Node {
	at := slices.IndexFunc(queue, func(c Contender) bool { return c.Recipe.RecordsLeader })
	if at < 0 {
		return nil
	}
	for _, path := range queue[at].Recipe.LeaderRecords(n.Path()) {
		if leader := t.find(path); leader != nil && leader.is(flagMember) {
			return leader
		}
	}
	return nil
}

// countRoles finds the lock's state, and since when it is held.
func (l *Lock) countRoles() {
	unreadable := false
	l.since = math.MaxInt64
	for i := range l.queue {
		c := &l.queue[i]
		c.among = int32(len(l.queue))
		unreadable = unreadable || c.node.is(flagDenied)
		if expiry := c.node.expiry(); !expiry.IsZero() && (l.expires.IsZero() || expiry.Before(l.expires)) {
			l.expires = expiry
		}
		switch c.Role {
		case recipe.Holder:
			l.holders++
			c.since = c.heldSince()
			l.since = min(l.since, c.since)
		case recipe.Waiter:
			l.waiters++
			c.since = 0
		case recipe.RoleUnknown:
			c.since = 0
		}
	}
	if l.holders == 0 {
		l.since = l.queue[0].node.stat.Czxid
	}
	switch {
	case unreadable:
		l.state = Unreadable
	case l.waiters > 0:
		l.state = Contended
	case l.holders > 0:
		l.state = Held
	default:
		l.state = Occupied
	}
}

// heldSince is the earliest transaction since which a holder has certainly held.
func (c *Contender) heldSince() znode.Zxid {
	switch {
	case c.Recipe.HeldByData():
		return c.node.stat.Mzxid // it changes hands by a write
	case c.Recipe.NoWaiters || c.Seq == 0 || !c.node.parent.lostChildren():
		return c.node.stat.Czxid // nobody was ever ahead of it
	case c.since != 0:
		return c.since // it was seen to hold before
	default:
		// A hand-over is a change of children, so there was none after pzxid.
		return max(c.node.parent.stat.Pzxid, c.node.stat.Czxid)
	}
}

// lostChildren reports that a child has ever been deleted.
func (n *Node) lostChildren() bool { return n.stat.Creates() != int64(n.stat.NumChildren) }

// countGaveUp finds how many contenders came and left behind an exclusive holder.
func (l *Lock) countGaveUp(parent *Node, previous *Lock) {
	front := l.queue[0]
	if front.Role != recipe.Holder || l.holders > 1 || front.Mode != recipe.Exclusive || front.Seq == recipe.NoSeq || front.AtLimit() ||
		l.recipe.Election || l.rival != nil || l.state == Unreadable {
		return
	}
	if parent.childCount() != int(parent.stat.NumChildren) {
		// The stat and the children are of different moments.
		if previous != nil && previous.queue[0].node == front.node {
			l.gaveUp = previous.gaveUp
		}
		return
	}
	var stayed int64
	for _, c := range parent.Children() {
		if c.stat.Czxid >= front.node.stat.Czxid {
			stayed++
		}
	}
	l.gaveUp = max(0, parent.stat.Creates()-front.Seq-stayed)
}
