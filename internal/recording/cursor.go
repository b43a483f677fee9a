package recording

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"

	"zklocks/internal/znode"
)

// cursor goes forward through the records of one file.
type cursor struct {
	catalog *catalog
	file    *file
	// size is that of all the file's copies when it was read, and length that of the copy which the cursor reads.
	size    int64
	length  int
	header  header
	frames  *frameReader
	decoder decoder

	state *state
	// now is the time of the last record that was passed, and passed counts them.
	now    micros
	passed int
	// next is the record ahead, if more is set. It is never the kindEnd, which is in ending.
	next   record
	more   bool
	ending *record
	// damaged: the file has more, which cannot be read.
	damaged bool

	// lastChange and changeBefore are what passed was after the last two changes under the root, or at the start.
	lastChange, changeBefore int
	lastZxid                 znode.Zxid
	// lastEvent is the latest lock node under the root that an event made, changed or removed.
	lastEvent change
	// milestones has the time of every recentEvents-th record.
	milestones []micros

	// checkpoints is nil unless the catalog keeps them, and the state has had every record that was passed.
	checkpoints *checkpoints
	// touched has the paths of the records since startNoting. It is nil before that, and once they are too many to help.
	touched []string
}

// goal is a place in a file: after all records up to a time, or after a number of them, whichever is first.
type goal struct {
	time   micros
	passed int
}

func upToTime(at micros) goal      { return goal{at, math.MaxInt} }
func afterRecords(passed int) goal { return goal{endOfTime, passed} }

// open returns a cursor at a file's first moment. If there is none, it notes why and returns nil.
func (c *catalog) open(f *file) *cursor { return c.openAt(f, afterRecords(0)) }

// openAt is open for a cursor that has gone on to a goal, or to the file's end.
func (c *catalog) openAt(f *file, to goal) *cursor {
	opened, err := c.openBefore(f, to)
	// A file may have just been pruned, or be about to get its first write.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.addProblem(f, err)
	}
	for opened != nil && opened.more && opened.next.time <= to.time && opened.passed < to.passed {
		opened.step()
	}
	return opened
}

// openBefore returns a cursor at the last checkpoint before a goal, or else at the file's first moment.
func (c *catalog) openBefore(f *file, to goal) (*cursor, error) {
	data, err := f.read()
	if err != nil {
		return nil, err
	}
	opened := &cursor{catalog: c, file: f, size: f.size, length: len(data), state: newState()}
	if c.checkpoints != nil {
		opened.checkpoints = c.checkpoints.of(f.fileName, data)
		if from := opened.checkpoints.last(to); from != nil {
			return opened.checkpoints.resume(from, c, f), nil
		}
	}
	opened.header, opened.frames, err = readHeader(data)
	if err != nil {
		return nil, err
	}
	opened.frames.unpacker = &c.unpacker
	if opened.header.Name != f.fileName.String() {
		return nil, errRenamed
	}
	opened.readNext()
	for opened.more && opened.next.kind != kindTick {
		opened.state.apply(&opened.next)
		opened.readNext()
	}
	if !opened.more || opened.next.time != f.start {
		if opened.damaged {
			return nil, nil
		}
		return nil, errEmpty
	}
	opened.now = f.start
	opened.moveOn()
	return opened, nil
}

func (c *cursor) readNext() {
	var err error
	for len(c.decoder.in) == 0 && err == nil {
		c.decoder.in, err = c.frames.next()
	}
	if err == nil {
		err = c.decoder.decode(&c.next)
	}
	if err == nil && c.next.kind != kindEnd && c.next.time < c.now {
		err = errBadRecord
	}
	c.more = err == nil && c.next.kind != kindEnd
	switch {
	case err == nil && !c.more:
		c.ending = new(c.next)
	case err != nil && !errors.Is(err, io.EOF):
		c.damaged = true
		c.catalog.addProblem(c.file, errors.New("part of it is damaged ("+err.Error()+"), so the rest of it is left out"))
	}
}

// skip passes the next record and leaves the state behind.
func (c *cursor) skip() {
	c.checkpoints = nil
	c.pass()
}

func (c *cursor) pass() {
	c.now = c.next.time
	c.passed++
	c.moveOn()
}

// moveOn reads the next record, and at the last has the catalog remember where the file ends.
func (c *cursor) moveOn() {
	if c.readNext(); !c.more && c.catalog.ends != nil {
		c.catalog.ends[contents{c.file.fileName, c.size}] = c.fileEnd()
	}
}

// step passes the next record. It reports a change under the root.
func (c *cursor) step() (changed bool) {
	r := &c.next
	changed = r.changesNodes() && znode.Within(c.catalog.root, r.path) && !r.marks.has(markOther)
	node := r
	if changed && r.kind != kindCreated && r.kind != kindNode {
		node = c.state.nodes[r.path]
		changed = node != nil && !node.marks.has(markOther)
	}
	if changed && (r.kind == kindCreated || r.kind == kindDeleted || r.kind == kindChanged) {
		c.lastEvent = change{r.kind, r.path, node.czxid, r.time}
	}
	if changed {
		if r.zxid == 0 || r.zxid != c.lastZxid {
			c.changeBefore = c.lastChange
		}
		c.lastChange, c.lastZxid = c.passed+1, r.zxid
	}
	if c.passed%recentEvents == 0 {
		c.milestones = append(c.milestones, r.time)
	}
	if c.touched != nil && r.path != "" {
		c.note(r.path)
	}
	c.state.apply(r)
	c.pass()
	if c.checkpoints != nil {
		c.checkpoints.saveIfDue(c)
	}
	return changed
}

// startNoting empties touched, and has later steps add to it.
func (c *cursor) startNoting() { c.touched = []string{} }

func (c *cursor) note(path string) {
	const alwaysWorthNoting = 64
	c.touched = append(c.touched, path)
	if len(c.touched) > max(alwaysWorthNoting, len(c.state.nodes)) {
		c.touched = nil
	}
}

// hasCheckpointAhead reports that to open the file again is a quicker way to a time than to advance.
func (c *cursor) hasCheckpointAhead(at micros) bool {
	if c.checkpoints == nil {
		return false
	}
	nearest := c.checkpoints.last(upToTime(at))
	return nearest != nil && nearest.passed-c.passed > 2*max(checkpointEvery, len(c.state.nodes))
}

func (c *cursor) advance(through micros) {
	for c.more && c.next.time <= through {
		c.step()
	}
}

// reaches reports that the file goes on to a time at least, as far as the cursor can tell from where it is.
func (c *cursor) reaches(at micros) bool {
	if c.more {
		return c.next.time >= at
	}
	return c.end() >= at
}

// end is the last moment that the file covers, once the cursor has no more.
func (c *cursor) end() micros {
	if c.ending != nil {
		return max(c.ending.time, c.now)
	}
	return c.now
}

func (c *cursor) fileEnd() fileEnd { return fileEnd{c.end(), c.gapReason()} }

// following returns a cursor at the start of the file that goes on from this one with no gap, or nil.
func (c *cursor) following() *cursor {
	if c.ending == nil || c.ending.text != "" || c.file.next == nil || c.file.next.start != c.ending.time {
		return nil
	}
	return c.catalog.open(c.file.next)
}

// gapReason says why nothing goes on from this file.
func (c *cursor) gapReason() string {
	switch {
	case c.ending != nil:
		return cmp.Or(c.ending.text, "a file of the recording is missing, or cannot be read")
	case c.damaged || c.file.next != nil:
		return "a file of the recording is damaged, or was cut short"
	}
	return "the recorder was killed, or could not write"
}
