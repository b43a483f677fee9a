package recording

import (
	"bytes"
	"cmp"
	"fmt"

	"zklocks/internal/profile"
	"zklocks/internal/when"
)

// recordedTwice gives the parts of a window that were recorded both before and after a clock was set back.
// A reading has one of the two passes.
func (c *catalog) recordedTwice(since, until micros) (parts []profile.Gap) {
	for _, r := range c.runs {
		before, after := r.last(), r.after
		if after == nil || after.start() > until || before.latestEnd() < since || !c.endsAsClockWasSet(before) {
			continue
		}
		setFrom := c.endOf(before).time
		if from, to, found := c.overlapIn(max(since, after.start()), min(until, setFrom)); found && after.start() < setFrom {
			parts = append(parts, profile.Gap{From: from.time(), To: to.time(), Reason: fmt.Sprintf(
				"the recorder's clock was set back from %s to %s, so that time came twice; --recording with one file, such as %s, reads its pass",
				when.Format(setFrom.time()), when.Format(after.start().time()), before)})
		}
	}
	return parts
}

// overlapIn gives the first and the last moment of a window that more than one run has.
func (c *catalog) overlapIn(since, until micros) (from, to micros, found bool) {
	if since > until {
		return 0, 0, false
	}
	var covered micros
	for _, r := range c.runs[:c.runsStartedBy(until)] {
		if r.last().latestEnd() < since {
			continue
		}
		end := min(until, c.endOf(r.last()).time)
		if start := max(since, r.start()); start <= min(covered, end) {
			from, to, found = cmp.Or(from, start), max(to, min(covered, end)), true
		}
		covered = max(covered, end)
	}
	return from, to, found
}

// endsAsClockWasSet looks at the last frame only, which is far quicker than to read the records.
func (c *catalog) endsAsClockWasSet(f *file) bool {
	f.clockWasSet.Do(func() { f.clockWasSet.yes = c.lastFrameHas(f, clockWasSet) })
	return f.clockWasSet.yes
}

func (c *catalog) lastFrameHas(f *file, text string) bool {
	data, err := f.read()
	if err != nil {
		return false
	}
	_, last := wholeFrames(data)
	if last == nil {
		return false
	}
	last.unpacker = &c.unpacker
	records, _ := last.next()
	return bytes.Contains(records, []byte(text))
}
