package profile

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/DataDog/sketches-go/ddsketch/mapping"
)

var errDamaged = errors.New("damaged summary")

// packer writes numbers in as few bytes as they need.
type packer []byte

func (p *packer) number(n int64) { *p = binary.AppendUvarint(*p, uint64(n)) }

// duration takes fewer bytes for whole milliseconds or microseconds, in which the sources tell the time.
func (p *packer) duration(d time.Duration) {
	unit := int64(0)
	for ; unit < 2 && d%1000 == 0; unit++ {
		d /= 1000
	}
	if d > math.MaxInt64/4 || d < 0 {
		p.number(3 + 4*unit)
		p.number(int64(d))
		return
	}
	p.number(int64(d)*4 + unit)
}

// unpacker reads what a packer wrote. Once it has met damage, it gives zeros.
type unpacker struct {
	rest    []byte
	damaged bool
}

func (u *unpacker) expect(ok bool) {
	if !ok {
		u.rest, u.damaged = nil, true
	}
}

// number is from 0 to most.
func (u *unpacker) number(most int64) int64 {
	if len(u.rest) > 0 && int64(u.rest[0]) <= min(most, 0x7f) { // most take one byte
		n := u.rest[0]
		u.rest = u.rest[1:]
		return int64(n)
	}
	n, size := binary.Uvarint(u.rest)
	if u.expect(size > 0 && most >= 0 && n <= uint64(most)); u.damaged {
		return 0
	}
	u.rest = u.rest[size:]
	return int64(n)
}

func (u *unpacker) count() int64 { return u.number(math.MaxInt64) }

func (u *unpacker) bytes(size int64) []byte {
	if u.expect(size <= int64(len(u.rest))); u.damaged {
		return nil
	}
	taken := u.rest[:size]
	u.rest = u.rest[size:]
	return taken
}

func (u *unpacker) duration() time.Duration {
	n := u.count()
	d, unit := n/4, n%4
	if unit == 3 {
		d, unit = u.count(), d
	}
	for range min(unit, 2) {
		u.expect(d <= math.MaxInt64/1000)
		d *= 1000
	}
	return time.Duration(d)
}

// done reports damage, which includes bytes that are left over.
func (u *unpacker) done() error {
	if u.damaged || len(u.rest) > 0 {
		return errDamaged
	}
	return nil
}

// pack writes the total and the maximum to sums. With bins, even a few samples are only good to the sketch's accuracy.
func (d *distribution) pack(sums, p *packer, bins mapping.IndexMapping) {
	sums.duration(d.total)
	sums.duration(d.max)
	p.number(d.whole)
	if d.sketch == nil {
		previous := d.max
		for _, sample := range slices.Backward(slices.Sorted(slices.Values(d.few))) {
			if bins == nil {
				p.duration(previous - sample)
			} else {
				p.number(binOf(previous, bins) - binOf(sample, bins))
			}
			previous = sample
		}
		return
	}
	p.number(int64(d.sketch.GetZeroCount()))
	previous := 0
	d.sketch.GetPositiveValueStore().ForEach(func(bin int, count float64) (stop bool) {
		p.number(int64(bin - previous))
		p.number(int64(count))
		previous = bin
		return false
	})
}

// lastBin is past the sketch's bin of the longest Duration.
const lastBin = 2200

// noBin is that of zero.
const noBin = -1

func binOf(sample time.Duration, bins mapping.IndexMapping) int64 {
	if sample == 0 {
		return noBin
	}
	return int64(bins.Index(float64(sample)))
}

func (d *distribution) sampleIn(bin int64, bins mapping.IndexMapping) {
	switch {
	case bin == noBin:
		d.sample(0)
	case d.sketch != nil:
		d.sketch.GetPositiveValueStore().Add(int(bin))
	default:
		d.sample(time.Duration(min(bins.Value(int(bin)), math.MaxInt64/2)))
	}
}

// mergePacked is merge for a distribution that is packed.
func (d *distribution) mergePacked(sums, u *unpacker, bins mapping.IndexMapping) {
	total := sums.duration()
	longest := sums.duration()
	left := u.number(1 << 48)
	u.expect(longest <= total)
	d.total, d.max, d.whole = addCapped(d.total, total), max(d.max, longest), d.whole+left
	if left <= fewSamples && bins != nil {
		for bin := binOf(longest, bins); left > 0; left-- {
			bin -= u.number(bin - noBin)
			d.sampleIn(bin, bins)
		}
		return
	}
	if left <= fewSamples {
		for sample := longest; left > 0; left-- {
			sample -= u.duration()
			u.expect(sample >= 0)
			d.sample(max(0, sample))
		}
		return
	}
	zeros := u.number(left)
	_ = d.sketched().AddWithCount(0, float64(zeros))
	store, bin := d.sketch.GetPositiveValueStore(), int64(0)
	for left -= zeros; left > 0 && !u.damaged; {
		bin += u.number(lastBin - bin)
		count := u.number(left)
		store.AddWithCount(int(bin), float64(count))
		left -= count
	}
}
