package recording

import (
	"errors"
	"time"

	"zklocks/internal/past"
)

// Extent reads only the files at its ends.
func (r Reader) Extent() (past.Extent, error) {
	c, err := r.list()
	if err != nil {
		return past.Extent{}, err
	}
	first := c.firstAfter(0)
	if first == nil {
		return past.Extent{}, c.explain(errors.New("the recording has no moment that can be read"))
	}
	return past.Extent{From: first.now.time(), To: c.lastBefore(endOfTime).time.time()}, nil
}

// Nearest goes back from a time in a gap to one that is covered, or else on to the first. A zero time is the latest.
func (r Reader) Nearest(at time.Time) (time.Time, error) {
	c, err := r.list()
	if err != nil {
		return time.Time{}, err
	}
	wanted := endOfTime
	if !at.IsZero() {
		wanted = microsOf(at)
		if c.locate(wanted, nil) != nil {
			return at, nil
		}
	}
	if before := c.lastBefore(wanted); before.time != 0 {
		return before.time.time(), nil
	}
	if after := c.firstAfter(wanted); after != nil {
		return after.now.time(), nil
	}
	return time.Time{}, c.notCovered("that time", wanted)
}
