package recording

import (
	"context"
	"errors"
	"fmt"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/text"
	"zklocks/internal/when"
	"zklocks/internal/znode"
)

// Moment is the lock nodes of a recording at one time, which can be moved. It is for one goroutine at a time.
type Moment struct {
	reader Reader
	cursor *cursor
	at     micros
	shown  *shownTree
	// census and counts save parsing the same JSON at each move.
	census parsedCensus
	counts wordedCounts
}

// At opens a moment, or the latest if the time is zero.
func (r Reader) At(at time.Time) (*Moment, error) {
	c, err := r.list()
	if err != nil {
		return nil, err
	}
	c.checkpoints = &checkpointCache{}
	m := &Moment{reader: r, shown: newShownTree(r.Root)}
	if at.IsZero() {
		found := c.latest()
		if found == nil {
			return nil, c.notCovered("its last moment", endOfTime)
		}
		m.show(found, c.lastBefore(endOfTime).time)
		return m, nil
	}
	wanted := microsOf(at)
	found := c.locate(wanted, nil)
	if found == nil {
		return nil, c.notCovered(when.Format(at), wanted)
	}
	found.advance(wanted.inclusive())
	m.show(found, wanted)
	return m, nil
}

// relist sees the files as they are now, and keeps their checkpoints and what is known of their ends.
func (m *Moment) relist() (*catalog, error) {
	c, err := m.reader.list()
	if err == nil {
		c.ends, c.checkpoints = m.cursor.catalog.ends, m.cursor.catalog.checkpoints
	}
	return c, err
}

// GoOnlyForward implements past.Nodes.
func (m *Moment) GoOnlyForward(past.Copies) {
	m.cursor.catalog.checkpoints, m.cursor.checkpoints = nil, nil
}

// Moment is the time that is shown.
func (m *Moment) Moment() time.Time { return m.at.time() }

// Notices name the files that could not be read.
func (m *Moment) Notices() []string { return m.cursor.catalog.notices() }

// Seek goes to a time. From a gap it goes on to the far side, and from outside the recording
// to its nearer end; the error then says so. It returns the paths that now differ, sorted.
func (m *Moment) Seek(_ context.Context, to time.Time) (changed []string, err error) {
	wanted := microsOf(to)
	isAheadInFile := wanted >= m.at && wanted < m.cursor.catalog.nextTurn(m.at)
	if isAheadInFile && !m.cursor.hasCheckpointAhead(wanted) {
		if m.cursor.advance(wanted); m.cursor.reaches(wanted) {
			return m.show(m.cursor, wanted), nil
		}
	}
	// To list a large folder takes longer than to read a file, and only adds what is newer than the files that are known.
	if listed := m.cursor.catalog; wanted < listed.files[len(listed.files)-1].start {
		if found := listed.through(wanted); found != nil {
			return m.show(found, wanted), nil
		}
	}
	c, err := m.relist()
	if err != nil {
		return m.show(m.cursor, max(m.at, m.cursor.now)), err
	}
	if found := c.through(wanted); found != nil {
		return m.show(found, wanted), nil
	}
	err = c.notCovered(when.Format(to), wanted)
	before := c.lastBefore(wanted)
	if after := c.firstAfter(wanted); after != nil && (wanted > m.at || before.time == 0) {
		return m.show(after, after.now), err
	}
	if found := c.through(before.time); found != nil {
		return m.show(found, before.time), err
	}
	return m.show(m.cursor, max(m.at, m.cursor.now)), err
}

// Step goes to the next change of a lock node, or takes back the last. It stops at the far side of a gap.
func (m *Moment) Step(ctx context.Context, forward bool) (changed []string, err error) {
	if forward {
		return m.stepForward(ctx)
	}
	return m.stepBack(ctx)
}

func (m *Moment) stepForward(ctx context.Context) ([]string, error) {
	c, at := m.cursor, m.at
	for reread := false; ctx.Err() == nil; {
		turn := c.catalog.nextTurn(at)
		for c.more && c.next.time < turn {
			if c.step() {
				for c.more && c.lastZxid != 0 && c.next.zxid == c.lastZxid && c.next.changesNodes() {
					c.step()
				}
				return m.show(c, c.now), nil
			}
		}
		if !c.reaches(turn) {
			if next := c.following(); next != nil {
				c = next
				continue
			}
			if !reread { // it may have grown
				c, reread = m.reread(c), true
				continue
			}
			turn = max(at, c.end()) + 1
		}
		next, left := c.catalog.locate(turn, c), turn-1
		if next != nil && overlap(c, next, left) {
			c, at = next, turn
			continue
		}
		if next == nil {
			next = c.catalog.firstAfter(left)
		} else {
			next = c.catalog.open(next.file)
		}
		if next == nil {
			return m.show(c, left), errors.New("this is the end of the recording")
		}
		return m.show(next, next.now), crossedGap(c.fileEnd(), next)
	}
	return m.show(c, max(at, c.now)), ctx.Err()
}

// reread returns a cursor at the same place in the files as they are now, or else c.
func (m *Moment) reread(c *cursor) *cursor {
	listed, err := m.relist()
	if err != nil {
		return c
	}
	for _, f := range listed.files {
		if f.fileName != c.file.fileName {
			continue
		}
		if again := listed.openAt(f, afterRecords(c.passed)); again != nil {
			return again
		}
	}
	return c
}

func (m *Moment) stepBack(ctx context.Context) ([]string, error) {
	c := m.cursor
	for c.lastChange == 0 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		start := c.file.start
		earlier := c.catalog.locate(start-1, nil)
		if earlier == nil {
			before := c.catalog.lastBefore(start - 1)
			if earlier = c.catalog.through(before.time); earlier == nil {
				return m.showStartOf(c, 0), errors.New("this is the start of the recording")
			}
			return m.show(earlier, before.time), crossedGap(before, c)
		}
		earlier.advance(start)
		if earlier.file.next != c.file && !earlier.reaches(start+1) {
			return m.show(earlier, earlier.end()), crossedGap(earlier.fileEnd(), c)
		}
		c = earlier
	}
	return m.showStartOf(c, c.changeBefore), nil
}

// showStartOf shows a cursor's file after its first few records, unless it has been pruned.
func (m *Moment) showStartOf(c *cursor, records int) []string {
	again := c.catalog.openAt(c.file, afterRecords(records))
	if again == nil {
		return nil
	}
	at := again.now
	if at > again.file.start { // another run may answer for that time
		if answering := c.catalog.locate(at, again); answering != nil && answering != again {
			answering.advance(at)
			again = answering
		}
	}
	return m.show(again, at)
}

func crossedGap(before fileEnd, after *cursor) error {
	return fmt.Errorf("that crossed a gap of the recording, from %s to %s: %s",
		when.Format(before.time.time()), when.Format(after.file.start.time()), text.Safe(before.reason))
}

// recentEvents is the least that Recent gives, if there are that many.
const recentEvents = 4096

// Recent gives the last few thousand events before the moment.
func (m *Moment) Recent(yield func(*znode.Event)) {
	c := m.cursor
	since := c.file.start
	if n := len(c.milestones); n >= 2 {
		since = c.milestones[n-2]
	} else if previous := c.file.previous; previous != nil {
		// A full file has about this many times as many events.
		const share = 16
		since -= (since - previous.start) / share
	}
	p := player{catalog: c.catalog, yield: yield, since: since, until: m.at}
	_ = p.run(context.Background()) // without events there is no profile, and Unrecorded says why
}
