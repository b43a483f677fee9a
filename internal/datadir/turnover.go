package datadir

import (
	"maps"
	"slices"
)

// turnover is who has come and gone in a parent since its holders were last dated. To date a hand-over means to
// judge the whole queue, and most holders have gone again before anyone asks. So that waits until the replay stops.
type turnover struct {
	dir   string
	moves []childMove
}

// childMove is an arrival or a departure. That of a child which the snapshot already lacked has no node.
type childMove struct {
	namedNode
	left bool
	at   moment
}

// mayLetIn reports a departure after which a waiter may hold.
func (m childMove) mayLetIn() bool { return m.left && (m.node == nil || m.node.stat.Owner != 0) }

// noteMove comes after the parent's children have changed. A node that has left must not be used afterwards.
func (t *tree) noteMove(dir string, parent *node, move childMove) {
	undated, children := t.undated[parent], len(parent.children)
	if undated == nil {
		if !move.mayLetIn() || children == 0 || children > maxDatedQueue || parent.forgotten > 0 {
			t.recycle(move)
			return
		}
		undated = &turnover{dir: dir}
		t.undated[parent] = undated
	}
	undated.moves = append(undated.moves, move)
	switch enough := 2*children + 8; {
	case children == 0 || t.mustBeUndoable():
		t.dateHoldersIn(parent)
	case len(undated.moves) > 2*enough:
		t.forgetOldMoves(parent, undated)
		if len(undated.moves) > enough {
			t.dateHoldersIn(parent)
		}
	}
}

// forgetOldMoves drops those from before the oldest child came, as they date nobody.
func (t *tree) forgetOldMoves(parent *node, undated *turnover) {
	moves, toFind := undated.moves, len(parent.children)
	old := len(moves)
	for ; toFind > 0 && old > 0; old-- {
		if move := moves[old-1]; !move.left && parent.children[move.name] == move.node {
			toFind--
		}
	}
	t.recycle(moves[:old]...)
	undated.moves = slices.Delete(moves, 0, old)
}

// dateHolders must come before anything reads the tree, and before it begins to keep steps to take back.
func (t *tree) dateHolders() {
	for parent := range t.undated {
		t.dateHoldersIn(parent)
	}
}

// dateHoldersIn goes back to the children as they were, and through the moves again.
func (t *tree) dateHoldersIn(parent *node) {
	undated := t.undated[parent]
	if undated == nil {
		return
	}
	delete(t.undated, parent)
	t.forgetOldMoves(parent, undated)
	children := maps.Clone(parent.children)
	for _, move := range slices.Backward(undated.moves) {
		setChild(children, move.namedNode, move.left)
	}
	for _, move := range undated.moves {
		setChild(children, move.namedNode, !move.left)
		if move.mayLetIn() {
			t.handOver(undated.dir, parent, children, move)
		}
	}
	t.recycle(undated.moves...)
}

func setChild(children map[string]*node, child namedNode, isThere bool) {
	switch {
	case child.node == nil:
	case isThere:
		children[child.name] = child.node
	default:
		delete(children, child.name)
	}
}

// recycle takes moves that are done with.
func (t *tree) recycle(moves ...childMove) {
	for _, move := range moves {
		if move.left && move.node != nil && !t.mustBeUndoable() {
			t.spareNodes.Put(move.node)
		}
	}
}
