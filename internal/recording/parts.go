package recording

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/znode"
)

// This file cuts a recording into parts, which together give the events of one reading.
//
// A reading depends on where it began only just after it has changed runs, as two monitors time an event
// differently. So a cut is where one run has answered, unbroken, for longer than that.

// cutAfter is how far into a file a cut is. A run has taken over after settling, and is lined up within as much again.
const cutAfter = 2 * settling

// cut is the last microsecond of a part, and the file that has it. It ends a millisecond, as a window's end does.
type cut struct {
	at   micros
	file *file
}

// division is a past.Division.
type division struct {
	window past.Window
	parts  []past.Part
	// listed is only copied from, as a reading changes its catalog.
	listed *catalog
	// listingProblems are those of files that have no place in time.
	listingProblems []string

	mu sync.Mutex
	// idle has the copies that no reading uses just now. They keep what they have learned of the files.
	idle []*catalog
}

// divide cuts once in each period of the clock, where it can.
func (r Reader) divide(ctx context.Context, window past.Window, period time.Duration) (past.Division, error) {
	c, err := r.list()
	if err != nil {
		return nil, err
	}
	d := &division{window: window, listed: c, listingProblems: c.notices()}
	problems := slices.Clone(c.problems)
	cuts, places := c.cutsIn(ctx, window, microsIn(period))
	d.parts = window.Split(places, func(i int) string { return c.keyOf(cuts[i], cuts[i+1]) })
	c.problems = problems // a reading meets the others again, if they matter to it
	return d, ctx.Err()
}

// cutsIn takes the first cut that each period's files allow. The recording's first period needs none.
func (c *catalog) cutsIn(ctx context.Context, window past.Window, period micros) (cuts []cut, places []past.Cut) {
	since, until := c.bounds(window)
	done := max(c.files[0].start/period, (since-2*cutAfter)/period-1)
	for _, f := range c.files[:startedBy(c.files, until)] {
		if f.start/period <= done || ctx.Err() != nil {
			continue
		}
		found, ok := c.cutIn(f)
		if !ok {
			continue
		}
		done = f.start / period
		place := past.Cut{Until: found.at.time(), Since: (found.at + 1).time()}
		if window.Has(place) && (len(cuts) == 0 || cuts[len(cuts)-1].at < found.at) {
			cuts, places = append(cuts, found), append(places, place)
		}
	}
	return cuts, places
}

// cutIn gives the cut shortly after a file's start, if its run has the events up to just after that, and answers for them.
func (c *catalog) cutIn(f *file) (found cut, ok bool) {
	at := (f.start + cutAfter).ceil().inclusive()
	if c.isOverruled(f, at+1) {
		return cut{}, false
	}
	here := c.peek(f)
	if here == nil || here.header.Polled != "" {
		return cut{}, false
	}
	passCut := func() bool {
		for here.more && here.next.time <= at {
			here.skip()
		}
		return here.reaches(at + 1)
	}
	if !passCut() { // its first bytes were too few
		for here = c.open(f); here != nil && !passCut(); {
			here = here.following()
		}
	}
	if here == nil {
		return cut{}, false
	}
	// A reading that began with the next file would miss the last records of this one.
	return cut{at, here.file}, here.file.latestEnd() > at+1
}

// peek gives a cursor without a state in the first bytes of a file, or nil. It costs far less than to open the file.
func (c *catalog) peek(f *file) *cursor {
	const firstBytes = 256 << 10
	data, _ := f.copies[0].source.read(f.copies[0].name, firstBytes)
	h, frames, err := readHeader(data)
	if err != nil || h.Name != f.fileName.String() {
		return c.open(f) // another copy may do
	}
	frames.unpacker = &c.unpacker
	// With a catalog of its own, the end of those bytes is not taken for that of the file.
	here := &cursor{catalog: &catalog{}, file: f, header: h, frames: frames}
	here.readNext()
	return here
}

// isOverruled reports that a run which began after that of a file has some moment from the file's start to a time.
func (c *catalog) isOverruled(f *file, until micros) bool {
	for _, r := range slices.Backward(c.runs[:c.runsStartedBy(until)]) {
		if r == f.run {
			break
		}
		last := r.last()
		if last.start >= f.start || c.mayReach(last, f.start) && c.endOf(last).time >= f.start {
			return true
		}
	}
	return false
}

// keyOf stands for all that decides the events between two cuts. Files only grow, so their sizes tell a change.
// What is only in memory has no key, so that it leaves nothing on disk.
func (c *catalog) keyOf(from, to cut) string {
	// To line two runs up, a reading looks back.
	earliest := from.at - 3*settling
	key := sha256.New()
	fmt.Fprintln(key, "recording", c.root)
	for _, r := range c.runsAround(earliest, to.at) {
		if r.last().latestEnd() < earliest {
			continue
		}
		fmt.Fprintln(key, "run", max(r.start(), earliest))
		for _, f := range r.files[max(0, startedBy(r.files, earliest)-1):startedBy(r.files, to.at)] {
			if slices.ContainsFunc(f.copies, storedFile.isInMemory) {
				return ""
			}
			fmt.Fprintln(key, int64(f.start), f.subject, f.writer, f.number)
			if f != to.file { // which was just seen to have all that the part takes of it, and may still grow
				fmt.Fprintln(key, f.currentSize(), f.next != nil)
			}
		}
	}
	return fmt.Sprintf("%x", key.Sum(nil))
}

func (s storedFile) isInMemory() bool {
	_, onDisk := s.source.(Path)
	return !onDisk
}

func (d *division) SummaryFolders() (folders []string) {
	type shelf struct {
		dir     Path
		subject string
	}
	seen := map[shelf]bool{}
	for _, f := range d.listed.files {
		if dir, onDisk := f.copies[0].source.(Path); onDisk && !seen[shelf{dir, f.subject}] {
			seen[shelf{dir, f.subject}] = true
			folders = append(folders, summaryFolder(string(dir), f.subject))
		}
	}
	return folders
}

func (d *division) Parts() []past.Part { return d.parts }

func (d *division) Events(ctx context.Context, window past.Window, yield func(*znode.Event)) (past.Coverage, error) {
	c := d.borrow()
	defer d.giveBack(c)
	read, err := c.events(ctx, window, yield)
	read.Notices = slices.DeleteFunc(read.Notices, func(notice string) bool { return slices.Contains(d.listingProblems, notice) })
	return read, err
}

func (d *division) Join(parts []past.Coverage) past.Coverage {
	all := past.Together(parts)
	all.Begins = d.listed.files[0].start.time()
	if len(all.Twice) > 0 { // the parts have it in pieces
		c := d.borrow()
		defer d.giveBack(c)
		all.Twice = c.recordedTwice(c.bounds(d.window))
	}
	problems := slices.Concat(d.listingProblems, all.Notices)
	all.Notices = problems[:min(len(problems), mostProblemsNamed)]
	return worded(all)
}

// borrow gives a catalog for one reading, which finds the problems that a reading on its own would.
func (d *division) borrow() (c *catalog) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.idle) - 1; last >= 0 {
		c, d.idle = d.idle[last], d.idle[:last]
	} else {
		c = &catalog{root: d.listed.root}
		for _, f := range d.listed.files {
			c.files = append(c.files, &file{fileName: f.fileName, copies: f.copies})
		}
		c.link()
	}
	// One place stays free, or a reading could not tell that it met a problem.
	c.problems = slices.Clone(d.listed.problems[:min(len(d.listed.problems), mostProblemsNamed-1)])
	c.ends = map[contents]fileEnd{}
	return c
}

func (d *division) giveBack(c *catalog) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idle = append(d.idle, c)
}
