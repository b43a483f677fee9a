package profile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"zklocks/internal/znode"
)

const (
	// Tallied is how far back a Tally has each minute.
	Tallied        = 3 * time.Hour
	talliedMinutes = int64(Tallied / time.Minute)
	// peaksKept reaches the same hour of last week.
	peaksKept = 8 * 24 * time.Hour
	// talliedShapes bounds the memory. A shape gets a tally after attemptsForTally, which few names of records reach.
	talliedShapes, attemptsForTally = 200, 10
	// hostsCounted are followed during a minute, and the hostsKept that held longest stay in it.
	hostsCounted, hostsKept = 16, 2
	// shortestHang is the least that an overdue hold must last to fill slowMinutes, with the queue that it leaves.
	shortestHang = 30 * time.Second
	// habitOfOverdue is how many overdue holds, one after another in two minutes, are slow work and no hang.
	habitOfOverdue = 3
)

// load is what the clients of a shape suffer in a minute.
type load struct {
	waiting time.Duration
	gaveUp  int64
}

func (l load) higher(other load) load {
	return load{max(l.waiting, other.waiting), max(l.gaveUp, other.gaveUp)}
}

func (l load) lower(other load) load {
	return load{min(l.waiting, other.waiting), min(l.gaveUp, other.gaveUp)}
}

// work sums up whole holds.
type work struct {
	holds int64
	held  time.Duration
}

func (w work) plus(other work) work {
	return work{w.holds + other.holds, addCapped(w.held, other.held)}
}

// mean is at least a millisecond, which is as fine as the logs are.
func (w work) mean() time.Duration {
	return max(w.held/time.Duration(max(w.holds, 1)), time.Millisecond)
}

// hostWork is that of one host, or of one session if its host is not known.
type hostWork struct {
	work
	host string
	// session is the latest whose hold was no shorter than the host's mean.
	session znode.SessionID
}

func (h *hostWork) isOf(host string, session znode.SessionID) bool {
	return h.host == host && (host != "" || h.session == session)
}

// minute sums up the attempts at one shape that ended in it.
type minute struct {
	// at counts minutes from 1970.
	at int64
	load
	work
	attempts int64
	hosts    [hostsKept]hostWork
	// lock is where the longest wait was.
	lock string
	// inner is the shape at which the holders' sessions spent most of their holds, and inInner a lower bound on that time.
	inner   string
	inInner time.Duration
	// hung: a hang explains its load.
	hung bool
}

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

// peak is the highest load that lasted for slowMinutes in an hour, which is counted from 1970.
type peak struct {
	hour int64
	load
}

// shapeTally is one shape's record. It has only minutes in which something ended or hung.
type shapeTally struct {
	// minutes is shared with each Tally, so its elements never change.
	minutes []minute
	peaks   []peak

	// open is the minute under way. The other fields belong to it.
	open        minute
	hosts       []hostWork
	longestWait time.Duration
	// overdue counts the overdue holds that ended one after another, the last of them at overdueUntil.
	overdue, overdueBefore int
	overdueUntil           time.Time
	dropped                bool
}

// tallies are those of a profiler.
type tallies struct {
	byShape map[string]*shapeTally
	// at is the open minute.
	at int64
	// crowded: a shape found no room in it.
	crowded bool
	// forOutline: the stream is one part of many, so its first attempts and its oldest minutes matter as much as any.
	forOutline bool
	// lastEnded has the latest attempt of a session, unless another session has taken its slot.
	lastEnded [256]endedAttempt
}

type endedAttempt struct {
	session znode.SessionID
	shape   *shape
	queued  time.Time
	took    time.Duration
}

// of returns nil for a shape that has no tally and gets none yet.
func (t *tallies) of(s *shape) *shapeTally {
	if s.tally != nil && !s.tally.dropped {
		return s.tally
	}
	hasRoomForAny := t.forOutline && len(t.byShape) < talliedShapes/2
	if s.untallied++; s.untallied < attemptsForTally && !hasRoomForAny {
		return nil
	}
	s.untallied, s.tally = 0, t.byShape[s.name]
	switch {
	case s.tally != nil:
	case len(t.byShape) == talliedShapes:
		t.crowded = true
	default:
		if t.byShape == nil {
			t.byShape = map[string]*shapeTally{}
		}
		s.tally = new(shapeTally)
		t.byShape[s.name] = s.tally
	}
	return s.tally
}

// tallyEnd takes an attempt that is over, once its host has been looked up.
func (p *Profiler) tallyEnd(e *entry) {
	if !p.options.Holds || p.options.Earlier != nil || e.Recipe.Election || e.Lost {
		return
	}
	last := &p.tallies.lastEnded[uint64(e.Session)*0x9e3779b97f4a7c15>>56]
	before := *last
	wait, _ := e.Wait()
	held, whole := e.Hold()
	*last = endedAttempt{e.Session, e.lock.shape, e.Queued, wait + held}
	t := p.tallies.of(e.lock.shape)
	if t == nil {
		return
	}
	t.addWait(e, wait)
	if e.lock.hadCompany && e.lock.shape.isOverdue(held) && !e.Acquired.Before(t.overdueUntil) {
		t.overdue, t.overdueUntil = t.overdue+1, e.Until
	}
	if !whole {
		return
	}
	t.addHold(e, held)
	wasNested := e.Session != 0 && before.session == e.Session && before.shape != e.lock.shape && !before.queued.Before(e.Acquired)
	if wasNested {
		t.addInner(before.shape.name, before.took)
	}
}

func (s *shape) isOverdue(held time.Duration) bool {
	return held >= shortestHang && (s.holds == nil || Overdue(held, s.holds.usual()))
}

func (t *shapeTally) addWait(e *entry, wait time.Duration) {
	t.open.attempts++
	t.open.waiting = addCapped(t.open.waiting, wait)
	if e.GaveUp() {
		t.open.gaveUp++
	}
	if wait >= t.longestWait {
		t.longestWait, t.open.lock = wait, e.Lock
	}
}

func (t *shapeTally) addHold(e *entry, held time.Duration) {
	hold, host := work{1, held}, cmp.Or(e.Host, e.Label)
	t.open.work = t.open.plus(hold)
	least := 0
	for i := range t.hosts {
		h := &t.hosts[i]
		if h.isOf(host, e.Session) {
			if held*time.Duration(h.holds) >= h.held {
				h.session = e.Session
			}
			h.work = h.plus(hold)
			return
		}
		if h.held < t.hosts[least].held {
			least = i
		}
	}
	if len(t.hosts) < hostsCounted {
		t.hosts = append(t.hosts, hostWork{hold, host, e.Session})
	} else {
		t.hosts[least] = hostWork{hold, host, e.Session}
	}
}

// addInner is a vote, weighted by time, that a shape with more than half of it is sure to win.
func (t *shapeTally) addInner(shape string, took time.Duration) {
	switch m := &t.open; {
	case m.inner == shape:
		m.inInner += took
	case m.inInner >= took:
		m.inInner -= took
	default:
		m.inner, m.inInner = shape, took-m.inInner
	}
}

// spentInInner reports that the holds were mostly spent at another shape.
func (m *minute) spentInInner() bool { return m.inInner > m.held/2 }

// soFar gives the open minute as it would be if it closed now.
func (t *shapeTally) soFar(at int64) minute {
	m := t.open
	slices.SortFunc(t.hosts, func(a, b hostWork) int { return cmp.Compare(b.held, a.held) })
	copy(m.hosts[:], t.hosts)
	// The queue behind a hang takes time to drain, so the minute after it is explained too.
	overdue := t.overdue + t.overdueBefore
	m.at, m.hung = at, (m.hung || overdue > 0) && overdue < habitOfOverdue
	return m
}

// turnMinute closes the open minute if the clock has left it. The queues must be as they were up to now.
func (p *Profiler) turnMinute() {
	all, now := &p.tallies, minuteOf(p.now)
	if now <= all.at {
		return
	}
	if len(all.byShape) > 0 {
		p.markHangs()
	}
	for _, t := range all.byShape {
		t.closeMinute(all.at, now)
		if !all.forOutline {
			t.forgetBefore(now)
		}
	}
	all.makeRoom()
	all.at = now
}

// markHangs marks the shapes at which clients are behind an overdue hold, and those whose holders were.
func (p *Profiler) markHangs() {
	for _, l := range p.locks {
		if l.shape.tally == nil {
			continue
		}
		for e := range l.holding {
			isInTheWay := l.waiters > 0 || l.gaveUp > e.gaveUpAtStart
			if isInTheWay && !e.Recipe.Election && l.shape.isOverdue(e.heldFor(p.now)) {
				l.shape.tally.open.hung = true
			}
		}
	}
	var outer []*shapeTally
	for _, t := range p.tallies.byShape {
		if inner := p.tallies.byShape[t.open.inner]; inner != nil && t.open.spentInInner() && inner.soFar(0).hung {
			outer = append(outer, t)
		}
	}
	for _, t := range outer {
		t.open.hung = true
	}
}

func (t *shapeTally) closeMinute(at, next int64) {
	if m := t.soFar(at); m.attempts > 0 || m.hung {
		t.keep(m)
		t.notePeak(at/60, lastingLoad(t.minutes))
	}
	t.open, t.hosts, t.longestWait = minute{}, t.hosts[:0], 0
	t.overdueBefore, t.overdue = t.overdue, 0
	if next > at+1 {
		t.overdueBefore = 0
	}
}

// forgetBefore drops what is too old to matter from a minute on.
func (t *shapeTally) forgetBefore(next int64) {
	for len(t.minutes) > 0 && t.minutes[0].at < next-talliedMinutes {
		t.minutes = t.minutes[1:]
	}
	for len(t.peaks) > 0 && t.peaks[0].hour < next/60-int64(peaksKept/time.Hour) {
		t.peaks = t.peaks[1:]
	}
}

// keep takes as little memory as it can. A name may be part of a long path or of a node's data, and append would double the room.
func (t *shapeTally) keep(m minute) {
	if !m.exceeds(load{}) {
		m.lock = "" // only a slowdown names it
	}
	for i := range m.hosts {
		m.hosts[i].host = strings.Clone(m.hosts[i].host)
	}
	if len(t.minutes) == cap(t.minutes) {
		spare := max(10, len(t.minutes)-int(talliedMinutes)) // only an outline has more
		t.minutes = append(make([]minute, 0, len(t.minutes)+spare), t.minutes...)
	}
	t.minutes = append(t.minutes, m)
}

func (t *shapeTally) notePeak(hour int64, l load) {
	switch last := len(t.peaks) - 1; {
	case l == load{}:
	case last >= 0 && t.peaks[last].hour == hour:
		t.peaks[last].load = t.peaks[last].higher(l)
	default:
		t.peaks = append(t.peaks, peak{hour, l})
	}
}

// makeRoom drops the tenth of the shapes that were used and waited for least, if others want in.
func (t *tallies) makeRoom() {
	if !t.crowded {
		return
	}
	weights := map[string]time.Duration{}
	for name, tally := range t.byShape {
		for i := range tally.minutes {
			m := &tally.minutes[i]
			weights[name] = addCapped(weights[name], m.waiting+time.Duration(m.attempts)*time.Millisecond)
		}
	}
	lightestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(weights[a], weights[b]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(t.byShape), lightestFirst)[:talliedShapes/10] {
		*t.byShape[name] = shapeTally{dropped: true}
		delete(t.byShape, name)
	}
	t.crowded = false
}

// Tally is what one stream has shown of its busiest shapes: each minute of the last hours, and each hour of the last week.
// The zero value knows nothing.
type Tally struct {
	shapes map[string]talliedShape
}

type talliedShape struct {
	minutes []minute
	open    minute
	peaks   []peak
}

// Tally needs Options.Holds. A nil Profiler knows nothing.
func (p *Profiler) Tally() Tally {
	if p == nil {
		return Tally{}
	}
	if earlier := p.options.Earlier; earlier != nil {
		return earlier.tallied
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	shapes := make(map[string]talliedShape, len(p.tallies.byShape))
	for name, t := range p.tallies.byShape {
		shapes[name] = talliedShape{t.minutes, t.soFar(p.tallies.at), slices.Clone(t.peaks)}
	}
	return Tally{shapes}
}
