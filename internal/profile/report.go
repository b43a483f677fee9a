package profile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"zklocks/internal/znode"
)

// Row sums up the attempts that share a key, the open ones too.
type Row struct {
	// Key is a shape, a lock's path, a session or a host; or Unknown, or Other.
	Key string
	// Session and Host are set in a row of one session.
	Session znode.SessionID
	Host    string
	// Locks is how many distinct ones. With MoreLocks there were too many to count, and it is a lower bound.
	Locks     int
	MoreLocks bool
	// Acquired leaves out those that held before the window, and Contended is those of them that had to wait.
	Attempts, Acquired, Contended, GaveUp int64
	// Holding and Waiting are those that still do. Unjudged are those whose recipe does not tell.
	Holding, Waiting, Unjudged int64
	// Missed is how many nodes its parents' counters show beyond those that were seen, at least.
	Missed int64
	// HeldUp is all that had to wait, whatever came of it.
	HeldUp int64
	// HidesWaiters: one of its locks has no queue, so those who wait for it are not seen.
	HidesWaiters bool
	// MaxQueue counts holders too.
	MaxQueue   int
	Wait, Hold Spread
	// Blocked is the waiting that its holds caused. Among sessions and hosts, what a holder
	// caused while it waited for another lock counts for the root of that chain.
	Blocked time.Duration
	// WaitedAt is the lock with the most of its waiting, and Behind the holder that caused the most.
	WaitedAt, Behind Part
	// Election: all of its locks are. A standby's time is not counted as waiting.
	Election bool
	// Complete: no attempt is missing from it.
	Complete bool
}

// Report is a profile.
type Report struct {
	By Grouping
	// From and To are zero if the stream has not begun.
	From, To time.Time
	// Rows are ranked by total wait, then total hold.
	Rows []Row
	Gaps []Gap
	// Partial says why the events of some nodes are missing all along, if they are.
	Partial string
	// Missed are the parents whose counters show changes that no event told of, the worst first.
	Missed []Missed
	// Latency is how long the server took to answer. The logs do not tell.
	Latency Spread
	// Counted: it is from Count, and its rows have only Locks and Attempts.
	Counted bool
}

// Complete reports that no event is missing.
func (r *Report) Complete() bool {
	return !r.From.IsZero() && len(r.Gaps) == 0 && r.Partial == "" && len(r.Missed) == 0 && !r.Counted
}

// period has the attempts that ended in one stretch of a sliding window, or in all of a fixed one.
type period struct {
	from    time.Time
	tables  []*table
	latency distribution
}

func newPeriod(from time.Time, groupings []Grouping, limits limits) *period {
	made := &period{from: from}
	for _, by := range groupings {
		made.tables = append(made.tables, newTable(by, limits))
	}
	return made
}

func (p *period) table(by Grouping) *table {
	return p.tables[slices.IndexFunc(p.tables, func(t *table) bool { return t.by == by })]
}

func (p *period) add(a *Attempt, start time.Time) {
	for _, t := range p.tables {
		t.add(a, start)
	}
}

const periodsPerWindow = 10

func (p *Profiler) limits() limits {
	if p.options.HeaviestOnly {
		return limits{rows: 100, locks: 1 << 10, heaviestOnly: true}
	}
	if p.options.Window > 0 {
		return limits{rows: 500, locks: 1 << 13}
	}
	return widestLimits()
}

func (p *Profiler) period() *period {
	if n := len(p.periods); n > 0 && (p.options.Window == 0 || p.now.Sub(p.periods[n-1].from) < p.options.Window/periodsPerWindow) {
		return p.periods[n-1]
	}
	next := newPeriod(p.now, p.options.By, p.limits())
	if len(p.periods) == 0 {
		next.from = p.start
	}
	p.periods = append(p.periods, next)
	for p.options.Window > 0 && len(p.periods) > 1 && p.now.Sub(p.periods[1].from) >= p.options.Window {
		p.periods = slices.Delete(p.periods, 0, 1)
	}
	return next
}

// tick notes the server's latency, and lets go of what has grown too old.
func (p *Profiler) tick(latency time.Duration) {
	if p.start.IsZero() {
		return
	}
	current := p.period()
	if latency > 0 {
		current.latency.add(latency, true)
		if p.whole != nil {
			p.whole.latency.add(latency, true)
		}
	}
	p.recall.expire(p.now)
}

// Report gives the profile so far. by must be among the options.
func (p *Profiler) Report(by Grouping) Report {
	p.mu.Lock()
	report := Report{By: by, Partial: p.partial, Missed: p.missed.list()}
	if p.start.IsZero() {
		p.mu.Unlock()
		return report
	}
	p.passBlameOn()
	p.period()
	report.From, report.To = p.periods[0].from, p.now
	report.Gaps = p.gapsSince(report.From)
	var latency distribution
	for _, period := range p.periods {
		latency.merge(&period.latency)
	}
	report.Latency = latency.spread()
	var open []Attempt
	for _, l := range p.locks {
		open = p.appendOpen(open, l)
	}
	periods := p.periods
	if p.options.HeaviestOnly {
		periods = withWaiting(periods, by, open)
	}
	all, start := p.merged(by, periods...), p.start
	p.mu.Unlock()

	all.limits.heaviestOnly = p.options.HeaviestOnly
	for _, a := range inSteadyOrder(open) {
		a.hostMayChange = false // it is too late for this report
		all.add(a, start)
	}
	report.setRows(all, p.options.Takes)
	return report
}

// inSteadyOrder keeps the order of a map from deciding between two locks or holders with the same waiting.
func inSteadyOrder(attempts []Attempt) []*Attempt {
	ordered := make([]*Attempt, len(attempts))
	for i := range attempts {
		ordered[i] = &attempts[i]
	}
	slices.SortStableFunc(ordered, func(a, b *Attempt) int { return cmp.Compare(a.Lock, b.Lock) })
	return ordered
}

// withWaiting gives the periods with only the rows that had waiting in any of them, or have an open attempt.
func withWaiting(periods []*period, by Grouping, open []Attempt) (lighter []*period) {
	wanted := map[rowKey]bool{}
	for i := range open {
		wanted[periods[0].table(by).key(&open[i])] = true
	}
	for _, period := range periods {
		for key, row := range period.table(by).rows {
			if row.wait.total > 0 {
				wanted[key] = true
			}
		}
	}
	for _, all := range periods {
		t := *all.table(by)
		t.rows = map[rowKey]*sums{}
		for key, row := range all.table(by).rows {
			if wanted[key] {
				t.rows[key] = row
			}
		}
		lighter = append(lighter, &period{tables: []*table{&t}})
	}
	return lighter
}

func (r *Report) setRows(all *table, takes func(path string) bool) {
	r.Rows = slices.Grow(r.Rows, len(all.rows))
	for key, row := range all.rows {
		r.Rows = append(r.Rows, row.finish(r.By, key, r.Complete() && row.foldedParts == all.foldedParts))
	}
	r.addMissedToRows(takes)
	slices.SortFunc(r.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Wait.Total, a.Wait.Total), cmp.Compare(b.Hold.Total, a.Hold.Total), cmp.Compare(a.Key, b.Key))
	})
	if all.other != nil {
		all.other.incomplete = false
		r.Rows = append(r.Rows, all.other.finish(ByShape, rowKey{name: Other}, r.Complete()))
	}
}

func (p *Profiler) gapsSince(from time.Time) []Gap {
	return slices.DeleteFunc(slices.Clone(p.gaps), func(g Gap) bool { return !g.To.IsZero() && g.To.Before(from) })
}

// merged is a copy of all the periods' rows.
func (p *Profiler) merged(by Grouping, periods ...*period) *table {
	all := newTable(by, noLimits())
	for _, period := range periods {
		t := period.table(by)
		for _, key := range slices.SortedFunc(maps.Keys(t.rows), compareKeys) {
			row := t.rows[key]
			if by == ByHost {
				host, _ := p.hosts.of(key.session, key.name)
				key = rowKey{name: host}
			}
			all.merge(all.row(key), row)
		}
		if t.other != nil {
			all.other = cmp.Or(all.other, new(sums))
			all.merge(all.other, t.other)
		}
	}
	for _, period := range periods {
		if t := period.table(by); t.other != nil {
			for key, row := range all.rows {
				row.incomplete = row.incomplete || t.rows[key] == nil && t.wasFolded(key)
			}
		}
	}
	return all
}

func (row *sums) finish(by Grouping, key rowKey, complete bool) Row {
	r := Row{
		Key: cmp.Or(key.name, key.session.String(), Unknown), Locks: row.locks.count(), MoreLocks: row.locks.full,
		Attempts: row.attempts, Acquired: row.acquired, Contended: row.contended, GaveUp: row.gaveUp,
		HeldUp: row.heldUp, HidesWaiters: row.hidesWaiters,
		Holding: row.holding, Waiting: row.waiting, Unjudged: row.unjudged, MaxQueue: row.maxQueue,
		Wait: row.wait.spread(), Hold: row.hold.spread(), Blocked: row.blocked,
		WaitedAt: row.waitedAt.top(), Behind: row.behind.top(),
		Election: row.elections == row.attempts, Complete: complete && !row.incomplete,
	}
	if by == BySession && key.session != 0 {
		r.Session, r.Host = key.session, row.host
	}
	return r
}
