package profile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

// Summary is what is stored of one part: the rows, places and minutes of the attempts that lie within it,
// and the edges, which are the others to which something happened in it.
type Summary struct {
	// AtCut is the sum of the hashes of the attempts that were there at its start.
	AtCut uint64
	Data  coded
}

// These keep a summary to a small share of its part's bytes.
const (
	// Past fewRows, a row has only the first of its top parts. Past manyRows, its samples are only good to 1%.
	fewRows, manyRows = 100, 500
	// storedHashes is for counting the distinct locks of a table's rows.
	storedHashes = 4096
	// storedLocks have a Place, and storedUsages is for the hosts of all places.
	storedLocks, storedUsages = 256, 2048
	// storedShapes have their minutes, up to storedPoints in all.
	storedShapes, storedPoints = 64, 2000
)

// Summary gives what Summarise has read.
func (s *Summariser) Summary() *Summary {
	s.close()
	p, c := s.profiler, new(coder)
	c.stream(new(p.stream()))
	s.places.choose()
	c.writeTable(p.whole.table(ByShape), s.places)
	c.writeTable(p.merged(ByHost, p.whole), s.places) // which finds the hosts of sessions
	c.writePlaces(s.places)
	c.writeMinutes(&s.minutes)
	list(c, &s.edges, c.edge)
	return &Summary{AtCut: p.atCut, Data: c.coded()}
}

func (c *coder) stream(s *stream) {
	c.times(&s.from, &s.to)
	list(c, &s.gaps, func(gap *Gap) {
		c.times(&gap.From, &gap.To)
		gap.Reason = c.text(gap.Reason)
	})
	s.partial = c.text(s.partial)
	each(c, s.missed.list(), func(m Missed) {
		m.Path = c.text(m.Path)
		if c.counts(&m.Creates); c.reading {
			s.missed.add(m)
		}
	})
	c.distribution(&s.latency)
	c.durations(&s.longestStall)
	c.counts(&s.acquired, &s.ended, &s.gapsMet)
}

func (c *coder) setBinsFor(rows int) { c.asBins = rows > manyRows }

// writeTable writes each shape's place with its row, and takes it out of places.
func (c *coder) writeTable(t *table, places *Places) {
	keys := slices.SortedFunc(maps.Keys(t.rows), compareKeys)
	t.trim(keys)
	c.setBinsFor(c.length(len(keys)))
	if c.flag(t.other != nil) {
		c.sums(t, t.other, "")
	}
	for _, key := range keys {
		row, place := t.rows[key], places.ByName[key.name]
		c.sums(t, row, c.text(key.name))
		if c.flag(t.by == ByShape && place != nil) {
			c.place(place, row.usage())
			delete(places.ByName, key.name)
		}
	}
}

func (c *coder) readTable(t *table, places *Places) {
	rows := c.length(0)
	c.setBinsFor(rows)
	folded := c.flag(false)
	if folded {
		t.foldedParts++
		t.other = cmp.Or(t.other, new(sums))
		c.sums(t, t.other, "")
	}
	for range rows {
		name := c.text("")
		row := t.row(rowKey{name: name})
		before := row.usage()
		if c.sums(t, row, name); folded {
			row.foldedParts++
		}
		if c.flag(false) {
			c.place(cmp.Or(places.at(name, name, false), new(Place)), row.usage().without(before))
		}
	}
}

// trim drops what a summary has no room for. A row keeps its hashes if all those with more locks could keep as many.
func (t *table) trim(keys []rowKey) {
	rows := make([]*sums, 0, len(keys)+1)
	for _, key := range keys {
		rows = append(rows, t.rows[key])
	}
	if t.other != nil {
		rows = append(rows, t.other)
	}
	slices.SortStableFunc(rows, func(a, b *sums) int { return cmp.Compare(a.locks.count(), b.locks.count()) })
	room := storedHashes
	for i, row := range rows {
		if size := row.locks.more.size; size*(len(rows)-i) <= room {
			room -= size
		} else {
			row.locks, room = lockSet{first: row.locks.first, atLeast: row.locks.count(), full: true}, 0
		}
		if len(rows) > fewRows {
			row.waitedAt.keepTop()
			row.behind.keepTop()
		}
	}
}

func (c *coder) sums(t *table, row *sums, name string) {
	c.counts(&row.attempts, &row.acquired, &row.contended, &row.gaveUp, &row.unjudged, &row.elections, &row.heldUp)
	c.most(&row.maxQueue)
	c.flags(&row.incomplete, &row.hidesWaiters, &row.locks.full)
	c.durations(&row.blocked)
	c.distribution(&row.wait)
	c.distribution(&row.hold)
	c.topParts(&row.waitedAt)
	c.topParts(&row.behind)

	c.most(&row.locks.atLeast)
	// A name that is a word is both a shape and its one lock.
	if own := hashOf(name); c.flag(row.locks.first == own && row.locks.more.size == 0) {
		row.locks.add(own, &t.limits.locks)
		return
	}
	var hashes []uint64
	if !c.reading {
		hashes = row.locks.sorted()
	}
	each(c, hashes, func(hash uint64) { row.locks.add(c.hash(hash, hashBytes), &t.limits.locks) })
}

func (c *coder) topParts(parts *topParts) {
	each(c, *parts, func(part Part) {
		if c.part(&part); c.reading {
			parts.add(part)
		}
	})
}

func (c *coder) part(part *Part) {
	part.Name = c.aside(part.Name)
	c.session(&part.Session)
	c.durations(&part.Waiting)
}

func (c *coder) session(id *znode.SessionID) {
	if c.flag(*id != 0) {
		*id = znode.SessionID(c.hash(uint64(*id), 8))
	}
}

func (row *sums) usage() Usage { return Usage{row.attempts, row.acquired, row.hold.total, row.blocked} }

func (u Usage) without(less Usage) Usage {
	return Usage{u.Attempts - less.Attempts, u.Holds - less.Holds, u.Held - less.Held, u.Blocked - less.Blocked}
}

// choose drops what a summary has no room for: the locks, and the hosts of the places, with the least waiting.
func (s *Places) choose() {
	type named struct {
		name string
		*Place
	}
	places := make([]named, 0, len(s.ByName))
	for name, p := range s.ByName {
		places = append(places, named{name, p})
	}
	slices.SortFunc(places, func(a, b named) int {
		return cmp.Or(cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(b.All.Attempts, a.All.Attempts), strings.Compare(a.name, b.name))
	})
	locks, room, attemptsKept := 0, storedUsages, map[string]int64{}
	if len(places) > manyRows {
		room /= 2 // the rows need it more
	}
	for _, place := range places {
		name, p := place.name, place.Place
		if name != p.Shape {
			if locks++; locks > storedLocks {
				delete(s.ByName, name)
				attemptsKept[p.Shape] += 0
				continue
			}
			attemptsKept[p.Shape] += p.All.Attempts
		}
		if room -= len(p.Hosts); room < 0 && len(p.Hosts) > 0 {
			p.Hosts, p.HostsOmitted = nil, true
		}
	}
	for _, p := range s.ByName {
		if kept, hasLocks := attemptsKept[p.Shape]; hasLocks && kept < s.ByName[p.Shape].All.Attempts {
			p.crowdedParts = 1
		}
	}
}

func (c *coder) writePlaces(s *Places) {
	c.flags(&s.Crowded)
	c.length(len(s.ByName))
	for _, name := range slices.Sorted(maps.Keys(s.ByName)) {
		c.text(name)
		c.aside(s.ByName[name].Shape)
		c.place(s.ByName[name], Usage{})
	}
}

func (c *coder) readPlaces(s *Places) {
	c.flags(&s.Crowded)
	for range c.length(0) {
		name := c.text("")
		c.place(cmp.Or(s.at(name, c.aside(""), false), new(Place)), Usage{})
	}
}

// place takes no bytes for a usage that is the likely one.
func (c *coder) place(p *Place, likely Usage) {
	if !c.flag(p.All == likely) {
		c.usage(&p.All)
	} else if c.reading {
		p.All.add(likely)
	}
	c.counts(&p.crowdedParts)
	if c.flag(p.Waiting > 0) {
		c.durations(&p.Waiting)
		c.float(&p.Squares)
		each(c, p.Longest[:], func(wait time.Duration) {
			if c.durations(&wait); c.reading {
				p.noteLong(wait)
			}
		})
	}
	if c.flags(&p.HostsOmitted); p.HostsOmitted {
		p.Hosts = nil
	}
	var hosts []string
	if !c.reading {
		hosts = slices.Sorted(maps.Keys(p.Hosts))
	}
	each(c, hosts, func(host string) {
		var use Usage
		if host = c.aside(host); !c.reading {
			use = *p.Hosts[host]
		}
		if c.usage(&use); c.reading {
			p.addOfHost(host, use)
		}
	})
}

func (c *coder) usage(u *Usage) {
	c.counts(&u.Attempts, &u.Holds)
	c.durations(&u.Held, &u.Blocked)
}

func (c *coder) writeMinutes(m *minutes) {
	c.packed(m.all.pack())
	type named struct {
		name string
		Point
	}
	shapes := make([]named, 0, len(m.shapes))
	for name, s := range m.shapes {
		shapes = append(shapes, named{name, s.total()})
	}
	slices.SortFunc(shapes, func(a, b named) int {
		return cmp.Or(cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(b.Attempts, a.Attempts), strings.Compare(a.name, b.name))
	})
	kept := 0
	for points := 0; kept < min(len(shapes), storedShapes) && points < storedPoints; kept++ {
		points += len(*m.shapes[shapes[kept].name])
	}
	c.flag(kept < len(shapes) || m.crowded)
	for _, shape := range shapes[:c.length(kept)] {
		c.text(shape.name)
		c.packed(m.shapes[shape.name].pack())
	}
}

func (c *coder) readMinutes(m *minutes, from, to time.Time) {
	part := partMinutes{from: from, to: to, all: c.packed(nil), shapes: map[string]packedSeries{}}
	part.omits = c.flag(false)
	for range c.length(0) {
		shape := c.text("")
		part.shapes[shape] = c.packed(nil)
	}
	m.parts = append(m.parts, part)
}

func (c *coder) packed(s packedSeries) packedSeries {
	if size := c.number(int64(len(s))); c.reading {
		return slices.Clone(c.in[timeColumn].bytes(size))
	}
	c.out[timeColumn] = append(c.out[timeColumn], s...)
	return s
}

// edge has only what a Sum looks at.
func (c *coder) edge(e *edge) {
	if c.reading {
		e.Recipe = new(recipe.Recipe)
	}
	election, noWaiters, anySlot := e.Recipe.Election, e.Recipe.NoWaiters, e.Recipe.AnySlot
	c.flags(&e.Contended, &e.QueuedBefore, &e.HeldBefore, &e.queuedEarly, &e.heldEarly, &e.hostMayChange, &election,
		&noWaiters, &anySlot, &e.EndedBefore, &e.Unjudged, &e.Lost, &e.rejudged)
	if c.reading {
		e.Recipe.Election, e.Recipe.NoWaiters, e.Recipe.AnySlot = election, noWaiters, anySlot
	}
	e.before, e.after = c.hash(e.before, hashBytes), c.hash(e.after, hashBytes)
	e.Lock, e.Shape, e.Host, e.Label = c.text(e.Lock), c.aside(e.Shape), c.aside(e.Host), c.aside(e.Label)
	c.session(&e.Session)
	c.times(&e.Queued, &e.waitedUntil, &e.Acquired, &e.Ended, &e.Until)
	c.most(&e.queueLength)
	c.durations(&e.Blocked, &e.passedOn, &e.received)
	if e.passedOn > 0 {
		e.passedTo = cmp.Or(e.passedTo, new(Part))
		c.part(e.passedTo)
	}
}
