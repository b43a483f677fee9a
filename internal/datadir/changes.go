package datadir

import (
	"slices"

	"zklocks/internal/znode"
)

// changeList collects the paths whose Record changes. Each node remembers its place in the list, which spares a set of paths.
type changeList struct {
	changes []change
	// leavesOutPassing says that nothing has changed if a node comes and goes again.
	leavesOutPassing bool
}

type change struct {
	// path is "" if the change has been undone.
	path  string
	added bool
}

func (l *changeList) add(path string) { l.changes = append(l.changes, change{path: path}) }

// of gives the change of a node, which it adds if the list has none.
func (l *changeList) of(path string, n *node) *change {
	if int(n.notedAt) >= len(l.changes) || l.changes[n.notedAt].path != path {
		n.notedAt = int32(len(l.changes))
		l.add(path)
	}
	return &l.changes[n.notedAt]
}

// sorted has each path once.
func (l *changeList) sorted() []string {
	paths := make([]string, 0, len(l.changes))
	for _, c := range l.changes {
		if c.path != "" {
			paths = append(paths, c.path)
		}
	}
	znode.SortByName(paths, func(path string) string { return path })
	return slices.Compact(paths)
}

func (t *tree) notesChangesOf(path string) bool {
	return t.changes != nil && path != "" && znode.Within(t.root, path)
}

func (t *tree) markChanged(path string, n *node) {
	if t.notesChangesOf(path) {
		t.changes.of(path, n)
	}
}

// markAdded takes a node that is new. An earlier node of its path keeps a change of its own.
func (t *tree) markAdded(path string, n *node) {
	if t.notesChangesOf(path) {
		n.notedAt = int32(len(t.changes.changes))
		t.changes.changes = append(t.changes.changes, change{path, true})
	}
}

func (t *tree) markRemoved(path string, n *node) {
	if !t.notesChangesOf(path) {
		return
	}
	l := t.changes
	if c := l.of(path, n); c.added && l.leavesOutPassing {
		c.path = ""
		if int(n.notedAt) == len(l.changes)-1 {
			l.changes = l.changes[:n.notedAt]
		}
	}
}
