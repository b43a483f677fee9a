package recording

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"
)

// This file decides which file answers for which time. The choice depends on that time alone,
// never on where a reading began:
//
//   - A run is the files that go on from each other. Runs overlap if two monitors recorded, or a clock was set back.
//   - Of the runs that have a moment, the one that began last answers. So most moments take one file to find.
//   - In its first moments a run answers only if no other can, so that a change of runs has an overlap to line them up by.

// settling is how long the first moments of a run last. It is also the most by which two monitors may differ on an event's time.
const settling = micros(5 * time.Second / time.Microsecond)

// run is files that go on from each other, as far as their names tell.
type run struct {
	files []*file
	// after is the next run of the same writer and root, or nil.
	after *run
	// horizon is as far as this run or any that began before it can go, by the names.
	horizon micros
}

func (r *run) start() micros { return r.files[0].start }
func (r *run) last() *file   { return r.files[len(r.files)-1] }

// link puts the files in order and in runs.
func (c *catalog) link() {
	slices.SortFunc(c.files, func(a, b *file) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.number, b.number),
			cmp.Compare(a.writer, b.writer), cmp.Compare(a.subject, b.subject))
	})
	type fileKey struct {
		series
		number int
	}
	linked := make(map[fileKey]*file, len(c.files))
	for _, f := range c.files {
		if before := linked[fileKey{f.series(), f.number - 1}]; before != nil && before.next == nil {
			before.next, f.previous, f.run = f, before, before.run
		} else {
			f.run = &run{}
			c.runs = append(c.runs, f.run)
		}
		f.run.files = append(f.run.files, f)
		linked[fileKey{f.series(), f.number}] = f
	}
	var horizon micros
	for _, r := range c.runs {
		horizon = max(horizon, r.last().latestEnd())
		r.horizon = horizon
	}
	later := map[series]*run{}
	for _, r := range slices.SortedFunc(slices.Values(c.runs), func(a, b *run) int { return cmp.Compare(b.last().number, a.last().number) }) {
		r.after, later[r.last().series()] = later[r.last().series()], r
	}
}

// startedBy counts the files that start at or before a time.
func startedBy(files []*file, at micros) int {
	return sort.Search(len(files), func(i int) bool { return files[i].start > at })
}

func (c *catalog) runsStartedBy(at micros) int {
	return sort.Search(len(c.runs), func(i int) bool { return c.runs[i].start() > at })
}

// runsAround leaves out those that start after one time, and the oldest of those that end before another.
func (c *catalog) runsAround(since, until micros) []*run {
	runs := c.runs[:c.runsStartedBy(until)]
	return runs[sort.Search(len(runs), func(i int) bool { return runs[i].horizon >= since }):]
}

// latestEnd is as far as a file can go, by the names.
func (f *file) latestEnd() micros {
	if f.next != nil {
		return f.next.start
	}
	return f.start + microsIn(2*maxFileAge)
}

// mayReach rules out a file without reading its records. A writer is in one run at a time, unless its clock is set.
func (c *catalog) mayReach(f *file, at micros) bool {
	if at > f.latestEnd() {
		return false
	}
	after := f.run.after
	wentOn := f.next == nil && after != nil && after.start() >= f.start && at >= after.start()+settling
	return !wentOn || c.endsAsClockWasSet(f)
}

// mostRivalBytes bounds what is read only to learn that no other run has a run's first moments.
const mostRivalBytes = 512 << 10

// candidates gives the files that may have a moment. The first that does have it answers.
func (c *catalog) candidates(at micros) iter.Seq[*file] {
	fileOf := func(r *run) *file { return r.files[startedBy(r.files, at)-1] }
	settled, started := c.runsStartedBy(at-settling), c.runsStartedBy(at)
	return func(yield func(*file) bool) {
		var putOff []*file
		var rivalBytes int64
		for i, r := range slices.Backward(c.runs[:settled]) {
			if i < started-1 && r.horizon < at {
				break
			}
			f := fileOf(r)
			switch {
			case i < started-1 && !c.mayReach(f, at):
			case settled < started && f.next == nil && rivalBytes >= mostRivalBytes:
				putOff = append(putOff, f)
			case !yield(f):
				return
			case settled < started:
				rivalBytes += f.currentSize()
			}
		}
		for _, r := range c.runs[settled:started] {
			if !yield(fileOf(r)) {
				return
			}
		}
		for _, f := range putOff {
			if !yield(f) {
				return
			}
		}
	}
}

// locate returns a cursor in the file that answers for a moment, just before that moment, or nil in a gap.
// If that is the run of current, which may be nil, it returns current as it is.
func (c *catalog) locate(at micros, current *cursor) *cursor {
	for f := range c.candidates(at) {
		if current != nil && current.file.run == f.run && current.reaches(at) {
			return current
		}
		if known, isKnown := c.knownEnd(f); isKnown && known.time < at {
			continue
		}
		if opened := c.openAt(f, upToTime(at-1)); opened != nil && opened.reaches(at) {
			return opened
		}
	}
	return nil
}

// nextTurn is the first time after a moment at which another file may take over from one that goes on.
func (c *catalog) nextTurn(at micros) micros {
	turn := 2 * endOfTime
	if i := startedBy(c.files, at); i < len(c.files) {
		turn = c.files[i].start
	}
	if i := c.runsStartedBy(at - settling); i < len(c.runs) {
		turn = min(turn, c.runs[i].start()+settling)
	}
	return turn
}

// firstAfter returns a cursor at the start of the first file that starts after a time, or nil.
func (c *catalog) firstAfter(at micros) *cursor {
	for _, f := range c.files[startedBy(c.files, at):] {
		if opened := c.open(f); opened != nil {
			return opened
		}
	}
	return nil
}

// fileEnd is the last moment of a file, and why nothing goes on from it. The zero value stands for no file.
type fileEnd struct {
	time   micros
	reason string
}

// contents names what a file held when it was read: files only grow.
type contents struct {
	fileName
	size int64
}

func (c *catalog) knownEnd(f *file) (end fileEnd, isKnown bool) {
	end, isKnown = c.ends[contents{f.fileName, f.currentSize()}]
	return end, isKnown
}

// endOf reads a file, unless that has been done.
func (c *catalog) endOf(f *file) fileEnd {
	if known, isKnown := c.knownEnd(f); isKnown {
		return known
	}
	opened := c.open(f)
	if opened == nil {
		return fileEnd{}
	}
	for opened.more {
		opened.skip()
	}
	return opened.fileEnd()
}

// lastBefore is where the gap that has a moment begins.
func (c *catalog) lastBefore(at micros) (last fileEnd) {
	for _, f := range slices.Backward(c.files[:startedBy(c.files, at)]) {
		if !c.mayReach(f, last.time+1) {
			continue
		}
		if end := c.endOf(f); end.time > last.time && end.time < at {
			last = end
		}
	}
	return last
}

// through returns a cursor that has passed all of a moment, or nil in a gap.
func (c *catalog) through(at micros) *cursor {
	found := c.locate(at, nil)
	if found != nil {
		found.advance(at)
	}
	return found
}

// latest returns a cursor at the last moment of all, or nil.
func (c *catalog) latest() *cursor {
	// Most often the newest file has it, and is then read only once.
	newest := c.open(c.files[len(c.files)-1])
	if newest != nil {
		newest.advance(endOfTime)
	}
	end := c.lastBefore(endOfTime).time
	found := c.locate(end, newest)
	if found != nil {
		found.advance(end)
	}
	return found
}
