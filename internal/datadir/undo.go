package datadir

import (
	"slices"

	"zklocks/internal/znode"
)

// The undo log drops its older half when it reaches either limit. Going back further means reading the files again.
const (
	keptSteps    = 10_000
	maxUndoSteps = 2 * keptSteps
	maxUndoBytes = 32 << 20

	// Roughly what one change and one event take, besides their text.
	changeBytes = 320
	eventBytes  = 200
)

// replicaState is what a replica knows between two transactions, besides its tree.
type replicaState struct {
	moment
	doubtful bool
}

// step is what one transaction did to the tree.
type step struct {
	before replicaState
	txn    txn
	// undo is to be run from its end.
	undo   []func()
	paths  []string
	events []znode.Event
	bytes  int
}

// undoLog has the latest steps. It may be nil for begin, end and beginsToRecordWith.
type undoLog struct {
	// A transaction that the snapshot may already hold cannot be undone. Recording starts after those.
	overlap   overlap
	recording bool
	steps     []step
	bytes     int
	current   step
	sawEvent  bool
	// floor is the earliest place that undoing reaches. Trimmed says that the snapshot reaches further.
	floor   moment
	trimmed bool
}

func (u *undoLog) beginsToRecordWith(m moment) bool {
	return u != nil && !u.recording && u.overlap.excludes(m)
}

func (u *undoLog) begin(before replicaState, x txn) {
	if u == nil {
		return
	}
	if !u.recording {
		u.recording = u.overlap.excludes(x.moment)
		u.floor = x.moment
		if u.recording {
			u.floor = before.moment
		}
	}
	u.sawEvent = false
	if u.recording {
		x.body = nil
		u.current = step{before: before, txn: x}
	}
}

// end reports whether the transaction was an event. Goal is where the replay will stop, or 0.
func (u *undoLog) end(goal znode.Zxid) bool {
	if u == nil {
		return false
	}
	if u.recording && len(u.current.undo) > 0 {
		u.steps = append(u.steps, u.current)
		u.bytes += u.current.bytes
	}
	if len(u.steps) > 1 && (len(u.steps) == maxUndoSteps || u.bytes > maxUndoBytes) {
		u.trim(goal)
	}
	return u.sawEvent
}

func (u *undoLog) trim(goal znode.Zxid) {
	at := u.current.txn.moment
	covered := at.zxid - u.floor.zxid
	u.trimmed = true
	if goal-covered > at.zxid {
		// At this pace the log would fill again before the goal, so nothing is recorded until that is near.
		u.steps, u.bytes = nil, 0
		u.floor, u.recording = at, false
		u.overlap.seen = goal - covered
		return
	}
	dropped := 0
	for dropped < len(u.steps)-1 && (len(u.steps)-dropped > keptSteps || u.bytes > maxUndoBytes/2) {
		u.bytes -= u.steps[dropped].bytes
		dropped++
	}
	u.steps = slices.Delete(u.steps, 0, dropped)
	u.floor = u.steps[0].before.moment
}

// lastEvent is nil if there is none.
func (u *undoLog) lastEvent() *step {
	for i := range slices.Backward(u.steps) {
		if len(u.steps[i].events) > 0 {
			return &u.steps[i]
		}
	}
	return nil
}

// mustBeUndoable is asked before each change.
func (t *tree) mustBeUndoable() bool { return t.undo != nil && t.undo.recording }

func (t *tree) onUndo(path string, undo func()) {
	s := &t.undo.current
	s.undo, s.paths = append(s.undo, undo), append(s.paths, path)
	s.bytes += changeBytes + len(path)
}

// save comes before a change to a node's own fields.
func (t *tree) save(path string, n *node) {
	if t.undo != nil {
		t.markChanged(path, n)
	}
	if t.mustBeUndoable() {
		was := *n
		t.onUndo(path, func() {
			was.children = n.children // those are saveChild's
			*n = was
		})
	}
}

// saveChild comes before a node is put into its parent or taken out.
func (t *tree) saveChild(path string, parent *node) {
	if !t.mustBeUndoable() {
		return
	}
	_, name := znode.Split(path)
	was := parent.children[name]
	t.onUndo(path, func() {
		if now := parent.children[name]; now != nil {
			delete(t.ephemerals[now.stat.Owner], path)
			delete(parent.children, name)
		}
		if was != nil {
			parent.adopt(name, was)
			t.own(was.stat.Owner, path)
		}
	})
}

func (t *tree) saveSession(id znode.SessionID) {
	if !t.mustBeUndoable() {
		return
	}
	was := t.sessions[id]
	t.onUndo("", func() {
		delete(t.sessions, id)
		if was != nil {
			t.sessions[id] = was
		}
	})
}

// noteEvent gives each event all the fields of an Existing, so that nodesAtFloor can use it as one.
func (t *tree) noteEvent(kind znode.EventKind, path string, n *node) {
	if t.undo == nil || !znode.Within(t.root, path) {
		return
	}
	t.undo.sawEvent = true
	if !t.undo.recording {
		return
	}
	s := &t.undo.current
	e := s.txn.event(kind, path)
	e.Known = true
	e.Ctime, e.Czxid = n.stat.Ctime, n.stat.Czxid
	e.Owner, e.Data = n.stat.Owner, string(n.data)
	s.events = append(s.events, e)
	s.bytes += eventBytes + 2*len(n.data)
}

// rewind takes back all after a place, which must not be below the floor.
func (r *replica) rewind(a *archive, to moment) {
	u := r.tree.undo
	for len(u.steps) > 0 && u.steps[len(u.steps)-1].txn.zxid > to.zxid {
		s := u.steps[len(u.steps)-1]
		u.steps = slices.Delete(u.steps, len(u.steps)-1, len(u.steps))
		u.bytes -= s.bytes
		r.doubtful = s.before.doubtful
		for i, undo := range slices.Backward(s.undo) {
			undo()
			r.tree.markChanged(s.paths[i], new(node))
		}
	}
	r.applied, r.newest = to.zxid, to
	r.cursor, r.gap = a.landmarks.cursorAt(a.logs, to.zxid), ""
	if n := len(u.steps); n > 0 && u.steps[n-1].txn.position.log == r.cursor.zxid {
		r.cursor.offset = max(r.cursor.offset, u.steps[n-1].txn.position.offset)
	}
}
