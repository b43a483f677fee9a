package model

import (
	"iter"
	"slices"
	"time"

	"zklocks/internal/znode"
)

// Travel moves an offline tree to another moment, earlier or later. The updates
// are all that differs between the two, parents before their children. They are taken while the tree is locked.
func (t *Tree) Travel(to time.Time, updates iter.Seq[*znode.Update]) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.announce()
	t.settle(true)
	backward := to.Before(t.status.AsOf)
	t.status.AsOf = to
	err := t.revisitAll(updates)
	// Otherwise each move through a long window would sort more times than the last.
	t.ages.CompactStamps(to)
	t.markMovedByTime(backward)
	// Who held before proves something only about the moment straight after.
	for _, n := range t.dirty {
		if l := t.locks[n]; l != nil {
			t.locks[n] = l.withoutNodes()
		}
	}
	t.settle(true)
	t.version++
	return err
}

// markMovedByTime marks the rows that may be judged otherwise at another moment, though their nodes are the same.
func (t *Tree) markMovedByTime(backward bool) {
	t.markExpired()
	for n, l := range t.locks {
		if l.newestOther != 0 { // a child that is no lock node counts once it has been seen twice
			t.markDirty(n)
		}
	}
	if backward { // a lease that has run out may hold again
		for i := range t.rows {
			if e := &t.rows[i]; e.state == Protected || e.lock != nil {
				t.markDirty(e.node)
			}
		}
	}
}

func (t *Tree) revisitAll(updates iter.Seq[*znode.Update]) error {
	parents, leaderNow := parentFinder{tree: t}, t.ages.LeaderTime(t.now())
	for u := range updates {
		if parent := parents.of(u); parent != nil {
			if err := t.revisit(parent, u, leaderNow); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Tree) revisit(parent *Node, u *znode.Update, leaderNow znode.Millis) error {
	if n := parent.Child(u.Name); n != nil {
		n.stat.Mzxid, n.stat.Pzxid = -1, -1 // so that an older reading counts, and an equal one
	}
	if u.Answer == znode.Present {
		t.ages.AddStat(&u.Stat, leaderNow)
	}
	return t.applyOne(parent, u)
}

// withoutNodes is for a lock that is about to be judged anew.
func (l Lock) withoutNodes() *Lock {
	l.queue = slices.Clone(l.queue)
	for i := range l.queue {
		l.queue[i].node = nil
	}
	return &l
}

// EmptyNode implements past.Copies.
func (t *Tree) EmptyNode(serverPath string) (stat znode.Stat, record znode.Record, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.find(znode.ClientPath(t.options.Chroot, serverPath))
	if n == nil || n.stat.Owner != 0 {
		return stat, record, false
	}
	if record.Type = n.stored.nodeType(); !n.is(flagMember) {
		record.ChildrenChanged = n.logged
	}
	return n.stat, record, true
}

// ChildNames implements past.Copies.
func (t *Tree) ChildNames(serverPath string) (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := t.find(znode.ClientPath(t.options.Chroot, serverPath)); n != nil {
		for _, child := range n.Children() {
			names = append(names, child.name)
		}
	}
	return names
}
