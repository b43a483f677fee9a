package model

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"zklocks/internal/recipe"
	"zklocks/internal/text"
	"zklocks/internal/znode"
)

// Limits that keep a runaway namespace from taking the operator's machine too.
const (
	defaultMaxNodes = 10_000_000
	maxDepth        = 1000
	keptLockData    = 1024
	keptDataTail    = 128 // Hive puts the client's address after the SQL text
	keptOtherData   = 96
)

// Apply stores nodes that a source has read. If a node changed after it was read,
// the source must read it again. A node whose parent the tree does not have is
// skipped. Apply fails only when the namespace is past a limit.
func (t *Tree) Apply(updates []znode.Update) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.announce()
	now := t.readingTime()
	leaderNow := t.ages.LeaderTime(now)
	if t.ages.Skew() != t.reaper.history.skew { // before any parent keeps a verdict that rests on the old one
		t.judgeHistory()
	}
	parents := parentFinder{tree: t}
	var newest znode.Zxid
	var err error
	for i := 0; i < len(updates) && err == nil; i++ {
		u := &updates[i]
		parent := parents.of(u)
		if parent == nil || parent.is(flagDenied) {
			continue
		}
		// Keeper's deletes do not move pzxid, so there a zxid dates nothing.
		if u.Answer == znode.Present && !t.status.Keeper {
			t.ages.AddStat(&u.Stat, leaderNow)
			newest = max(newest, u.Stat.Pzxid, u.Stat.Mzxid)
		}
		err = t.applyOne(parent, u)
	}
	t.dropRead(updates)
	t.ages.AddSighting(newest, now)
	t.settle(false)
	return err
}

// parentFinder remembers the parent for the last update, which is most often that for the next.
type parentFinder struct {
	tree    *Tree
	last    *Node
	lastDir string
}

// of gives nil if the tree lacks the parent.
func (f *parentFinder) of(u *znode.Update) *Node {
	if f.last != nil && !f.last.is(flagGone) && u.Dir == f.lastDir && u.Name != "" {
		return f.last
	}
	if rootDir, rootName := znode.Split(f.tree.options.Root); u.Name == rootName && u.Dir == rootDir {
		return f.tree.top
	}
	f.last, f.lastDir = f.tree.find(u.Dir), u.Dir
	return f.last
}

// dropRead takes out of Unread the children that came later in the same batch.
func (t *Tree) dropRead(updates []znode.Update) {
	for i := range updates {
		u := &updates[i]
		if len(u.Unread) == 0 {
			continue
		}
		if n := t.find(znode.Join(u.Dir, u.Name)); n != nil && n.childCount() > 0 {
			u.Unread = slices.DeleteFunc(slices.Clone(u.Unread), func(name string) bool { return n.Child(name) != nil })
		}
	}
}

func (t *Tree) applyOne(parent *Node, u *znode.Update) error {
	n := parent.Child(u.Name)
	if n == nil && u.Answer == znode.Gone && parent != t.top {
		t.noteBriefNode(parent, u.Name) // it was listed or announced a moment ago
	}
	if n == nil && parent.Loading() && parent.dir.awaited.arrive(u.Name) && !parent.Loading() {
		t.touch(parent)
	}
	if n != nil && u.Stat.Czxid == n.stat.Czxid && (u.Stat.Mzxid < n.stat.Mzxid || u.Stat.Pzxid < n.stat.Pzxid) {
		return nil // a later reading has overtaken it
	}
	if n != nil && (u.Answer == znode.Gone || u.Stat.Czxid != n.stat.Czxid || n.is(flagDenied) != (u.Answer == znode.Denied)) {
		t.remove(n)
		n = nil
	}
	if u.Answer == znode.Gone {
		return nil
	}
	switch {
	case n == nil:
		var err error
		if n, err = t.insert(parent, u); err != nil {
			return err
		}
		t.store(n, u)
		t.noteArrival(n)
	case n.stat != u.Stat:
		t.store(n, u)
	}
	if u.Listed || u.Stat.NumChildren == 0 && n.dir != nil {
		u.Unread = t.prune(n, u.Children)
	}
	return nil
}

func (t *Tree) insert(parent *Node, u *znode.Update) (*Node, error) {
	if t.nodes >= t.options.MaxNodes {
		return nil, fmt.Errorf("%s has more than %s nodes, which is the limit; name a path further down",
			t.options.Root, text.Number(t.options.MaxNodes))
	}
	if parent.directory().depth > maxDepth {
		return nil, fmt.Errorf("%s is more than %d levels deep, which is the limit; name a path further down",
			t.options.Root, maxDepth)
	}
	// The name is cloned because it shares memory with the whole listing.
	n := &Node{name: strings.Clone(u.Name), parent: parent}
	n.set(flagDenied, u.Answer == znode.Denied)
	n.shape = t.shapes.acquire(parent.shape, n.name)
	parent.adopt(n)
	n.rule = t.rules.Of(n, parent.rule)
	t.noteAssumptions(n)
	t.nodes++
	if parent.dir.nameBytes >= largeListing {
		t.large[parent] = struct{}{}
	}
	t.protectSiblings(n)
	t.rematchRelated(n)
	return n, nil
}

func (t *Tree) store(n *Node, u *znode.Update) {
	wasPool := recipe.IsPool(n)
	// A counter never falls, unless it has wrapped.
	n.set(flagNegative, n.is(flagNegative) || u.Stat.Creates() < n.stat.Creates()-math.MaxInt32/2)
	t.dropClaim(n)
	n.stat = u.Stat
	n.data = clip(u.Data, keptLockData, keptDataTail)
	t.match(n)
	t.addClaim(n)
	if !n.is(flagMember) && len(n.data) > keptOtherData {
		n.data = clip(u.Data, keptOtherData, 0)
	}
	if recipe.IsPool(n) != wasPool {
		t.rematchChildren(n)
	}
	if u.Record != nil {
		t.takeRecord(n, u.Record)
	} else {
		t.consultRecords(n)
	}
	t.touch(n)
}

func clip(data []byte, limit, tail int) string {
	if len(data) <= limit {
		return string(data)
	}
	return string(data[:limit-tail]) + "…" + string(data[len(data)-tail:])
}

// prune removes the children that a listing lacks and returns the names in it
// that are new.
func (t *Tree) prune(n *Node, listing []string) (unread []string) {
	if n.childCount() == 0 {
		unread = listing
	} else {
		for _, name := range listing {
			if c := n.Child(name); c != nil {
				c.set(flagListed, true)
			} else {
				unread = append(unread, name)
			}
		}
		var missing []*Node
		for _, c := range n.Children() {
			if !c.is(flagListed) {
				missing = append(missing, c)
			}
			c.set(flagListed, false)
		}
		for _, c := range missing {
			t.remove(c)
		}
	}
	if len(unread) > 0 || n.Loading() {
		n.directory().awaited = await(unread)
		t.touch(n)
	}
	return unread
}

func (t *Tree) remove(n *Node) {
	if n.dir != nil {
		t.prune(n, nil)
	}
	t.noteDeparture(n)
	t.touch(n)
	n.set(flagGone, true)
	t.dropRow(n)
	t.dropClaim(n)
	if n.is(flagMember) && !n.recipe.Solo {
		n.parent.dir.members--
	}
	n.leaveFamily()
	n.parent.disown(n)
	t.shapes.release(n.shape)
	delete(t.large, n)
	t.nodes--
	t.rematchRelated(n)
	for _, part := range recipe.PossibleParts(n) {
		if part != nil {
			t.touch(part)
		}
	}
}
