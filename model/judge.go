package model

import (
	"slices"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

// Entry is a row in the form that counting, filtering and ordering need. They
// pass over every row, so it is small and saves them a visit to the node.
type Entry struct {
	node  *Node
	lock  *Lock // nil for a row without lock nodes
	shape *Shape
	// since is the transaction since which the row has been idle, or held.
	since znode.Zxid
	// state is Empty for an orphan too: Tree.stateOf tells them apart.
	state           State
	stored          storedType
	sign            typeSign
	emptied         emptied
	drained         bool // had children and has none
	needsAssumeLock bool // drained, and Protected only until --assume-lock matches it
	// placed is the low bits of Tree.placements when the row got its index. See View.PlacedSince.
	placed uint16
}

// emptied says whether a row's own node was used and is empty. That of a semaphore may still have its parts.
type emptied uint8

const (
	notEmptied emptied = iota
	afterOneUse
	afterManyUses
)

func emptiedOf(n *Node) emptied {
	switch {
	case n.childCount() > 0 || !n.stat.Used() || n.stat.Pzxid == 0:
		return notEmptied
	case n.is(flagNegative): // the reaper takes a counter that has wrapped for one that was never used
		return notEmptied
	case n.stat.Creates() == 1:
		return afterOneUse
	}
	return afterManyUses
}

// reapable reports a parent that the server would remove if it were a container.
func (e *Entry) reapable() bool { return e.emptied != notEmptied }

// longQueue is the size above which a queue is judged when someone looks, not
// after every read.
const longQueue = 1024

// touch marks the rows that a change to n can affect.
func (t *Tree) touch(n *Node) {
	for _, affected := range [...]*Node{n, n.parent} {
		if affected.parent != nil {
			t.markDirty(affected)
			if owner := affected.possibleOwner(); owner != nil {
				t.markDirty(owner)
			}
		}
	}
}

func (t *Tree) markDirty(n *Node) {
	if !n.is(flagDirty) {
		n.set(flagDirty, true)
		t.dirty = append(t.dirty, n)
	}
}

// settle judges the dirty nodes; long queues only if all is set.
func (t *Tree) settle(all bool) {
	var later []*Node
	for _, n := range t.dirty {
		if !all && n.MemberCount() > 0 && n.childCount() > longQueue {
			later = append(later, n)
			continue
		}
		n.set(flagDirty, false)
		if n.is(flagGone) {
			continue
		}
		t.version++
		t.judge(n)
		for _, part := range recipe.PossibleParts(n) {
			if part != nil {
				t.judge(part)
			}
		}
	}
	clear(t.dirty)
	t.dirty = append(t.dirty[:0], later...)
}

// judge decides whether n is a row, and which.
func (t *Tree) judge(n *Node) {
	if n.is(flagMember) && !n.recipe.Solo || n.PartOf() != nil || n.ofCanaries() {
		t.dropRow(n)
		return
	}
	parts := n.Parts()
	denied, loading := n.is(flagDenied), n.Loading()
	hasMembers := n.is(flagMember) || n.MemberCount() > 0
	unaccounted := n.childCount() == 0 && n.stat.NumChildren > 0
	for _, part := range parts {
		denied = denied || part.is(flagDenied)
		loading = loading || part.Loading()
		hasMembers = hasMembers || part.MemberCount() > 0
		unaccounted = unaccounted || part.childCount() == 0 && part.stat.NumChildren > 0
	}
	switch {
	case denied:
		t.putRow(Entry{node: n, state: Unreadable})
	case loading || unaccounted && !hasMembers:
		// Half a queue would name the wrong holder, so the row waits for the
		// rest. It must not stay an empty one meanwhile.
		if n.row != 0 && t.locks[n] == nil {
			t.putRow(Entry{node: n, state: Occupied, since: n.stat.Pzxid})
		}
	case hasMembers:
		t.judgeLock(n)
	case t.status.Recorded: // whether it has other children, and for how long it has been idle, is not known
		t.dropRow(n)
	case len(parts) > 0 || n.childCount() == 0 && (n.parent != t.top || n.name != "" && n.stat.Used()):
		t.putRow(idleEntry(n, parts))
	default:
		n.set(flagWasDirectory, true)
		t.dropRow(n)
	}
}

func (t *Tree) judgeLock(n *Node) {
	l := t.evaluate(n)
	switch {
	case l != nil:
		if !n.is(flagMember) {
			n.recipe = l.recipe
			t.noteQueue(n, l)
		} else if n.parent != t.top && l.recipe.Generic {
			t.noteContents(n.parent, l.recipe, n.name)
		}
		t.putRow(Entry{node: n, lock: l, state: l.state, since: l.since})
	case n.childCount() == n.MemberCount():
		t.putRow(Entry{node: n, state: Protected, since: n.stat.Mzxid})
	default:
		t.dropRow(n)
	}
}

func idleEntry(n *Node, parts []*Node) Entry {
	e := Entry{node: n, state: Unused, since: n.stat.Pzxid, drained: n.stat.Used(), emptied: emptiedOf(n)}
	if len(parts) > 0 {
		e.since, e.drained = 0, false
		for _, leaf := range n.QueueParents() {
			e.since = max(e.since, leaf.stat.Pzxid)
			e.drained = e.drained || leaf.stat.Used()
		}
	}
	if rowProtection(n, parts) != "" {
		e.state = Protected
		e.needsAssumeLock = e.drained && n.rule != nil && n.rule.Blanket && len(parts) == 0 && n.MemberCount() == 0 && n.ownProtection() == ""
	} else if e.drained {
		e.state = Empty
	}
	return e
}

func (t *Tree) stateOf(e *Entry) State {
	if e.state == Empty && e.since <= t.orphansUpTo {
		return Orphan
	}
	return e.state
}

func (t *Tree) putRow(e Entry) {
	n := e.node
	if n.row != 0 {
		t.keepSign(&t.rows[n.row-1])
	}
	e.shape, e.stored, e.sign = n.shape, n.stored, n.sign
	if n.row == 0 {
		if len(t.rows) == cap(t.rows) { // append alone would copy a million rows five times over
			const mostOnTrust = 1 << 20 // a damaged Stat may claim any number
			t.rows = slices.Grow(t.rows, max(len(t.rows)/2, min(int(n.parent.stat.NumChildren), mostOnTrust)))
		}
		t.rows = append(t.rows, e)
		t.notePlacement(len(t.rows) - 1)
	} else {
		old := &t.rows[n.row-1]
		t.counts[t.stateOf(old)]--
		e.placed = old.placed
		*old = e
	}
	t.counts[t.stateOf(&e)]++
	isEmptyParent := e.drained && (e.state == Empty || e.needsAssumeLock || n.onlyOperatorProtects())
	hasQueue := e.lock != nil && e.lock.recipe.IsLock() && !e.lock.recipe.Solo
	if isEmptyParent || hasQueue {
		n.joinFamily()
	}
	t.replaceLock(n, e.lock)
}

// notePlacement records that a row has come to stand at an index.
func (t *Tree) notePlacement(index int) {
	t.placements++
	t.rows[index].placed = uint16(t.placements)
	t.rows[index].node.row = int32(index + 1)
}

func (t *Tree) dropRow(n *Node) {
	if n.row == 0 {
		return
	}
	t.version++
	t.replaceLock(n, nil)
	i, last := n.row-1, len(t.rows)-1
	t.keepSign(&t.rows[i])
	t.counts[t.stateOf(&t.rows[i])]--
	t.rows[i] = t.rows[last]
	t.notePlacement(int(i))
	t.rows[last] = Entry{}
	t.rows = t.rows[:last]
	n.row = 0
}

func (t *Tree) replaceLock(n *Node, l *Lock) {
	old := t.locks[n]
	if old == nil && l == nil {
		return
	}
	t.noteTraffic(n, old, l)
	t.noteElection(n, old, l)
	if l == nil {
		delete(t.locks, n)
	} else {
		t.locks[n] = l
		t.hadLeases = t.hadLeases || !l.expires.IsZero()
	}
}
