package profile

import (
	"math"
	"slices"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
)

// Spread sums up waits or holds.
type Spread struct {
	// Total and Max take in the known parts of those that were not seen from start to end.
	Total, Max time.Duration
	// Whole is how many were. The percentiles are of those, to within 1%, and mean nothing without any.
	Whole    int64
	P50, P99 time.Duration
}

// distribution keeps its first few samples as they are, as most locks have no
// more and a sketch takes a kilobyte.
type distribution struct {
	total, max time.Duration
	whole      int64
	few        []time.Duration
	sketch     *ddsketch.DDSketch
}

const (
	firstSamples, fewSamples = 8, 64
	accuracy                 = 0.01
)

func (d *distribution) add(sample time.Duration, whole bool) {
	d.total, d.max = addCapped(d.total, sample), max(d.max, sample)
	if whole {
		d.whole++
		d.sample(sample)
	}
}

// addCapped stops at 292 years, which a month with 4,000 waiters reaches.
func addCapped(a, b time.Duration) time.Duration { return a + min(b, math.MaxInt64-a) }

// The sketch's errors are for an accuracy, a sample or a mapping that cannot occur here.

func (d *distribution) sample(sample time.Duration) {
	if d.sketch == nil && len(d.few) < fewSamples {
		if d.few == nil {
			d.few = make([]time.Duration, 0, firstSamples)
		}
		d.few = append(d.few, sample)
		return
	}
	_ = d.sketched().Add(float64(sample))
}

func (d *distribution) sketched() *ddsketch.DDSketch {
	if d.sketch == nil {
		d.sketch, _ = ddsketch.LogUnboundedDenseDDSketch(accuracy)
		for _, sample := range d.few {
			_ = d.sketch.Add(float64(sample))
		}
		d.few = nil
	}
	return d.sketch
}

func (d *distribution) merge(other *distribution) {
	d.total, d.max = addCapped(d.total, other.total), max(d.max, other.max)
	d.whole += other.whole
	for _, sample := range other.few {
		d.sample(sample)
	}
	if other.sketch != nil {
		_ = d.sketched().MergeWith(other.sketch)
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
	if d.sketch == nil {
		return min(d.few[rank], d.max)
	}
	value, _ := d.sketch.GetValueAtQuantile(min(1, (float64(rank)+0.5)/float64(d.whole-1)))
	return min(time.Duration(value), d.max)
}
