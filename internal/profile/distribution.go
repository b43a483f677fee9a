package profile

import (
	"math"
	"slices"
	"time"
)

// Spread sums up waits or holds.
type Spread struct {
	// Total and Max take in the known parts of those that were not seen from start to end.
	Total, Max time.Duration
	// Whole is how many were. The percentiles are of those, to within 1%, and mean nothing without any.
	Whole    int64
	P50, P99 time.Duration
}

// distribution keeps its first few samples as they are, as most locks have no more. Then it has only many.
type distribution struct {
	total, max time.Duration
	whole      int64
	few        []time.Duration
	many       *histogram
}

const firstSamples, fewSamples = 8, 64

func (d *distribution) add(sample time.Duration, whole bool) {
	d.total, d.max = addCapped(d.total, sample), max(d.max, sample)
	if whole {
		d.whole++
		d.sample(sample)
	}
}

// addCapped stops at 292 years, which a month with 4,000 waiters reaches.
func addCapped(a, b time.Duration) time.Duration { return a + min(b, math.MaxInt64-a) }

func (d *distribution) sample(sample time.Duration) {
	if d.many != nil || len(d.few) == fewSamples {
		d.binned().add(binOf(sample), 1)
		return
	}
	if d.few == nil {
		d.few = make([]time.Duration, 0, firstSamples)
	}
	d.few = append(d.few, sample)
}

func (d *distribution) binned() *histogram {
	if d.many == nil {
		d.many = new(histogram)
		for _, sample := range d.few {
			d.many.add(binOf(sample), 1)
		}
		d.few = nil
	}
	return d.many
}

func (d *distribution) merge(other *distribution) {
	d.total, d.max = addCapped(d.total, other.total), max(d.max, other.max)
	d.whole += other.whole
	for _, sample := range other.few {
		d.sample(sample)
	}
	if other.many != nil {
		d.binned().merge(other.many)
	}
}

func (d *distribution) spread() Spread {
	s := Spread{Total: d.total, Max: d.max, Whole: d.whole}
	if d.whole > 0 {
		slices.Sort(d.few)
		s.P50, s.P99 = d.quantile(0.5), d.quantile(0.99)
	}
	return s
}

// quantile goes by nearest rank, so that the 99th percentile of a few samples is their greatest.
func (d *distribution) quantile(q float64) time.Duration {
	return d.atRank(int64(math.Ceil(q*float64(d.whole))) - 1)
}

// atRank counts from 0, and needs few to be sorted.
func (d *distribution) atRank(rank int64) time.Duration {
	if d.many == nil {
		return min(d.few[rank], d.max)
	}
	return min(d.many.atRank(rank), d.max)
}
