package recording

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"zklocks/internal/crash"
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
	files := c.files[:startedBy(c.files, until)]
	peeked := peekAtFirstOfPeriods(ctx, files, done, period)
	for i, f := range files {
		if f.start/period <= done || ctx.Err() != nil {
			continue
		}
		found, ok := c.cutIn(f, peeked[i])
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

// cutTimeOf is shortly after a file's start.
func cutTimeOf(f *file) micros { return (f.start + cutAfter).ceil().inclusive() }

// cutIn gives the cut of a file, if its run has the events up to just after that, and answers for them.
// passesCut says that the file itself is known to have them.
func (c *catalog) cutIn(f *file, passesCut bool) (found cut, ok bool) {
	at := cutTimeOf(f)
	if c.isOverruled(f, at+1) {
		return cut{}, false
	}
	if !passesCut {
		here := c.open(f)
		if here == nil || here.header.Polled != "" {
			return cut{}, false
		}
		for !here.skipPast(at) {
			if here = here.following(); here == nil {
				return cut{}, false
			}
		}
		f = here.file
	}
	// A reading that began with the next file would miss the last records of this one.
	return cut{at, f}, f.latestEnd() > at+1
}

// skipPast reports that the file goes on after a time.
func (c *cursor) skipPast(at micros) bool {
	for c.more && c.next.time <= at {
		c.skip()
	}
	return c.reaches(at + 1)
}

// peekAtFirstOfPeriods says which files surely pass their cuts. It tries the first of each period after one, several at once.
func peekAtFirstOfPeriods(ctx context.Context, files []*file, after, period micros) (passesCut []bool) {
	passesCut = make([]bool, len(files))
	workers := micros(runtime.GOMAXPROCS(0))
	var peeking sync.WaitGroup
	for worker := range workers {
		peeking.Go(crash.Guard(ctx, func() {
			own, done := new(catalog), after // so that the end of a peek is not taken for that of the file
			for i, f := range files {
				if of := f.start / period; of > done && of%workers == worker && ctx.Err() == nil {
					passesCut[i], done = own.peekPastCut(f), of
				}
			}
		}))
	}
	peeking.Wait()
	return passesCut
}

// peekPastCut reads only the first bytes of a file, and keeps no state. That costs far less than to open it.
func (c *catalog) peekPastCut(f *file) bool {
	const firstBytes = 256 << 10
	data, _ := f.copies[0].source.read(f.copies[0].name, firstBytes)
	h, frames, err := readHeader(data)
	if err != nil || h.Name != f.fileName.String() || h.Polled != "" {
		return false
	}
	frames.unpacker = &c.unpacker
	here := &cursor{catalog: c, file: f, header: h, frames: frames, decoder: decoder{ignoresPaths: true}}
	here.readNext()
	return here.skipPast(cutTimeOf(f))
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

func (d *division) Begins() time.Time { return d.listed.files[0].start.time() }

func (*division) ReplayedPerSecond(context.Context) (float64, error) { return 0, nil }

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
	all.Begins = d.Begins()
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
			c.files = append(c.files, &file{fileName: f.fileName, copies: f.copies, clockWasSet: f.clockWasSet})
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
