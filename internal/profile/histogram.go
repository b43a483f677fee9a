package profile

import (
	"iter"
	"math"
	"slices"
	"time"
)

// bin stands for durations within accuracy of one value. They are those of DDSketch (Masson, Rim and Lee, 2019).
type bin int64

const (
	accuracy = 0.01
	// binWidth is the logarithm of (1+accuracy)/(1-accuracy), the ratio of a bin's two ends.
	binWidth = 0.020000666706669435

	// zeroBin has only zero, and lastBin is past that of the longest Duration.
	zeroBin, lastBin bin = -1, 2200
)

func binOf(sample time.Duration) bin {
	if sample <= 0 {
		return zeroBin
	}
	return bin(math.Log(float64(sample)) * (1 / binWidth))
}

func (b bin) value() time.Duration {
	if b == zeroBin {
		return 0
	}
	return time.Duration(min(math.Exp(float64(b)*binWidth)*(1+accuracy), math.MaxInt64/2))
}

// histogram counts samples by bin. A week may need one for each of 10,000 shapes, so it
// takes a third of the memory of DDSketch's own library, whose counts are floats.
type histogram struct {
	zeros int64
	// counts begins at the bin first. carried has what did not fit in them.
	first   bin
	counts  []uint32
	carried map[bin]int64
}

func (h *histogram) add(b bin, count int64) {
	if b == zeroBin {
		h.zeros += count
		return
	}
	if b < h.first || int(b-h.first) >= len(h.counts) {
		h.widenTo(b)
	}
	sum := int64(h.counts[b-h.first]) + count
	if h.counts[b-h.first] = uint32(sum); sum > math.MaxUint32 {
		if h.carried == nil {
			h.carried = map[bin]int64{}
		}
		h.carried[b] += sum &^ math.MaxUint32
	}
}

func (h *histogram) merge(other *histogram) {
	h.zeros += other.zeros
	for i, count := range other.counts {
		if count > 0 {
			h.add(other.first+bin(i), int64(count))
		}
	}
	for b, count := range other.carried {
		h.add(b, count)
	}
}

func (h *histogram) widenTo(b bin) {
	const margin = 16
	switch {
	case h.counts == nil:
		h.first, h.counts = b-margin, make([]uint32, 2*margin)
	case b < h.first:
		h.first, h.counts = b-margin, slices.Concat(make([]uint32, h.first-b+margin), h.counts)
	default:
		h.counts = slices.Concat(h.counts, make([]uint32, int(b-h.first)-len(h.counts)+margin))
	}
}

// bins yields those with any samples, and their counts, from the shortest on.
func (h *histogram) bins() iter.Seq2[bin, int64] {
	return func(yield func(bin, int64) bool) {
		if h.zeros > 0 && !yield(zeroBin, h.zeros) {
			return
		}
		for i, low := range h.counts {
			b, count := h.first+bin(i), int64(low)
			if h.carried != nil {
				count += h.carried[b]
			}
			if count > 0 && !yield(b, count) {
				return
			}
		}
	}
}

// atRank counts from 0.
func (h *histogram) atRank(rank int64) time.Duration {
	for b, count := range h.bins() {
		if rank -= count; rank < 0 {
			return b.value()
		}
	}
	return 0
}
