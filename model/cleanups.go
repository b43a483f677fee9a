package model

import (
	"slices"
	"time"

	"zklocks/internal/znode"
)

// cleanups is what says that someone other than the reaper deletes in the directories of one shape.
type cleanups struct {
	// seenAt is when that was last plain.
	seenAt time.Time
	// The latest run of deletes ended at lastDelete. The reaper pauses after each, so it is not the reaper's
	// if half of them came hard on the heels of another. A few do whenever the server's disk stalls.
	lastDelete       time.Time
	deletes, hurried int
}

func (c *cleanups) noteDelete(at time.Time, gapBetweenRuns time.Duration) {
	switch gap := at.Sub(c.lastDelete); {
	case gap > gapBetweenRuns:
		*c = cleanups{seenAt: c.latest()}
	case gap < reaperPace/2:
		c.hurried++
	}
	c.lastDelete = at
	c.deletes++
}

// latest is the time of the last cleanup, or zero.
func (c *cleanups) latest() time.Time {
	if 2*c.hurried >= c.deletes && c.lastDelete.After(c.seenAt) {
		return c.lastDelete
	}
	return c.seenAt
}

func (t *Tree) noteCleanup(directories *Shape) {
	directories.types.edit().cleanups.seenAt = t.options.Now()
}

// ObserveOwnDeletes tells the tree of nodes that this process is deleting, lest it take that for the reaper's work.
func (t *Tree) ObserveOwnDeletes(paths []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, path := range paths {
		dir, _ := znode.Split(path)
		if n := t.find(dir); n != nil {
			t.noteCleanup(n.shape)
		}
	}
}

// Deletion is the server's notice of a delete, with the time at which it came.
type Deletion struct {
	Path string
	At   time.Time
}

// ObserveDeletions tells the tree how fast the nodes went that it has just lost. It sorts its argument.
func (t *Tree) ObserveDeletions(deletions []Deletion) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reaped.Len() == 0 {
		return
	}
	slices.SortFunc(deletions, func(a, b Deletion) int { return a.At.Compare(b.At) })
	for _, d := range deletions {
		dir, _ := znode.Split(d.Path)
		if n := t.find(dir); n != nil && n.shape.types.evidence != nil {
			n.shape.types.evidence.cleanups.noteDelete(d.At, t.moment())
		}
	}
}
