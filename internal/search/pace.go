package search

import "time"

// A look takes time for each node that it goes through. Each second of the window pays for nodesPerSecond, and each event
// for some more. So a window with more than about 1,000 open lock nodes and few events is judged less often.
const nodesPerSecond, lockNodesPerEvent, rowsPerEvent = 500, 4, 1

// budget spaces out one kind of look, so that all of them together take time in proportion to the window's length and events.
type budget struct {
	// paidAt is when the looks so far will have been paid for.
	paidAt time.Time
	// longestDelay is the longest time for which it held a look back.
	longestDelay time.Duration
}

// mostSaved is how much of a calm time pays for the looks that follow it.
const mostSaved = time.Hour

// allow gives the earliest time for a look that is wanted at some time.
func (b *budget) allow(wanted time.Time) time.Time {
	b.longestDelay = max(b.longestDelay, later(wanted, b.paidAt).Sub(wanted))
	return later(wanted, b.paidAt)
}

// spend takes how many more nodes the events of a second pay for.
func (b *budget) spend(at time.Time, nodes int, paidByEvents float64) {
	seconds := float64(nodes) / (nodesPerSecond + paidByEvents)
	if b.paidAt.IsZero() {
		b.paidAt = at
	}
	b.paidAt = later(b.paidAt, at.Add(-mostSaved)).Add(time.Duration(seconds * float64(time.Second)))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
