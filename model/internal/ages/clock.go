package ages

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"sort"

	"zklocks/internal/znode"
)

// clock bounds when transactions happened. Nothing records when a parent
// became empty, but zxids are ordered in time, so a moment by which one
// transaction had happened is a moment by which all earlier ones had.
//
// It keeps one moment a time slot, and slots widen with age. That loses a few
// percent of an age, always on the safe side, and a few thousand moments cover years.
type clock struct {
	slots map[znode.Millis]moment
	// sorted has the moments of slots in order. It is nil until that is needed, which spares a scan the work.
	sorted []moment
	// steps is as much of sorted as has not changed, made to rise in time as well as in zxid.
	steps []moment
	// The next node is most often of about the same age as the last, so these save most lookups.
	// open is the moment of openSlot, which slots lacks while isUnsaved.
	open       moment
	openSlot   znode.Millis
	isUnsaved  bool
	lastAnswer int
}

type moment struct {
	zxid znode.Zxid
	at   znode.Millis
}

func newClock() clock { return clock{slots: map[znode.Millis]moment{}} }

const (
	slotsPerAge = 128
	maxSlots    = 8192
)

func (c *clock) add(m moment, now znode.Millis) {
	width := bits.Len64(uint64(max(now-m.at, 0) / slotsPerAge))
	if slot := m.at >> width << width; slot != c.openSlot {
		c.save()
		c.open, c.openSlot = c.slots[slot], slot
	}
	if m.zxid > c.open.zxid || c.open == (moment{}) {
		c.open, c.isUnsaved = moment{m.zxid, max(m.at, c.open.at)}, true
	}
}

func (c *clock) save() {
	if !c.isUnsaved {
		return
	}
	m := c.open
	old, taken := c.slots[c.openSlot]
	c.slots[c.openSlot], c.isUnsaved = m, false
	if c.sorted == nil {
		return
	}
	// A new moment is nearly always among the newest, so little has to move.
	if taken {
		at, _ := slices.BinarySearchFunc(c.sorted, old, compareMoments)
		c.sorted, c.steps = slices.Delete(c.sorted, at, at+1), c.steps[:min(at, len(c.steps))]
	}
	at, _ := slices.BinarySearchFunc(c.sorted, m, compareMoments)
	c.sorted, c.steps = slices.Insert(c.sorted, at, m), c.steps[:min(at, len(c.steps))]
}

func compareMoments(a, b moment) int {
	return cmp.Or(cmp.Compare(a.zxid, b.zxid), cmp.Compare(a.at, b.at))
}

// compact moves the moments that have aged into wider slots.
func (c *clock) compact(now znode.Millis) {
	if len(c.slots) > maxSlots {
		steps := c.inOrder()
		clear(c.slots)
		c.sorted, c.steps, c.open = nil, nil, moment{}
		for _, m := range steps {
			c.add(m, now)
		}
	}
}

func (c *clock) inOrder() []moment {
	c.save()
	if c.sorted == nil {
		c.sorted = slices.SortedFunc(maps.Values(c.slots), compareMoments)
	}
	for _, m := range c.sorted[len(c.steps):] {
		// After a leader with a slower clock took over, the later time counts.
		if last := len(c.steps) - 1; last >= 0 {
			m.at = max(m.at, c.steps[last].at)
		}
		c.steps = append(c.steps, m)
	}
	return c.steps
}

// by gives a time by which z had happened.
func (c *clock) by(z znode.Zxid) (znode.Millis, bool) {
	steps := c.inOrder()
	i := c.lastAnswer
	if i >= len(steps) || steps[i].zxid < z || i > 0 && steps[i-1].zxid >= z {
		i = sort.Search(len(steps), func(i int) bool { return steps[i].zxid >= z })
		c.lastAnswer = i
	}
	if i == len(steps) {
		return 0, false
	}
	return steps[i].at, true
}

// upTo gives the last transaction known to have happened by at, or -1.
func (c *clock) upTo(at znode.Millis) znode.Zxid {
	steps := c.inOrder()
	i := sort.Search(len(steps), func(i int) bool { return steps[i].at > at })
	if i == 0 {
		return -1
	}
	return steps[i-1].zxid
}
