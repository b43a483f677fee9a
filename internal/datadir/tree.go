package datadir

import (
	"bytes"
	"strings"

	"zklocks/internal/past"
	"zklocks/internal/recipe"
	"zklocks/internal/spare"
	"zklocks/internal/znode"
)

const maxDataKept = 1024

type node struct {
	// stat has Cversion as the server stores it, a count of creates, and no NumChildren.
	stat            znode.Stat
	data            []byte
	children        map[string]*node
	childrenChanged znode.Millis
	becameFirst     znode.Millis
	kind            znode.NodeType
	// crowded says that children has outgrown a small map.
	crowded bool
	// notedAt is where a changeList may have it.
	notedAt int32
	// forgotten counts the children that only the tree's copies have.
	forgotten int32
	// queued is set once the node has been asked for its place in a queue.
	queued *recipe.Contender
	// lastChild is the one whose going left the node empty.
	lastChild znode.FormerChild
}

func (n *node) clientStat() znode.Stat {
	stat := n.stat
	stat.NumChildren = int32(n.childCount())
	stat.Cversion = 2*stat.Cversion - stat.NumChildren
	return stat
}

func (n *node) setData(data []byte) {
	n.stat.DataLength = int32(len(data))
	n.data = bytes.Clone(data[:min(len(data), maxDataKept)])
}

// removeChild lets go of the map once it is empty, as most parents stay so, and a map never shrinks.
func (t *tree) removeChild(parent *node, name string) {
	const mostInSmallMap = 8
	parent.crowded = parent.crowded || len(parent.children) > mostInSmallMap
	if delete(parent.children, name); parent.childCount() > 0 {
		return
	}
	if !parent.crowded {
		t.spareChildren = parent.children
	}
	parent.children, parent.crowded = nil, false
}

func (t *tree) addChild(parent *node, name string, child *node) {
	if parent.children == nil {
		parent.children, t.spareChildren = t.spareChildren, nil
	}
	parent.adopt(name, child)
}

func (n *node) adopt(name string, child *node) {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	if child.stat.Owner == 0 { // this lets go of the full path that name was cut from, which an owner keeps anyway
		name = strings.Clone(name)
	}
	n.children[name] = child
}

type nodeAtPath struct {
	path string
	node *node
}

type pathSet map[string]struct{}

// ownedPaths gives each path for itself, which spares its deletion a copy.
type ownedPaths map[string]string

// tree holds one subtree of the server's nodes, and the chain of its ancestors.
type tree struct {
	root string
	top  *node
	// assumingLocks is the classifier that --assume-lock on every path would give.
	classifier, assumingLocks *recipe.Classifier
	sessions                  sessions
	ephemerals                map[znode.SessionID]ownedPaths
	// copies is nil until nodes may be forgotten.
	copies past.Copies
	// undated is by parent. It is empty except during a replay.
	undated map[*node]*turnover
	// likelyParent is the parent of the last node that came or went, or a node that has just come. So it is
	// never one that has gone. It too is empty except during a replay.
	likelyParent nodeAtPath
	// changes is nil unless they are wanted.
	changes *changeList
	// undo is nil unless the tree may have to go back.
	undo *undoLog
	// These save allocations. spareChildren is empty.
	scratchQueue, scratchLongerQueue []*recipe.Contender
	spareChildren                    map[string]*node
	spareNodes                       spare.List[node]
}

func newTree(root string) *tree {
	return &tree{
		root:          root,
		classifier:    recipe.NewClassifier(recipe.Setup{}),
		assumingLocks: recipe.NewClassifier(recipe.Setup{AssumeLock: func(string) bool { return true }}),
		top:           &node{kind: znode.TypePersistent},
		sessions:      sessions{},
		undated:       map[*node]*turnover{},
		ephemerals:    map[znode.SessionID]ownedPaths{},
	}
}

// newServerTree is what a server holds before its first transaction.
func newServerTree(root string) *tree {
	t := newTree(root)
	for _, path := range []string{"/zookeeper", "/zookeeper/quota"} {
		dir, name := znode.Split(path)
		if t.keeps(path) {
			t.find(dir).adopt(name, &node{kind: znode.TypePersistent})
		}
	}
	return t
}

// endReplay must come before anything else reads or changes the tree.
func (t *tree) endReplay() {
	t.dateHolders()
	t.likelyParent = nodeAtPath{}
}

func (t *tree) keeps(path string) bool {
	return znode.Within(t.root, path) || znode.Within(path, t.root)
}

func (t *tree) find(path string) *node {
	if path == "" || path[0] != '/' {
		return nil
	}
	n := t.top
	for begin := 1; n != nil && begin < len(path); {
		end := begin
		for end < len(path) && path[end] != '/' { // names of directories are too short for strings.Cut to pay
			end++
		}
		n, begin = n.children[path[begin:end]], end+1
	}
	return n
}

func (t *tree) own(session znode.SessionID, path string) {
	if session == 0 {
		return
	}
	if t.ephemerals[session] == nil {
		t.ephemerals[session] = ownedPaths{}
	}
	t.ephemerals[session][path] = path
}

func (t *tree) walk(visit func(dir, name string, n *node)) {
	if n := t.find(t.root); n != nil {
		dir, name := znode.Split(t.root)
		walkFrom(dir, name, n, visit)
	}
}

func walkFrom(dir, name string, n *node, visit func(dir, name string, n *node)) {
	visit(dir, name, n)
	if len(n.children) == 0 {
		return
	}
	path := znode.Join(dir, name)
	children := make([]namedNode, 0, len(n.children))
	for childName, child := range n.children {
		children = append(children, namedNode{childName, child})
	}
	// The model takes siblings much faster in order of name.
	znode.SortByName(children, func(c namedNode) string { return c.name })
	for _, child := range children {
		walkFrom(path, child.name, child.node, visit)
	}
}

func (t *tree) addPaths(changes *changeList) {
	t.walk(func(dir, name string, _ *node) { changes.add(znode.Join(dir, name)) })
}
