package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"zklocks/internal/text"
	"zklocks/internal/wire"
	"zklocks/internal/znode"
)

const maxNotices = 20

// replica is a snapshot brought forward by the logs.
type replica struct {
	tree *tree
	// applied is the zxid up to which every transaction has been dealt with.
	applied znode.Zxid
	// newest may be past applied, since a snapshot runs ahead of its name.
	newest  moment
	cursor  logCursor
	pairing pairing
	// offered is the newest snapshot at the time of loading, valid or not.
	offered snapshotVersion
	// through, unless it is 0, is where replay stops. With oneEvent, that is at the next event.
	through  znode.Zxid
	oneEvent bool

	// stopsAtGaps is for a moment of the past. Replay then ends before a gap, and says why in gap.
	// Otherwise it goes on, and the replica is doubtful.
	stopsAtGaps bool
	gap         string
	commits     commitCheck
	// damage describes what could not be read since the last transaction.
	damage string

	doubtful bool
	notices  []string
}

func (r *replica) startFrom(file dataFile, s snapshot) {
	r.tree, r.applied = s.tree, file.zxid
	r.newest = moment{file.zxid, s.newest.time}
	r.pairing = pairing{snapshot: file, origin: s.origin}
}

func (r *replica) notice(format string, args ...any) {
	switch {
	case len(r.notices) < maxNotices:
		r.notices = append(r.notices, text.Safe(fmt.Sprintf(format, args...)))
	case len(r.notices) == maxNotices:
		r.notices = append(r.notices, "further faults in the data files are not listed")
	}
}

func (r *replica) doubt(format string, args ...any) {
	r.doubtful = true
	r.notice(format+"; nothing read from the data files is certain", args...)
}

// gainsFrom reports whether a snapshot may hold what the logs did not, as when
// a follower is sent one by its leader.
func (r *replica) gainsFrom(s snapshotVersion) bool {
	return s != r.offered && (r.doubtful || s.zxid > r.applied)
}

// follow replays what is new, and adds the paths it changes to a list.
func (r *replica) follow(a *archive, changes *changeList) error {
	r.tree.changes = changes
	defer func() { r.tree.changes = nil }()
	return r.replay(context.Background(), a)
}

// replay needs the logs to be listed before it is called. The server finishes a log
// before it begins the next, so only the last of them can still grow.
func (r *replica) replay(ctx context.Context, a *archive) error {
	defer r.tree.endReplay()
	r.gap = ""
	logs := logsFrom(a.logs, r.applied)
	for i, log := range logs {
		if log.zxid < r.cursor.zxid {
			continue
		}
		if r.stopped() {
			break
		}
		if log != r.cursor.dataFile {
			r.cursor = logCursor{dataFile: log}
		}
		r.cursor.finished = i < len(logs)-1
		if err := r.replayLog(ctx, a); err != nil {
			return err
		}
	}
	if r.damage != "" && !r.stopped() {
		r.meetGap(r.damage)
	}
	if r.damage != "" && r.stopsAtGaps {
		r.cursor = logCursor{} // so that the next replay meets the damage too
	}
	r.damage = ""
	return nil
}

func (r *replica) stopped() bool { return r.gap != "" || r.through != 0 && r.applied >= r.through }

func (r *replica) replayLog(ctx context.Context, a *archive) error {
	var failure error
	err := r.cursor.advance(ctx,
		func(x txn) bool {
			if x.zxid > r.applied {
				if r.stopped() {
					return false
				}
				if failure = r.checkForGap(ctx, a, x); failure != nil || r.gap != "" {
					return false
				}
			}
			r.damage = ""
			r.take(x)
			return true
		},
		func(offset int64) {
			r.damage = fmt.Sprintf("%s has a bad checksum or a damaged record at byte %d", r.cursor.path, offset)
		})
	if err != nil {
		return cmp.Or(ctx.Err(), unreadable(err))
	}
	return failure
}

// checkForGap comes before x is applied.
func (r *replica) checkForGap(ctx context.Context, a *archive, x txn) error {
	gap, err := a.hasGap(ctx, r.applied, x.zxid)
	switch {
	case err != nil:
		return err
	case r.damage != "" && x.zxid != r.applied+1:
		r.meetGap(r.damage)
	case gap:
		r.meetGap(fmt.Sprintf("there is a gap before transaction %s in %s: the last one known is %s", x.zxid, r.cursor.path, r.applied))
	case r.stopsAtGaps:
		uncommitted, err := r.commits.mayBeUncommitted(ctx, a, x.zxid)
		if uncommitted {
			r.meetGap("there is a gap: " + uncommittedReason(x.zxid))
		}
		return err
	}
	return nil
}

func (r *replica) meetGap(reason string) {
	if r.stopsAtGaps {
		r.gap = text.Safe(reason)
	} else {
		r.doubt("%s", reason)
	}
}

func (r *replica) take(x txn) {
	r.compare(x)
	before := replicaState{moment{r.applied, r.newest.time}, r.doubtful}
	if x.zxid >= r.newest.zxid {
		r.newest = x.moment
	} else {
		r.newest.time = max(r.newest.time, x.time)
	}
	if x.zxid <= r.applied {
		return
	}
	r.applied = x.zxid
	x.cause = r.tree.sessions.causeOf(&x)
	if r.tree.undo.beginsToRecordWith(x.moment) {
		r.tree.dateHolders()
	}
	r.tree.undo.begin(before, x)
	if x.op == wire.OpCreateSession || x.op == wire.OpCloseSession {
		r.tree.saveSession(x.session)
	}
	r.tree.sessions.follow(&x)
	err := r.tree.apply(x)
	if r.tree.undo.end(r.through) && r.oneEvent {
		r.through = x.zxid
	}
	switch {
	case errors.Is(err, errNodeIsThere):
		if !r.doubtful { // after a gap, that is to be expected
			r.refute(fmt.Sprintf("transaction %s creates a node that is there already", x.zxid))
		}
	case err != nil:
		r.doubt("transaction %s in %s cannot be read (%v)", x.zxid, r.cursor.path, err)
	}
}
