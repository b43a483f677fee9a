package profile

import (
	"maps"
	"math"
	"slices"
	"time"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

const (
	// HoldsForUsual is how many whole holds of a shape it takes to know its usual hold.
	HoldsForUsual = 50
	// ShortestOverdue is how long a hold must last to be overdue, however short the usual one.
	ShortestOverdue = 15 * time.Second
	// OverdueFactor is how many times the usual hold it must last.
	OverdueFactor = 20

	// hangsLeftOut is how many overdue holds are taken for hangs. With more, they are a habit of the lock.
	hangsLeftOut = 4
	// A shape's holds are forgotten after holdsPerGeneration, so that its usual hold follows the
	// application. The last generation's stands in until the next has holdsToTakeOver.
	holdsPerGeneration, holdsToTakeOver = 20_000, 1000
)

// Overdue reports a hold that is far too long for a lock with that usual hold.
func Overdue(held, usual time.Duration) bool {
	return held >= ShortestOverdue && held/OverdueFactor >= usual
}

// Holds is what a stream of events has shown of holds. The zero value knows nothing.
type Holds struct {
	// Shapes has only those with a usual hold, or with a hold of some seconds. OfShape reads it.
	Shapes map[string]ShapeHolds
	// earlierShapes are those of earlier streams, the latest first.
	earlierShapes []map[string]ShapeHolds
	// Open has the holds that had to wait or that others came behind, by the path of the lock node. It has no leaders.
	Open map[string]OpenHold
	// Vacancies are the elections that were seen to lose their last candidate. A path may come twice, from two streams.
	Vacancies []recipe.Vacancy
	// Lost has the latest holds that ended with their session.
	Lost []Loss
	// Nested tells in which order locks are nested.
	Nested Nestings
	// Turnovers has, by election, the latest run of more changes of leader than restarts explain.
	Turnovers map[string]Turnover
	// Withdrawals has those of each election that is down to one candidate, oldest first.
	Withdrawals map[string][]Withdrawal
}

// OfShape goes back through the earlier streams until one has a usual hold.
func (h Holds) OfShape(shape string) ShapeHolds {
	known := h.Shapes[shape]
	for _, earlier := range h.earlierShapes {
		if known.Usual == 0 {
			known = ShapeHolds{Usual: earlier[shape].Usual, Longest: max(known.Longest, earlier[shape].Longest)}
		}
	}
	return known
}

// ShapeHolds sums up the whole holds of one shape.
type ShapeHolds struct {
	// Usual is their 99th percentile without the hangs, or zero if there were too few.
	Usual   time.Duration
	Longest time.Duration
}

// OpenHold is a hold that has not ended.
type OpenHold struct {
	// Acquired is when it was first seen to hold, and Exact says that the hand-over was seen then.
	Acquired time.Time
	Exact    bool
	// GaveUp counts those who have left its queue since then.
	GaveUp int64
	// Czxid is zero if the node's is not known.
	Czxid znode.Zxid
}

// IsOf tells it from the hold of a later node with the same path.
func (o OpenHold) IsOf(czxid znode.Zxid) bool { return o.Czxid == 0 || czxid == 0 || o.Czxid == czxid }

// mergeOpen joins two streams, of which the earlier ends about when the recent one begins.
func mergeOpen(recent, earlier map[string]OpenHold) map[string]OpenHold {
	if len(earlier) == 0 {
		return recent
	}
	merged := maps.Clone(earlier)
	for path, hold := range recent {
		before, ok := earlier[path]
		if ok && !hold.Exact && before.IsOf(hold.Czxid) {
			hold.GaveUp = max(hold.GaveUp, before.GaveUp)
			if !before.Acquired.IsZero() {
				hold.Acquired, hold.Exact = before.Acquired, before.Exact
			}
		}
		merged[path] = hold
	}
	return merged
}

// ForgetTimesOfOpenHolds is for holds that were timed by another clock than that of the tree.
func (h Holds) ForgetTimesOfOpenHolds() {
	for path, hold := range h.Open {
		hold.Acquired = time.Time{}
		h.Open[path] = hold
	}
}

// WithEarlier fills in the shapes that have no usual hold from what an earlier stream showed, and adds its vacancies and losses.
func (h Holds) WithEarlier(earlier Holds) Holds {
	h.Vacancies = slices.Concat(h.Vacancies, earlier.Vacancies)
	h.Lost = mergeLosses(h.Lost, earlier.Lost)
	h.Open = mergeOpen(h.Open, earlier.Open)
	h.Nested = h.Nested.plus(earlier.Nested)
	h.Turnovers, h.Withdrawals = preferRecent(h.Turnovers, earlier.Turnovers), preferRecent(h.Withdrawals, earlier.Withdrawals)
	h.earlierShapes = slices.Concat(h.earlierShapes, []map[string]ShapeHolds{earlier.Shapes}, earlier.earlierShapes)
	return h
}

// UpTo leaves out the vacancies, the turnovers, the losses and the next holders that came after a moment.
func (h Holds) UpTo(moment time.Time) Holds {
	h.Vacancies = slices.DeleteFunc(slices.Clone(h.Vacancies), func(v recipe.Vacancy) bool { return v.Since.After(moment) })
	h.Turnovers = maps.Clone(h.Turnovers)
	maps.DeleteFunc(h.Turnovers, func(_ string, t Turnover) bool { return t.To.After(moment) })
	h.Open = nil // who has given up by then is not known
	h.Lost = slices.DeleteFunc(slices.Clone(h.Lost), func(loss Loss) bool { return loss.Holder.Ended.After(moment) })
	for i, loss := range h.Lost {
		if loss.Next != nil && loss.Next.Acquired.After(moment) {
			h.Lost[i].Next = nil
		}
	}
	return h
}

// Holds needs Options.Holds. A nil Profiler knows nothing.
func (p *Profiler) Holds() Holds {
	if p == nil {
		return Holds{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	holds := Holds{Shapes: p.holdsOfShapes(), Open: map[string]OpenHold{}, Lost: p.losses.list()}
	holds.Vacancies = p.listVacancies()
	if holds.Nested = p.nesting.counts; p.options.Earlier == nil { // a Memory and its profilers are for one goroutine
		holds.Nested = maps.Clone(holds.Nested)
	}
	holds.Turnovers, holds.Withdrawals = maps.Clone(p.elections.long), p.listWithdrawals()
	for _, l := range p.locks {
		if l.isElection() {
			continue
		}
		for e := range l.holding {
			if (e.Contended || l.hadCompany) && !e.Recipe.Election {
				holds.Open[e.path] = e.openHold()
				if e.lease != "" {
					holds.Open[e.lease] = holds.Open[e.path]
				}
			}
		}
	}
	return holds
}

func (p *Profiler) holdsOfShapes() map[string]ShapeHolds {
	shapes := map[string]ShapeHolds{}
	add := func(name string, history *holdHistory) {
		if history.worthKeeping() {
			shapes[name] = history.sumUp()
		}
	}
	if p.options.OpenShapesOnly {
		for _, l := range p.locks {
			if !l.isElection() {
				add(l.shape.name, p.shapes.holdsOf(l.shape))
			}
		}
		return shapes
	}
	if earlier := p.options.Earlier; earlier != nil {
		for name, history := range earlier.holds {
			add(name, history)
		}
	}
	for name, s := range p.shapes.all {
		add(name, p.shapes.holdsOf(s))
	}
	return shapes
}

func (e *entry) openHold() OpenHold {
	return OpenHold{Acquired: e.Acquired, Exact: !e.HeldBefore && !e.Doubtful, GaveUp: e.lock.gaveUp - e.gaveUpAtStart, Czxid: e.czxid}
}

// learnHold takes an attempt that is over.
func (p *Profiler) learnHold(e *entry) {
	held, whole := e.Hold()
	if !p.options.Holds || !whole || e.Recipe.Election {
		return
	}
	if e.lock.shape.holds == nil {
		e.lock.shape.holds = new(holdHistory)
	}
	e.lock.shape.holds.add(held)
}

// holdHistory has the whole holds of one shape.
type holdHistory struct {
	all distribution
	// previous is the usual hold of the generation before.
	previous time.Duration
	// cached is the usual hold when there were cachedAt holds.
	cached   time.Duration
	cachedAt int64
}

// worthKeeping is false for the few short holds that most shapes have. They tell nothing.
func (h *holdHistory) worthKeeping() bool {
	return h != nil && (h.all.whole >= HoldsForUsual || h.previous > 0 || h.all.max >= ShortestOverdue/2)
}

func (h *holdHistory) add(held time.Duration) {
	h.makeRoom()
	h.all.add(held, true)
}

func (h *holdHistory) makeRoom() {
	if h.all.whole >= holdsPerGeneration {
		*h = holdHistory{previous: h.usual()}
	}
}

// join takes the holds that came next.
func (h *holdHistory) join(next *holdHistory) {
	h.beginJoin(next.previous)
	h.all.merge(&next.all)
}

// beginJoin takes the usual hold of the generation before the holds that come next, or zero if they had none.
func (h *holdHistory) beginJoin(previous time.Duration) {
	if previous > 0 {
		*h = holdHistory{previous: previous}
	}
	h.makeRoom()
}

func (h *holdHistory) sumUp() ShapeHolds { return ShapeHolds{Usual: h.usual(), Longest: h.all.max} }

// usual is zero while there are too few holds.
func (h *holdHistory) usual() time.Duration {
	count := h.all.whole
	switch {
	case h.previous > 0 && count < holdsToTakeOver:
		return h.previous
	case count < HoldsForUsual:
		return 0
	case count == h.cachedAt:
		return h.cached
	}
	// Among fewer than 100 holds the percentile is the longest, so one hang would hide the next.
	slices.Sort(h.all.few)
	withoutLongest := h.all.atRank(percentileRank(count - hangsLeftOut))
	kept := count
	for kept > count-hangsLeftOut && Overdue(h.all.atRank(kept-1), withoutLongest) {
		kept--
	}
	// The logs have whole milliseconds, so a hold can seem to take no time.
	h.cached, h.cachedAt = max(h.all.atRank(percentileRank(kept)), time.Millisecond), count
	return h.cached
}

// percentileRank is the place of the 99th percentile among count samples, from 0.
func percentileRank(count int64) int64 { return int64(math.Ceil(0.99*float64(count))) - 1 }
