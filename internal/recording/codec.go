package recording

import (
	"encoding/binary"
	"errors"

	"zklocks/internal/spare"
	"zklocks/internal/znode"
)

// The bits that say which fields follow a record's kind and time, in this order. They are stored.
const (
	hasPath = 1 << iota
	hasPathNumber
	hasMarks
	hasSession
	hasText
	hasZxid
	hasCzxid
	hasCreated
	hasSince
	hasLate
	hasLatency
	hasCount
	hasBy
	hasCause

	allFields = hasCause<<1 - 1
)

func bitIf(on bool, bit uint64) uint64 {
	if on {
		return bit
	}
	return 0
}

// encoder writes the records of one file. A text, a session or a path is spelled out once, and then named by a number.
type encoder struct {
	out      []byte
	time     micros
	zxid     znode.Zxid
	texts    map[string]uint64
	sessions map[znode.SessionID]uint64
	// paths has the number of each path whose node has not gone, and pathCount counts all that were spelled out.
	paths            map[string]uint64
	pathCount        uint64
	pattern, packing []byte
}

func newEncoder() *encoder {
	return &encoder{texts: map[string]uint64{}, sessions: map[znode.SessionID]uint64{}, paths: map[string]uint64{}}
}

func (e *encoder) unsigned(n uint64) { e.out = binary.AppendUvarint(e.out, n) }
func (e *encoder) signed(n int64)    { e.out = binary.AppendVarint(e.out, n) }

func (e *encoder) encode(r *record) {
	number, numbered := e.paths[r.path]
	fields := bitIf(r.path != "" && !numbered, hasPath) | bitIf(numbered, hasPathNumber) | bitIf(r.marks != 0, hasMarks) |
		bitIf(r.session != 0, hasSession) | bitIf(r.text != "", hasText) | bitIf(r.zxid != 0, hasZxid) | bitIf(r.czxid != 0, hasCzxid) |
		bitIf(r.created != 0, hasCreated) | bitIf(r.since != 0, hasSince) | bitIf(r.late != 0, hasLate) |
		bitIf(r.latency != 0, hasLatency) | bitIf(r.count != 0, hasCount) | bitIf(r.by != 0, hasBy) | bitIf(r.cause != 0, hasCause)
	e.out = append(e.out, byte(r.kind))
	e.signed(int64(r.time - e.time))
	e.time = r.time
	e.unsigned(fields)
	for rest := fields; rest != 0; rest &= rest - 1 {
		switch rest & -rest {
		case hasPath:
			e.path(r.path)
		case hasPathNumber:
			e.unsigned(e.pathCount - number)
		case hasMarks:
			e.unsigned(uint64(r.marks))
		case hasSession:
			e.session(r.session)
		case hasText:
			e.text(r.text)
		case hasZxid:
			e.nextZxid(r.zxid)
		case hasCzxid:
			e.nextZxid(r.czxid)
		case hasCreated:
			e.signed(int64(r.time - r.created))
		case hasSince:
			e.signed(int64(r.time - r.since))
		case hasLate:
			e.signed(int64(r.late))
		case hasLatency:
			e.signed(int64(r.latency))
		case hasCount:
			e.signed(r.count)
		case hasBy:
			e.session(r.by)
		case hasCause:
			e.unsigned(uint64(r.cause))
		}
	}
	if r.kind == kindDeleted || r.kind == kindGone {
		delete(e.paths, r.path)
	}
}

func (e *encoder) nextZxid(z znode.Zxid) {
	e.signed(int64(z - e.zxid))
	e.zxid = z
}

func (e *encoder) text(text string) {
	number := e.texts[text]
	e.unsigned(number)
	if number == 0 {
		e.texts[text] = uint64(len(e.texts) + 1)
		e.unsigned(uint64(len(text)))
		e.out = append(e.out, text...)
	}
}

func (e *encoder) session(id znode.SessionID) {
	number := e.sessions[id]
	e.unsigned(number)
	if number == 0 {
		e.sessions[id] = uint64(len(e.sessions) + 1)
		e.out = binary.BigEndian.AppendUint64(e.out, uint64(id))
	}
}

func (e *encoder) path(path string) {
	e.pattern, e.packing = packPath(e.pattern[:0], e.packing[:0], path)
	if number := e.texts[string(e.pattern)]; number != 0 { // this look-up copies nothing
		e.unsigned(number)
	} else {
		e.text(string(e.pattern))
	}
	e.out = append(e.out, e.packing...)
	e.paths[path] = e.pathCount
	e.pathCount++
}

var errBadRecord = errors.New("a record cannot be read")

// maxSpelledOut bounds the memory of a file's paths, of which a few bytes can stand for a long one.
const maxSpelledOut = 1 << 29

// decoder is the inverse of encoder. It is given one frame at a time.
type decoder struct {
	in         []byte
	failed     bool
	time       micros
	zxid       znode.Zxid
	texts      []string
	sessions   []znode.SessionID
	paths      []string
	spelledOut int
	scratch    []byte
	// ignoresPaths has each path checked, and then given as "/".
	ignoresPaths bool
}

func (d *decoder) unsigned() uint64 {
	if len(d.in) > 0 && d.in[0] < 0x80 { // most take one byte
		n := d.in[0]
		d.in = d.in[1:]
		return uint64(n)
	}
	n, size := binary.Uvarint(d.in)
	if size <= 0 {
		d.failed = true
		return 0
	}
	d.in = d.in[size:]
	return n
}

func (d *decoder) signed() int64 {
	n := d.unsigned()
	return int64(n>>1) ^ -int64(n&1)
}

// take returns nil, and fails, if fewer than n bytes are left.
func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.in)) {
		d.failed = true
		return nil
	}
	taken := d.in[:n]
	d.in = d.in[n:]
	return taken
}

// decode reads the next record. d.in must not be empty.
func (d *decoder) decode(r *record) error {
	*r = record{kind: kind(d.in[0])}
	d.in = d.in[1:]
	d.time += micros(d.signed())
	r.time = d.time
	fields := d.unsigned()
	for rest := fields & allFields; rest != 0; rest &= rest - 1 {
		d.field(r, rest&-rest)
	}
	needsPath := r.kind >= kindCreated && r.kind <= kindParent || r.kind == kindMissed
	if d.failed || fields > allFields || r.kind == 0 || r.kind > lastKind || r.marks > allMarks ||
		r.cause > znode.ExpiredDisconnected || needsPath != (r.path != "") || r.time <= 0 || r.time >= endOfTime {
		return errBadRecord
	}
	return nil
}

func (d *decoder) field(r *record, field uint64) {
	switch field {
	case hasPath:
		r.path = d.path()
	case hasPathNumber:
		r.path = numbered(d, d.paths, uint64(len(d.paths))-d.unsigned())
	case hasMarks:
		r.marks = marks(d.unsigned())
	case hasSession:
		r.session = d.session()
	case hasText:
		r.text = d.text()
	case hasZxid:
		r.zxid = d.nextZxid()
	case hasCzxid:
		r.czxid = d.nextZxid()
	case hasCreated:
		r.created = r.time - micros(d.signed())
	case hasSince:
		r.since = r.time - micros(d.signed())
	case hasLate:
		r.late = micros(d.signed())
	case hasLatency:
		r.latency = micros(d.signed())
	case hasCount:
		r.count = d.signed()
	case hasBy:
		r.by = d.session()
	case hasCause:
		r.cause = znode.Cause(d.unsigned())
	}
}

// numbered looks up an index that came from the file, and fails if there is none such.
func numbered[T any](d *decoder, table []T, index uint64) (value T) {
	if index >= uint64(len(table)) {
		d.failed = true
		return value
	}
	return table[index]
}

func (d *decoder) nextZxid() znode.Zxid {
	d.zxid += znode.Zxid(d.signed())
	return d.zxid
}

func (d *decoder) text() string {
	if number := d.unsigned(); number != 0 {
		return numbered(d, d.texts, number-1)
	}
	text := string(d.take(d.unsigned()))
	d.texts = append(d.texts, text)
	return text
}

func (d *decoder) session() znode.SessionID {
	if number := d.unsigned(); number != 0 {
		return numbered(d, d.sessions, number-1)
	}
	bytes := d.take(8)
	if bytes == nil {
		return 0
	}
	id := znode.SessionID(binary.BigEndian.Uint64(bytes))
	d.sessions = append(d.sessions, id)
	return id
}

func (d *decoder) path() string {
	d.scratch = d.unpackPath(d.scratch[:0], d.text())
	d.spelledOut += len(d.scratch)
	if len(d.scratch) == 0 || d.scratch[0] != '/' || d.spelledOut > maxSpelledOut {
		d.failed = true
		return ""
	}
	path := "/"
	if !d.ignoresPaths {
		path = string(d.scratch)
	}
	d.paths = spare.Append(d.paths, path)
	return path
}
