package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/znode"
)

var (
	errLogsBegin  = errors.New("the data files go back no further")
	errLogsEnd    = errors.New("the data files end here")
	errSkippedGap = errors.New("some time is missing from the data files, and was skipped")
)

// Step goes to the next transaction that is an event under Root, or failing one
// to the end of the logs; or it takes back the last. Like Seek, it returns the
// paths that differ, sorted, and valid even beside an error.
func (s *Store) Step(ctx context.Context, forward bool) (changed []string, err error) {
	return s.move(func(a *archive) error {
		s.ahead = nil
		if forward {
			return s.stepForward(ctx, a)
		}
		return s.stepBack(ctx, a)
	})
}

// Seek goes to a time, or to the end of the logs that is nearest to it.
func (s *Store) Seek(ctx context.Context, to time.Time) (changed []string, err error) {
	return s.move(func(a *archive) error {
		if arrived, err := s.playOn(ctx, a, millisOf(to)); arrived || err != nil {
			return err
		}
		return s.seek(ctx, a, millisOf(to))
	})
}

// GoOnlyForward implements past.Nodes. The store then looks for no new files either.
func (s *Store) GoOnlyForward(copies past.Copies) {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.copies = copies
}

func (s *Store) goesOnlyForward() bool { return s.copies != nil }

func (s *Store) move(travel func(*archive) error) ([]string, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if err := s.listAgain(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	from, wasDoubtful := s.replica, s.replica.doubtful
	if undo := from.tree.undo; s.goesOnlyForward() {
		*undo = undoLog{overlap: overlap{seen: endOfZxids}, floor: from.newest, trimmed: true}
		if !wasDoubtful {
			from.tree.forget(s.moved.changes, s.copies)
		}
	}
	paths := &s.moved
	paths.changes, paths.leavesOutPassing = paths.changes[:0], true
	from.tree.changes = paths
	err := travel(s.archive)
	from.tree.changes = nil
	if s.replica != from || from.doubtful != wasDoubtful {
		from.tree.recallAll(paths.sorted())
	}
	if s.replica != from {
		root := s.options.Root
		addDifferences(paths, root, from.tree.find(root), s.replica.tree.find(root))
	}
	if s.replica.doubtful != wasDoubtful {
		s.replica.tree.addPaths(paths)
	}
	return paths.sorted(), err
}

func (s *Store) listAgain() error {
	if s.goesOnlyForward() {
		return nil
	}
	a, err := openArchive(s.options)
	if err == nil && (!slices.Equal(a.logs, s.archive.logs) || !slices.Equal(a.snapshots, s.archive.snapshots)) {
		s.archive = a
	}
	return err
}

func (s *Store) stepForward(ctx context.Context, a *archive) error {
	r, before := s.replica, s.replica.applied
	r.through, r.oneEvent = 0, true
	err := r.replay(ctx, a)
	r.oneEvent = false
	if r.applied != before {
		s.at = r.newest.time.Time()
	}
	switch {
	case err != nil:
		return err
	case r.gap != "":
		return s.skipGap(ctx, a, r)
	case r.applied == before:
		return errLogsEnd
	}
	return nil
}

// skipGap goes to the first state that is known after the gap at which r has stopped. Failing that, it stays with r.
func (s *Store) skipGap(ctx context.Context, a *archive, r *replica) error {
	after, err := a.loadAfterGap(ctx, r.applied)
	s.show(cmp.Or(after, r))
	switch {
	case err != nil:
		return err
	case after == nil:
		return fmt.Errorf("%w: %s", errLogsEnd, r.gap)
	}
	return fmt.Errorf("%w: %s", errSkippedGap, r.gap)
}

func (s *Store) show(r *replica) { s.replica, s.at = r, r.newest.time.Time() }

func (s *Store) stepBack(ctx context.Context, a *archive) error {
	r := s.replica
	for r.tree.undo.lastEvent() == nil {
		floor, newest := r.tree.undo.floor, r.pairing.snapshot.zxid
		if !r.tree.undo.trimmed {
			newest--
		}
		next, err := a.logs.firstAfter(ctx, floor.zxid)
		if err != nil || floor.zxid < a.logs[0].zxid {
			return cmp.Or(err, errLogsBegin)
		}
		r, err = a.load(ctx, boundary{floor, next}, newest)
		if err == nil && r.gap != "" {
			s.show(r)
			return fmt.Errorf("%w: %s", errSkippedGap, r.gap)
		}
		if err != nil || r.tree.undo.floor.zxid >= floor.zxid {
			return cmp.Or(ctx.Err(), errLogsBegin)
		}
	}
	undone := *r.tree.undo.lastEvent()
	at := undone.txn.time - 1
	r.rewind(a, undone.before.moment)
	if previous := r.tree.undo.lastEvent(); previous != nil {
		at = previous.txn.time
		r.rewind(a, previous.txn.moment)
	}
	s.replica, s.at = r, at.Time()
	return nil
}

func (s *Store) seek(ctx context.Context, a *archive, at znode.Millis) error {
	p, err := a.landmarks.locate(ctx, a.logs, at)
	if err == nil && p.last.zxid == 0 {
		at = p.next.time
		if at >= millisOf(s.at) {
			return errLogsBegin
		}
		p, err = a.landmarks.locate(ctx, a.logs, at)
	}
	if err != nil {
		return err
	}
	if p.next.zxid == 0 && at > p.last.time {
		at = p.last.time
		if at <= millisOf(s.at) && s.replica.applied == p.last.zxid {
			return errLogsEnd
		}
	}
	forward := at > millisOf(s.at)
	r, err := s.reach(ctx, a, p)
	if err == nil {
		err = a.checkTimeAfter(ctx, r, p, at)
	}
	switch {
	case err != nil:
		return err
	case r.gap != "" && forward:
		return s.skipGap(ctx, a, r)
	case r.gap != "":
		s.show(r)
		return fmt.Errorf("%w: %s", errSkippedGap, r.gap)
	}
	s.replica, s.at = r, at.Time()
	return nil
}

// reach moves the store's replica to a boundary if it can, and otherwise loads another.
func (s *Store) reach(ctx context.Context, a *archive, p boundary) (*replica, error) {
	r := s.replica
	switch {
	case r.doubtful || p.last.zxid < r.tree.undo.floor.zxid:
	case p.last.zxid <= r.applied:
		r.rewind(a, p.last)
		return r, nil
	default:
		if a.hasShortcut(r, p.last.zxid) {
			loaded, err := a.load(ctx, p, p.last.zxid)
			if ctx.Err() != nil || err == nil && loaded.gap == "" && !loaded.doubtful {
				return loaded, err
			}
		}
		r.through = p.last.zxid
		err := r.replay(ctx, a)
		s.show(r)
		if err != nil || r.gap == "" {
			return r, err
		}
	}
	return a.load(ctx, p, p.last.zxid)
}

// hasShortcut reports a snapshot from which a later transaction is reached sooner than by replaying on.
func (a *archive) hasShortcut(r *replica, to znode.Zxid) bool {
	// To read a snapshot and compare it with the tree takes about as long as to replay one transaction for every so many
	// bytes of it. Logs tell more than a snapshot, such as when each hold began, so a small saving is not worth having.
	const snapshotBytesPerTxn, leastSaving = 32, 100_000
	for _, file := range slices.Backward(a.snapshotsAfter(r.applied)) {
		if file.zxid > to-keptSteps {
			continue
		}
		info, err := os.Stat(file.path)
		return err == nil && a.logs.countBetween(r.applied, file.zxid) > leastSaving+info.Size()/snapshotBytesPerTxn
	}
	return false
}

// addDifferences compares two subtrees, either of which may be nil.
func addDifferences(paths *changeList, path string, from, to *node) {
	if differs(from, to) {
		paths.add(path)
	}
	if to == nil {
		return
	}
	var before map[string]*node
	if from != nil && from.stat.Czxid == to.stat.Czxid {
		before = from.children
	}
	for name, child := range to.children {
		if was := before[name]; len(child.children) > 0 || differs(was, child) {
			addDifferences(paths, znode.Join(path, name), was, child)
		}
	}
	for name := range before {
		if to.children[name] == nil {
			paths.add(znode.Join(path, name))
		}
	}
}

func differs(a, b *node) bool {
	if a == nil || b == nil {
		return a != b
	}
	return a.clientStat() != b.clientStat() || a.becameFirst != b.becameFirst || a.childrenChanged != b.childrenChanged
}
