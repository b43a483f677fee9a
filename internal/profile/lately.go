package profile

import (
	"time"

	"zklocks/internal/znode"
)

// Lately is the report by shape of Options.Window. Until a profiler that goes on from a Memory has heard
// that much, it is the one with which the earlier part ended.
func (p *Profiler) Lately() Report {
	if earlier := p.options.Earlier; earlier != nil && earlier.lately != nil {
		if totals := p.Totals(); totals.Until.Sub(totals.Since) < p.options.Window {
			return *earlier.lately
		}
	}
	return p.Report(ByShape)
}

// RoughReport is a far cheaper report by shape, for a profiler with Options.Outline. Its rows have only what
// tells contention: Contended, MaxQueue and the total wait, and the holds if one was long enough to be overdue.
// It moves the clock on to a time before the next transaction. The rows are valid until the next call.
func (p *Profiler) RoughReport(at time.Time) Report {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handOver()
	p.moveClockTo(&znode.Event{Time: at})
	p.period()
	report := Report{By: ByShape, From: p.periods[0].from, To: p.now, Rows: p.outliner.roughRows[:0]}
	places := make(map[string]int, len(p.outliner.roughRows))
	rowOf := func(shape string) *Row {
		if _, known := places[shape]; !known {
			places[shape], report.Rows = len(report.Rows), append(report.Rows, Row{Key: shape})
		}
		return &report.Rows[places[shape]]
	}
	for _, period := range p.periods {
		for key, sums := range period.tables[0].rows {
			if sums.wait.total > 0 || sums.hold.max >= ShortestOverdue {
				row := rowOf(key.name)
				row.Contended, row.MaxQueue = row.Contended+sums.contended, max(row.MaxQueue, sums.maxQueue)
				row.Wait.Total, row.Hold.Max = addCapped(row.Wait.Total, sums.wait.total), max(row.Hold.Max, sums.hold.max)
			}
		}
	}
	for l := range p.crowdedLocks {
		row := rowOf(l.shape.name)
		for e := range l.entries {
			wait := between(latest(e.Queued, p.start), p.now)
			if e.Held() {
				wait, row.Hold.Max = max(0, wait-between(e.Acquired, p.now)), max(row.Hold.Max, between(e.Acquired, p.now))
			}
			row.Wait.Total, row.MaxQueue = addCapped(row.Wait.Total, wait), max(row.MaxQueue, e.queueLength)
		}
	}
	for i := range report.Rows {
		if row := &report.Rows[i]; row.Hold.Max >= ShortestOverdue {
			holds := distribution{max: row.Hold.Max}
			for _, period := range p.periods {
				if sums := period.tables[0].rows[rowKey{name: row.Key}]; sums != nil {
					holds.merge(&sums.hold)
				}
			}
			row.Hold = holds.spread()
		}
	}
	p.outliner.roughRows = report.Rows
	return report
}
