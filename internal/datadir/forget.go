package datadir

import (
	"math"
	"slices"

	"zklocks/internal/past"
	"zklocks/internal/znode"
)

// A caller that moves only forward keeps a copy of each node that it is told of. So the tree forgets the empty
// nodes of a large directory, which a leak adds by the million, and asks for one if a transaction needs it again.

// childCount includes those that are forgotten.
func (n *node) childCount() int { return len(n.children) + int(n.forgotten) }

// forget takes the changes of the last move, which the copies have by now.
func (t *tree) forget(changes []change, copies past.Copies) {
	t.copies = copies
	for _, c := range changes {
		if c.path == "" {
			continue
		}
		dir, name := znode.Split(c.path)
		parent := t.find(dir)
		if parent == nil || parent.childCount() <= maxDatedQueue || !znode.Within(t.root, dir) {
			continue
		}
		if n := parent.children[name]; n != nil && n.isAllInItsCopy() {
			parent.forgotten++
			t.removeChild(parent, name)
			t.spareNodes.Put(n)
		}
	}
}

func (n *node) isAllInItsCopy() bool {
	mayHaveWrapped := n.stat.Cversion < 0 || n.stat.Cversion > math.MaxInt32/2
	return n.stat.Owner == 0 && n.stat.DataLength == 0 && n.childCount() == 0 && !mayHaveWrapped
}

// need is find for a transaction, which never names a node that an earlier one has deleted.
func (t *tree) need(path string) *node {
	if n := t.find(path); n != nil || t.copies == nil {
		return n
	}
	dir, name := znode.Split(path)
	parent := t.find(dir)
	if parent == nil || parent.forgotten == 0 {
		return nil
	}
	stat, record, ok := t.copies.EmptyNode(path)
	if !ok {
		return nil
	}
	stat.Cversion = int32(stat.Creates())
	n := t.spareNodes.Take()
	*n = node{stat: stat, kind: record.Type, childrenChanged: record.ChildrenChanged}
	t.addChild(parent, name, n)
	parent.forgotten--
	return n
}

// recallAll makes the tree whole again. changed has the sorted paths of the move under way, whose copies are out of date.
func (t *tree) recallAll(changed []string) {
	if t.copies == nil {
		return
	}
	var dirs []string
	t.walk(func(dir, name string, n *node) {
		if n.forgotten > 0 {
			dirs = append(dirs, znode.Join(dir, name))
		}
	})
	for _, dir := range dirs {
		for _, name := range t.copies.ChildNames(dir) {
			path := znode.Join(dir, name)
			if _, hasChanged := slices.BinarySearch(changed, path); !hasChanged {
				t.need(path)
			}
		}
	}
}
