package recording

import (
	"slices"

	"zklocks/internal/znode"
)

type pathSet map[string]struct{}

// shownTree has the lock nodes of a state, the others that matter to them, and all that is above those, up to root.
// It follows a state at a cost that depends on the queues that changed.
type shownTree struct {
	root  string
	nodes map[string]shownNode
	// children counts those that are shown, of each parent.
	children map[string]int32
	// recorded has the paths of the state's nodes under root, shown or not, by their parent.
	recorded map[string]pathSet
	// provisional has the nodes that may look different at the next moment, though no record names them.
	provisional pathSet
	// unread counts the nodes whose session is not known, and doubtful the parents that may lack nodes.
	unread, doubtful int
}

func newShownTree(root string) *shownTree {
	return &shownTree{
		root: root, nodes: map[string]shownNode{}, children: map[string]int32{},
		recorded: map[string]pathSet{}, provisional: pathSet{},
	}
}

// followAnother is follow for a state that may differ from the last in any way. Most of a large one is usually the same.
func (t *shownTree) followAnother(s *state, at micros) (changed []string) {
	var touched []string
	for path, n := range s.nodes {
		if !t.showsAsItIs(s, n, at) {
			touched = append(touched, path)
		}
	}
	for dir, siblings := range t.recorded {
		dirDiffers := t.nodes[dir] != s.directory(dir, t.children[dir])
		for path := range siblings {
			if dirDiffers || s.nodes[path] == nil {
				touched = append(touched, path)
			}
		}
	}
	return t.follow(s, at, touched)
}

// showsAsItIs reports a lock node that need not be looked at again.
func (t *shownTree) showsAsItIs(s *state, n *record, at micros) bool {
	shown, isShown := t.nodes[n.path]
	if !isShown || n.marks.has(markOther) {
		return false
	}
	now, provisional := s.leaf(n, at)
	return !provisional && now == shown
}

// follow takes the paths of the records that the state has had since the last call. It returns those that now differ, sorted.
func (t *shownTree) follow(s *state, at micros, touched []string) (changed []string) {
	move := treeMove{shownTree: t, state: s, at: at, before: map[string]*shownNode{}}
	dirs := pathSet{}
	for _, path := range touched {
		if path == t.root || !znode.Within(t.root, path) {
			continue
		}
		dir, _ := znode.Split(path)
		dirs[dir] = struct{}{}
		if s.nodes[path] != nil {
			t.record(dir, path)
		} else {
			t.forget(dir, path)
			move.refresh(path)
		}
	}
	// A node's hold begins when those ahead of it leave, so its siblings may have changed with it.
	for dir := range dirs {
		for path := range t.recorded[dir] {
			move.refresh(path)
		}
		move.refresh(dir)
	}
	for path := range t.provisional {
		move.refresh(path)
	}
	move.refresh(t.root)
	return move.changed()
}

func (t *shownTree) record(dir, path string) {
	if t.recorded[dir] == nil {
		t.recorded[dir] = pathSet{}
	}
	t.recorded[dir][path] = struct{}{}
}

func (t *shownTree) forget(dir, path string) {
	delete(t.recorded[dir], path)
	if len(t.recorded[dir]) == 0 {
		delete(t.recorded, dir)
	}
	delete(t.provisional, path)
}

func (t *shownTree) count(n *shownNode, by int) {
	if n.stat.Owner == znode.UnreadSession {
		t.unread += by
	}
	if n.record.Doubtful {
		t.doubtful += by
	}
}

// treeMove is one call of follow.
type treeMove struct {
	*shownTree
	state *state
	at    micros
	// before has how each path that was altered looked at the start: nil if it was not shown.
	before map[string]*shownNode
}

// refresh brings one path up to date, and those above it if it comes or goes.
func (m *treeMove) refresh(path string) {
	old, was := m.nodes[path]
	now, is := m.look(path)
	if was == is && old == now {
		return
	}
	if _, altered := m.before[path]; !altered {
		m.before[path] = nil
		if was {
			m.before[path] = new(old)
		}
	}
	m.count(&old, -1)
	m.count(&now, 1)
	if is {
		m.nodes[path] = now
	} else {
		delete(m.nodes, path)
	}
	if was == is || path == m.root {
		return
	}
	dir, _ := znode.Split(path)
	if is {
		m.children[dir]++
	} else if m.children[dir]--; m.children[dir] == 0 {
		delete(m.children, dir)
	}
	m.refresh(dir)
}

// look gives a path as it should be shown, if it should be.
func (m *treeMove) look(path string) (node shownNode, isShown bool) {
	n, children := m.state.nodes[path], m.children[path]
	switch {
	case children == 0 && n != nil && m.state.matters(n):
		node, provisional := m.state.leaf(n, m.at)
		if provisional {
			m.provisional[path] = struct{}{}
		} else {
			delete(m.provisional, path)
		}
		return node, true
	case children > 0 || path == m.root:
		return m.state.directory(path, children), true
	}
	return shownNode{}, false
}

func (m *treeMove) changed() (paths []string) {
	for path, old := range m.before {
		now, is := m.nodes[path]
		if was := old != nil; was != is || is && *old != now {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
