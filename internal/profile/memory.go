package profile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"zklocks/internal/recipe"
)

// Memory is what the earlier parts of the past have shown, so that a profiler that hears only one part knows what
// one that had heard them all would. Holds and rates come from the parts' outlines. Elections and lost locks are
// rare, so the profilers hand those on themselves: each must hear its part up to the last mark of those.
//
// For each part, call Begin, use profilers with Options.Earlier one after another if any, and call End.
type Memory struct {
	holds  map[string]*holdHistory
	nested nestingCounter
	open   map[string]OpenHold
	tally  map[string]*shapeTally
	// tallied has the part under way too, up to its end. It is valid until the next Begin.
	tallied Tally
	lately  *Report
	// takenOver has the open holds of the present part's earlier profilers.
	takenOver map[string]OpenHold
	// resumed is the end of the latest gap.
	resumed time.Time
	// classifier is that of all its profilers, so that each need not learn the names anew.
	classifier *recipe.Classifier
	handedOn
}

// handedOn is the state that one profiler takes over from another.
type handedOn struct {
	vacancies recipe.Vacancies
	elections electionHistories
	losses    losses
}

// NewMemory knows nothing.
func NewMemory() *Memory {
	return &Memory{
		holds: map[string]*holdHistory{}, nested: nestingCounter{counts: Nestings{}},
		open: map[string]OpenHold{}, tally: map[string]*shapeTally{},
	}
}

// Begin takes the minutes of a part at once, so that its slowdowns are known before any of it is heard.
func (m *Memory) Begin(part *Outline) {
	for name, t := range m.tally {
		if t.forgetBefore(minuteOf(part.From)); len(t.minutes)+len(t.peaks) == 0 {
			delete(m.tally, name)
		}
	}
	for i := range part.Minutes {
		shape := &part.Minutes[i]
		t := cmp.Or(m.tally[shape.Name], new(shapeTally))
		m.tally[shape.Name] = t
		for minute := range shape.Minutes.all {
			t.join(minute)
		}
	}
	m.tallied = Tally{make(map[string]talliedShape, len(m.tally))}
	for name, t := range m.tally {
		m.tallied.shapes[name] = talliedShape{minutes: t.minutes, peaks: t.peaks}
	}
}

// join takes the next minute, or the rest of the last.
func (t *shapeTally) join(next *minute) {
	switch last := len(t.minutes) - 1; {
	case last < 0 || t.minutes[last].at < next.at:
		t.minutes = append(t.minutes, *next)
	case t.minutes[last].at == next.at:
		fuller, other := t.minutes[last], *next
		if fuller.attempts < other.attempts {
			fuller, other = other, fuller
		}
		fuller.attempts, fuller.work = fuller.attempts+other.attempts, fuller.plus(other.work)
		fuller.load = load{addCapped(fuller.waiting, other.waiting), fuller.gaveUp + other.gaveUp}
		fuller.hung, fuller.lock = fuller.hung || other.hung, cmp.Or(fuller.lock, other.lock)
		if fuller.inner == other.inner {
			fuller.inInner += other.inInner
		}
		t.minutes[last] = fuller
	}
	t.notePeak(next.at/60, lastingLoad(t.minutes))
}

// End takes the rest of a part's outline.
func (m *Memory) End(part *Outline) {
	part.Holds.addTo(m.historyOf)
	for _, hold := range part.Finished {
		if began, known := m.open[hold.Node]; known && began.Exact && began.IsOf(hold.Czxid) && hold.Usual {
			m.historyOf(hold.Shape).add(between(began.Acquired, hold.Ended))
		}
		delete(m.open, hold.Node)
	}
	for path, hold := range part.Open {
		if before, known := m.open[path]; known && before.IsOf(hold.Czxid) {
			hold.Acquired, hold.Exact, hold.GaveUp = before.Acquired, before.Exact, before.GaveUp+hold.GaveUp
		}
		m.open[path] = hold
	}
	for _, nesting := range part.Nested {
		m.nested.count(nesting.Nesting, nesting.Count)
	}
	for _, session := range slices.Sorted(maps.Keys(part.LastSeen)) {
		m.elections.noteSeen(session, part.LastSeen[session].Time())
	}
	if last := len(part.Gaps) - 1; last >= 0 {
		m.resumed = part.Gaps[last].To
	}
	m.lately, m.takenOver = &part.Lately, nil
	// Whoever held next is in the part that was not heard.
	m.losses.beginGap()
	if len(m.holds) >= keptShapes {
		m.holds = shapesWorthKeeping(m.holds, (*holdHistory).worthKeeping)
	}
}

func (m *Memory) historyOf(shape string) *holdHistory {
	if m.holds[shape] == nil {
		m.holds[shape] = new(holdHistory)
	}
	return m.holds[shape]
}

// KnowsHoldsOf reports that a part changes the usual hold of no marked lock by much, so that a profiler may skip its calm stretches.
func (m *Memory) KnowsHoldsOf(part *Outline) bool {
	marked := map[string]*holdHistory{}
	part.MarkedHolds.addTo(func(shape string) *holdHistory {
		marked[shape] = cmp.Or(m.copyOfHolds(shape), new(holdHistory))
		return marked[shape]
	})
	for shape, history := range marked {
		before, after := cmp.Or(m.holds[shape], new(holdHistory)).usual(), history.usual()
		if max(before, after) > min(before, after)*3/2 {
			return false
		}
	}
	return true
}

// TakeOver keeps the open holds of a profiler that is replaced by one for a later time of the same part.
func (m *Memory) TakeOver(p *Profiler) {
	m.takenOver = mergeOpen(p.Holds().Open, m.takenOver)
	m.losses.beginGap()
}

// HoldsBegan gives when each hold that is open before a part began, unless it ends in that part before it is of an age.
func (m *Memory) HoldsBegan(part *Outline, age time.Duration) (began []time.Time) {
	ends := map[string]time.Time{}
	for _, hold := range part.Finished {
		ends[hold.Node] = hold.Ended
	}
	for path, hold := range m.open {
		if end, isOver := ends[path]; !isOver || end.Sub(hold.Acquired) >= age {
			began = append(began, hold.Acquired)
		}
	}
	return began
}

// PassOver is that of recipe.Vacancies, for a mark of an election.
func (m *Memory) PassOver(shape string, at time.Time) bool { return m.vacancies.PassOver(shape, at) }

// The rest is for the profiler of one part. m may be nil.

// copyOfHolds is nil for a shape without any.
func (m *Memory) copyOfHolds(shape string) *holdHistory {
	if m == nil || m.holds[shape] == nil {
		return nil
	}
	history := &holdHistory{previous: m.holds[shape].previous}
	history.all.merge(&m.holds[shape].all)
	return history
}

// inherit dates a hold that was there when the part began.
func (m *Memory) inherit(e *entry) {
	if m == nil {
		return
	}
	hold, known := m.takenOver[e.path]
	if !known {
		hold, known = m.open[e.path]
	}
	if known && hold.IsOf(e.czxid) {
		e.Acquired, e.HeldBefore = hold.Acquired, !hold.Exact
		e.gaveUpAtStart -= hold.GaveUp
		e.lock.hadCompany = true
	}
}
