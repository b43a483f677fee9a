package datadir

import (
	"context"
	"time"

	"zklocks/internal/crash"
	"zklocks/internal/znode"
)

// playOn is for the many short moves of a search. It spares each the hunt for its last transaction, which reads
// the logs a second time. If they are not whole up to just after the time, it leaves the rest to seek.
func (s *Store) playOn(ctx context.Context, a *archive, at znode.Millis) (arrived bool, err error) {
	r, ahead := s.replica, s.ahead
	s.ahead = nil
	if span := at.Time().Sub(s.at); !s.goesOnlyForward() || r.doubtful || r.gap != "" || span <= 0 || span > time.Minute {
		return false, nil
	}
	if ahead == nil {
		ahead = &readAhead{logs: a.logs, buffers: [2]*txnBuffer{{}, {}}}
		ahead.readOn(ctx, position{r.cursor.zxid, r.cursor.offset}, r.applied)
	}
	defer r.tree.endReplay()
	for x := ahead.first(ctx); x != nil && x.zxid == r.applied+1; x = ahead.first(ctx) {
		if x.position.log != r.cursor.zxid {
			r.cursor = logCursor{dataFile: logsFrom(a.logs, x.position.log)[0]}
		}
		r.cursor.offset = x.position.offset // for a replay that takes over
		if x.time > at {
			a.landmarks.add(landmark{x.zxid, x.position, x.time})
			s.at, s.ahead = at.Time(), ahead
			return true, nil
		}
		if err := r.checkForGap(ctx, a, *x); err != nil || r.gap != "" {
			return false, err
		}
		r.take(*x)
		ahead.inHand = ahead.inHand[1:]
	}
	return false, nil
}

// readAhead reads and checks the next batch of transactions on another goroutine, while one is being applied.
// It ends at any error, which a replay will meet for itself.
type readAhead struct {
	logs   logSet
	inHand []txn
	next   chan []txn
	// buffers take turns. The first is being read into.
	buffers [2]*txnBuffer
}

type txnBuffer struct {
	txns   []txn
	bodies []byte
}

// first is nil at the end.
func (r *readAhead) first(ctx context.Context) *txn {
	if len(r.inHand) == 0 {
		if r.inHand = <-r.next; len(r.inHand) == 0 {
			return nil
		}
		last := r.inHand[len(r.inHand)-1]
		r.readOn(ctx, last.position, last.zxid)
	}
	return &r.inHand[0]
}

func (r *readAhead) readOn(ctx context.Context, from position, after znode.Zxid) {
	const batchBytes = 1 << 19
	next, b := make(chan []txn, 1), r.buffers[1]
	r.next, r.buffers = next, [2]*txnBuffer{b, r.buffers[0]}
	go crash.Guard(ctx, func() {
		defer close(next)
		b.txns, b.bodies = b.txns[:0], b.bodies[:0]
		_ = r.logs.scanFrom(ctx, from, after, func(x txn) bool {
			start := len(b.bodies)
			b.bodies = append(b.bodies, x.body...)
			x.body = b.bodies[start:]
			b.txns = append(b.txns, x)
			return len(b.bodies)+len(b.txns)*txnHeaderSize < batchBytes
		}, nil)
		next <- b.txns
	})()
}
