package model

import (
	"slices"
	"strings"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

// directory holds a node's children.
type directory struct {
	prefix string // the path, with a trailing slash
	// list is in order of name for as long as that is cheap: while it is short, or
	// only grows at the end, as it does in a scan. After that, index finds names.
	list      []*Node
	index     *nameIndex
	awaited   *awaited
	nameBytes int   // size of the listing on the wire
	below     int32 // descendants
	members   int32 // children with flagMember
	gates     int32 // children for which recipe.IsPoolGate holds
	depth     int32
	// parentsGone counts the children that were used parents or directories, and were seen to go.
	parentsGone int32
	// contents is what was seen in the children.
	contents Contents
	// inLockNamespace: it, or a directory above, is named for locks.
	inLockNamespace bool
}

const fewChildren = 256

func (n *Node) directory() *directory {
	if n.dir == nil {
		n.dir = &directory{prefix: strings.TrimSuffix(n.Path(), "/") + "/", depth: n.parent.dir.depth + 1}
		n.dir.inLockNamespace = n.parent.dir.inLockNamespace || recipe.NamedForLocks(n.name)
	}
	return n.dir
}

func (n *Node) childCount() int {
	return len(n.Children())
}

// MemberCount counts the children that are in a queue.
func (n *Node) MemberCount() int {
	if n.dir == nil {
		return 0
	}
	return int(n.dir.members)
}

// Descendants counts all the nodes below n.
func (n *Node) Descendants() int {
	if n.dir == nil {
		return 0
	}
	return int(n.dir.below)
}

// Loading reports that some children were listed and are not yet read.
func (n *Node) Loading() bool { return n.dir != nil && n.dir.awaited.count() > 0 }

// Children are those that have been read, in no order.
func (n *Node) Children() []*Node {
	if n.dir == nil {
		return nil
	}
	return n.dir.list
}

// find gives a child's place in list, or else where a sorted list would take it.
func (d *directory) find(name string) (at int, found bool) {
	if d.index != nil {
		return d.index.find(d.list, name)
	}
	if last := len(d.list) - 1; last < 0 || d.list[last].name < name {
		return last + 1, false
	}
	return slices.BinarySearchFunc(d.list, name, func(c *Node, name string) int { return strings.Compare(c.name, name) })
}

// Child returns the child of that name, or nil.
func (n *Node) Child(name string) *Node {
	if n.dir != nil {
		if at, found := n.dir.find(name); found {
			return n.dir.list[at]
		}
	}
	return nil
}

// SortedChildren are in order of name.
func (n *Node) SortedChildren() []*Node {
	if n.dir == nil || n.dir.index == nil {
		return n.Children()
	}
	children := slices.Clone(n.dir.list)
	znode.SortByName(children, func(c *Node) string { return c.name })
	return children
}

// placeInOrder gives a name's place in list. It gives up the order, for an index, if a change there would move too much.
func (d *directory) placeInOrder(name string) (at int, inOrder bool) {
	if d.index != nil {
		return 0, false
	}
	if at, _ = d.find(name); len(d.list)-at > fewChildren {
		d.index = newNameIndex(d.list, d.awaited.count())
	}
	return at, d.index == nil
}

func (n *Node) adopt(c *Node) {
	d := n.directory()
	d.list = slices.Grow(d.list, d.awaited.count()+1)
	if at, inOrder := d.placeInOrder(c.name); inOrder {
		d.list = slices.Insert(d.list, at, c)
	} else {
		d.list = d.index.append(d.list, c)
	}
	n.account(c, 1)
}

func (n *Node) disown(c *Node) {
	d := n.dir
	if at, inOrder := d.placeInOrder(c.name); inOrder {
		d.list = slices.Delete(d.list, at, at+1)
	} else {
		d.list = d.index.remove(d.list, c)
	}
	if len(d.list) == 0 {
		d.list, d.index = nil, nil
	}
	n.account(c, -1)
}

func (n *Node) account(c *Node, change int32) {
	n.dir.nameBytes += int(change) * (4 + len(c.name))
	if recipe.IsPoolGate(c.name) {
		n.dir.gates += change
	}
	for ancestor := n; ancestor != nil; ancestor = ancestor.parent {
		ancestor.dir.below += change
	}
}

// awaited are the children that were listed and not yet read. Counting them
// would not do: a child that came after the listing may be read first.
type awaited struct {
	names   []string // sorted
	arrived []bool
	// next is after the last arrival, where a scan's next one is.
	next, left int
}

func await(names []string) *awaited {
	if len(names) == 0 {
		return nil
	}
	if !slices.IsSorted(names) {
		names = slices.Sorted(slices.Values(names))
	}
	return &awaited{names: names, arrived: make([]bool, len(names)), left: len(names)}
}

func (a *awaited) count() int {
	if a == nil {
		return 0
	}
	return a.left
}

// arrive reports whether name was awaited.
func (a *awaited) arrive(name string) bool {
	at, found := a.next, a.next < len(a.names) && a.names[a.next] == name
	if !found {
		at, found = slices.BinarySearch(a.names, name)
	}
	if !found || a.arrived[at] {
		return false
	}
	a.arrived[at], a.next = true, at+1
	a.left--
	if a.left == 0 {
		*a = awaited{} // the names hold on to the whole listing
	}
	return true
}
