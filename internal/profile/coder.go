package profile

import (
	"encoding/binary"
	"math"
	"time"
)

// The columns of a summary. Like values are kept together, as they compress better so.
const (
	countColumn = iota
	timeColumn
	sampleColumn
	textColumn
	hashColumn
	columns
)

// coder writes a summary or reads one, so that one function can say what is stored of a type.
// In reading, it merges into the value that it is given.
type coder struct {
	reading bool
	out     [columns]packer
	in      [columns]unpacker
	// lastText and lastTime are what the next is told apart from.
	lastText string
	lastTime int64
	// asBins is set while even a few samples are stored only as their bins.
	asBins bool
}

// coded is what a coder wrote.
type coded [columns][]byte

func (c *coder) coded() (data coded) {
	for i, column := range c.out {
		data[i] = column
	}
	return data
}

func (data *coded) reader() *coder {
	c := &coder{reading: true}
	for i, column := range data {
		c.in[i].rest = column
	}
	return c
}

func (c *coder) done() error {
	for i := range c.in {
		if err := c.in[i].done(); err != nil {
			return err
		}
	}
	return nil
}

// number gives n in writing, and what was written in reading.
func (c *coder) number(n int64) int64 {
	if c.reading {
		return c.in[countColumn].count()
	}
	c.out[countColumn].number(n)
	return n
}

// length is number for that of a list. Each item takes a byte at least.
func (c *coder) length(n int) int {
	if c.reading {
		left := 0
		for i := range c.in {
			left += len(c.in[i].rest)
		}
		return int(c.in[countColumn].number(int64(left)))
	}
	return int(c.number(int64(n)))
}

// each gives code the items in writing, and as many zero values as were written in reading.
func each[T any](c *coder, items []T, code func(T)) {
	for i := range c.length(len(items)) {
		var item T
		if !c.reading {
			item = items[i]
		}
		code(item)
	}
}

// list is for items that are not merged.
func list[T any](c *coder, items *[]T, code func(*T)) {
	if n := c.length(len(*items)); c.reading {
		*items = make([]T, n)
	}
	for i := range *items {
		code(&(*items)[i])
	}
}

func (c *coder) counts(counts ...*int64) {
	for _, count := range counts {
		if n := c.number(*count); c.reading {
			*count += n
		}
	}
}

func (c *coder) most(most *int) { *most = max(*most, int(c.number(int64(*most)))) }

func (c *coder) flags(flags ...*bool) {
	var bits int64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	bits = c.number(bits)
	for i, flag := range flags {
		*flag = *flag || bits&(1<<i) != 0
	}
}

// flag gives is in writing, and what was written in reading.
func (c *coder) flag(is bool) bool {
	is = is && !c.reading
	c.flags(&is)
	return is
}

func (c *coder) durations(durations ...*time.Duration) {
	for _, d := range durations {
		if c.reading {
			*d = addCapped(*d, c.in[timeColumn].duration())
		} else {
			c.out[timeColumn].duration(max(0, *d))
		}
	}
}

// float keeps seven digits.
func (c *coder) float(f *float64) {
	if read := math.Float32frombits(uint32(c.hash(uint64(math.Float32bits(float32(*f))), 4))); c.reading {
		*f += float64(read)
	}
}

func (c *coder) times(times ...*time.Time) {
	for _, t := range times {
		if !c.flag(!t.IsZero()) {
			continue
		}
		step := time.Duration(t.UnixNano() - c.lastTime)
		backward := c.flag(step < 0)
		if step = step.Abs(); c.reading {
			step = 0
		}
		if c.durations(&step); backward {
			step = -step
		}
		if c.lastTime += int64(step); c.reading {
			*t = time.Unix(0, c.lastTime)
		}
	}
}

// hash is number for the lowest bytes of a value that is as good as random.
func (c *coder) hash(hash uint64, size int) uint64 {
	var all [8]byte
	if c.reading {
		copy(all[:], c.in[hashColumn].bytes(int64(size)))
		return binary.LittleEndian.Uint64(all[:])
	}
	binary.LittleEndian.PutUint64(all[:], hash)
	c.out[hashColumn] = append(c.out[hashColumn], all[:size]...)
	return hash
}

// text is number for a string. It leaves out the start that it shares with the last one.
func (c *coder) text(text string) string {
	last := c.lastText
	if in := &c.in[textColumn]; c.reading {
		text = last[:in.number(int64(len(last)))]
		text += string(in.bytes(in.count()))
	} else {
		shared := 0
		for shared < min(len(text), len(last)) && text[shared] == last[shared] {
			shared++
		}
		out := &c.out[textColumn]
		out.number(int64(shared))
		out.number(int64(len(text) - shared))
		*out = append(*out, text[shared:]...)
	}
	c.lastText = text
	return text
}

// aside is text for a string that is nothing like the last, or the next.
func (c *coder) aside(text string) string {
	last := c.lastText
	text = c.text(text)
	c.lastText = last
	return text
}

func (c *coder) distribution(d *distribution) {
	if c.reading {
		d.mergePacked(&c.in[timeColumn], &c.in[sampleColumn], c.asBins)
	} else {
		d.pack(&c.out[timeColumn], &c.out[sampleColumn], c.asBins)
	}
}
