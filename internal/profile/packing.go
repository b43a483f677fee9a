package profile

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"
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

// pack writes the total and the maximum to sums. With asBins, even a few samples are only good to the accuracy of those.
func (d *distribution) pack(sums, p *packer, asBins bool) {
	sums.duration(d.total)
	sums.duration(d.max)
	p.number(d.whole)
	if d.many != nil {
		previous := zeroBin
		for b, count := range d.many.bins() {
			p.number(int64(b - previous))
			p.number(count)
			previous = b
		}
		return
	}
	slices.Sort(d.few)
	previous, previousBin := d.max, binOf(d.max)
	for _, sample := range slices.Backward(d.few) {
		if asBins {
			b := binOf(sample)
			p.number(int64(previousBin - b))
			previousBin = b
		} else {
			p.duration(previous - sample)
			previous = sample
		}
	}
}

// mergePacked is merge for a distribution that is packed.
func (d *distribution) mergePacked(sums, u *unpacker, asBins bool) {
	total := sums.duration()
	longest := sums.duration()
	left := u.number(1 << 48)
	u.expect(longest <= total)
	d.total, d.max, d.whole = addCapped(d.total, total), max(d.max, longest), d.whole+left
	switch {
	case left > fewSamples:
		for b := zeroBin; left > 0 && !u.damaged; {
			b += bin(u.number(int64(lastBin - b)))
			count := u.number(left)
			d.binned().add(b, count)
			left -= count
		}
		d.whole -= left // damage must not leave ranks without samples
	case asBins:
		for b := binOf(longest); left > 0; left-- {
			b -= bin(u.number(int64(b - zeroBin)))
			if d.many != nil {
				d.many.add(b, 1)
			} else {
				d.sample(b.value())
			}
		}
	default:
		for sample := longest; left > 0; left-- {
			sample -= u.duration()
			u.expect(sample >= 0)
			d.sample(max(0, sample))
		}
	}
}
