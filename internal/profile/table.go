package profile

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"zklocks/internal/znode"
)

// Grouping says what a row stands for.
type Grouping string

// The groupings.
const (
	ByShape   Grouping = "shape"
	ByLock    Grouping = "lock"
	BySession Grouping = "session"
	ByHost    Grouping = "host"
)

// Groupings lists them all.
func Groupings() []Grouping { return []Grouping{ByShape, ByLock, BySession, ByHost} }

// OfClients reports rows that stand for clients, not for locks.
func (g Grouping) OfClients() bool { return g == BySession || g == ByHost }

// keyOfLock is the key of the row for attempts of which only the lock is known.
func (g Grouping) keyOfLock(path string) string {
	switch g {
	case ByShape:
		return znode.Shape(path)
	case ByLock:
		return path
	default:
		return Unknown
	}
}

// Other is the key of the row that takes the lightest ones, past the cap on rows.
const Other = "other"

// rowKey has a session for a row of one session, and for a host that the servers may yet name.
type rowKey struct {
	name    string
	session znode.SessionID
}

func compareKeys(a, b rowKey) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.session, b.session))
}

// sums are the running totals from which a Row is made.
type sums struct {
	attempts, acquired, contended, gaveUp, unjudged, elections, holding, waiting, heldUp int64
	maxQueue                                                                             int
	wait, hold                                                                           distribution
	blocked                                                                              time.Duration
	host                                                                                 string
	locks                                                                                lockSet
	waitedAt, behind                                                                     topParts
	// incomplete: some of its attempts may be in the row Other.
	incomplete   bool
	hidesWaiters bool
	// foldedParts is how many of its table's foldedParts had a row for it.
	foldedParts int
}

// limits bound a table's memory.
type limits struct {
	rows, locks int
	// heaviestOnly is as in Options.
	heaviestOnly bool
}

func widestLimits() limits { return limits{rows: 10_000, locks: 1 << 19} }
func noLimits() limits     { return limits{rows: math.MaxInt, locks: math.MaxInt} }

// table has the rows of one grouping.
type table struct {
	by     Grouping
	limits limits
	rows   map[rowKey]*sums
	other  *sums
	// folded has a bit set for the hash of each key that went into other.
	folded []uint64
	// foldedParts counts the parts in it that had folded some rows.
	foldedParts int
}

func newTable(by Grouping, limits limits) *table {
	return &table{by: by, limits: limits, rows: map[rowKey]*sums{}}
}

func (t *table) key(a *Attempt) rowKey {
	switch {
	case t.by == ByShape:
		return rowKey{name: a.Shape}
	case t.by == ByLock:
		return rowKey{name: a.Lock}
	case t.by == ByHost && a.hostMayChange:
		return rowKey{name: a.Host, session: a.Session}
	case t.by == ByHost:
		return rowKey{name: a.Host}
	}
	return rowKey{session: a.Session}
}

func (t *table) row(key rowKey) *sums {
	row := t.rows[key]
	if row == nil {
		if len(t.rows) >= t.limits.rows {
			t.fold()
		}
		row = &sums{incomplete: t.wasFolded(key)}
		t.rows[key] = row
	}
	return row
}

func (t *table) add(a *Attempt, start time.Time) {
	row := t.rowFor(a)
	row.add(a, start)
	if !t.limits.heaviestOnly {
		row.blame(a)
	}
	if t.by.OfClients() {
		row.blocked = addCapped(max(0, row.blocked-a.passedOn), a.received)
	}
	row.locks.add(hashOf(a.Lock), &t.limits.locks)
}

// rowFor spares a table of the heaviest the making of rows that would only be folded.
func (t *table) rowFor(a *Attempt) *sums {
	key := t.key(a)
	isQuiet := !a.Contended && a.Held() && a.Blocked == 0
	if t.limits.heaviestOnly && isQuiet && len(t.rows) >= t.limits.rows && t.rows[key] == nil {
		return t.otherFor(key)
	}
	return t.row(key)
}

// semaphoreEntry is more than the round trips take that get a client into a semaphore with room.
const semaphoreEntry = time.Second

func (row *sums) add(a *Attempt, start time.Time) {
	row.attempts++
	row.maxQueue, row.host = max(row.maxQueue, a.queueLength), cmp.Or(a.Host, row.host)
	open := a.Ended.IsZero() && !a.Lost
	switch {
	case a.Unjudged:
		row.unjudged++
	case open && a.Held():
		row.holding++
	case open && !a.Recipe.Election:
		row.waiting++
	case a.GaveUp():
		row.gaveUp++
	}
	acquired := a.Held() && !a.heldEarly
	if acquired {
		row.acquired++
	}
	if a.heldEarly {
		row.hold.add(between(start, a.Until), false)
	} else if acquired {
		row.hold.add(a.Hold())
	}
	// A standby is not held up: to wait is its job.
	if a.Recipe.Election {
		row.elections++
		return
	}
	wait, exact := a.Wait()
	if a.queuedEarly {
		wait, exact = between(start, a.waitEnd()), false
	}
	row.wait.add(wait, exact)
	if acquired && a.Contended {
		row.contended++
	}
	if !a.heldEarly && (a.Contended || !a.Held() && !a.Unjudged && (!open || wait > semaphoreEntry)) {
		row.heldUp++
	}
	row.hidesWaiters = row.hidesWaiters || a.Recipe.NoWaiters && !a.Recipe.AnySlot
	if wait > 0 {
		row.waitedAt.add(Part{Name: a.Lock, Waiting: wait})
	}
	row.blocked = addCapped(row.blocked, a.Blocked)
}

// blame notes who made others wait.
func (row *sums) blame(a *Attempt) {
	if a.Recipe.Election {
		return
	}
	if a.Blocked > 0 {
		row.behind.add(Part{Name: cmp.Or(a.Host, a.Label), Session: a.Session, Waiting: max(0, a.Blocked-a.passedOn)})
	}
	if a.passedOn > 0 {
		row.behind.add(Part{Name: a.passedTo.Name, Session: a.passedTo.Session, Waiting: a.passedOn})
	}
}

func (t *table) merge(row, from *sums) {
	row.attempts += from.attempts
	row.acquired += from.acquired
	row.contended += from.contended
	row.gaveUp += from.gaveUp
	row.unjudged += from.unjudged
	row.elections += from.elections
	row.holding += from.holding
	row.waiting += from.waiting
	row.heldUp += from.heldUp
	row.hidesWaiters = row.hidesWaiters || from.hidesWaiters
	row.maxQueue, row.blocked = max(row.maxQueue, from.maxQueue), addCapped(row.blocked, from.blocked)
	row.host, row.incomplete = cmp.Or(from.host, row.host), row.incomplete || from.incomplete
	row.wait.merge(&from.wait)
	row.hold.merge(&from.hold)
	row.locks.merge(&from.locks, &t.limits.locks)
	for _, part := range from.waitedAt {
		row.waitedAt.add(part)
	}
	for _, part := range from.behind {
		row.behind.add(part)
	}
}

// fold moves the lighter half of the rows into other, so that a hot lock gets a row however late it comes.
func (t *table) fold() {
	type keyed struct {
		key          rowKey
		weight, hold time.Duration
	}
	rows := make([]keyed, 0, len(t.rows))
	for key, row := range t.rows {
		rows = append(rows, keyed{key, max(row.wait.total, row.blocked), row.hold.total})
	}
	slices.SortFunc(rows, func(a, b keyed) int {
		if order := cmp.Or(cmp.Compare(a.weight, b.weight), cmp.Compare(a.hold, b.hold)); order != 0 {
			return order
		}
		return compareKeys(a.key, b.key)
	})
	for _, light := range rows[:len(rows)/2] {
		if light.key == (rowKey{}) {
			continue // Unknown is never dropped
		}
		row := t.rows[light.key]
		t.limits.locks += row.locks.more.size
		t.merge(t.otherFor(light.key), row)
		delete(t.rows, light.key)
	}
}

// otherFor gives the row Other, and notes that it has attempts of a key.
func (t *table) otherFor(key rowKey) *sums {
	if t.other == nil {
		t.other = new(sums)
	}
	if t.folded == nil {
		t.folded = make([]uint64, t.limits.rows*8)
	}
	word, bit := t.bit(key)
	*word |= bit
	return t.other
}

func (t *table) bit(key rowKey) (word *uint64, bit uint64) {
	hash := hashOf(key.name) ^ uint64(key.session)*0x9e3779b97f4a7c15>>16
	return &t.folded[hash/64%uint64(len(t.folded))], 1 << (hash % 64)
}

func (t *table) wasFolded(key rowKey) bool {
	if t.folded == nil {
		return false
	}
	word, bit := t.bit(key)
	return *word&bit != 0
}

// hashBytes is how much of a hash is used. It is enough to count a million locks.
const hashBytes = 6

// hashOf is the same in every process, as summaries have such hashes.
func hashOf(name string) uint64 { return xxhash.Sum64String(name) >> (64 - 8*hashBytes) }

// lockSet counts distinct locks by their hashes, for as long as its table's budget lasts.
type lockSet struct {
	first uint64
	more  hashSet
	// full: there were more still.
	full bool
	// atLeast is the most that a summary counted and had no room for.
	atLeast int
}

func (s *lockSet) count() int { return max(1+s.more.size, s.atLeast) }

func (s *lockSet) sorted() []uint64 {
	hashes := append(make([]uint64, 0, 1+s.more.size), s.first)
	for _, hash := range s.more.slots {
		if hash != 0 {
			hashes = append(hashes, hash)
		}
	}
	slices.Sort(hashes)
	return hashes
}

func (s *lockSet) add(hash uint64, budget *int) {
	switch {
	case s.first == 0 || s.first == hash:
		s.first = hash
	case *budget > 0:
		if s.more.add(hash) {
			*budget--
		}
	case !s.full:
		s.full = !s.more.has(hash)
	}
}

func (s *lockSet) merge(from *lockSet, budget *int) {
	if s.first == 0 {
		*s = lockSet{from.first, hashSet{slices.Clone(from.more.slots), from.more.size}, from.full, from.atLeast}
		*budget -= s.more.size
		return
	}
	s.add(from.first, budget)
	for _, hash := range from.more.slots {
		if hash != 0 {
			s.add(hash, budget)
		}
	}
	s.full, s.atLeast = s.full || from.full, max(s.atLeast, from.atLeast)
}

// Part is a lock, or a client, with some of a row's waiting.
type Part struct {
	Name    string
	Session znode.SessionID
	// Waiting is a lower bound.
	Waiting time.Duration
}

// topParts keeps the few parts with the most waiting.
type topParts []Part

const keptParts = 16

func (l *topParts) add(part Part) {
	least := 0
	for i := range *l {
		kept := &(*l)[i]
		if kept.Session == part.Session && (part.Session != 0 || kept.Name == part.Name) {
			kept.Name, kept.Waiting = cmp.Or(kept.Name, part.Name), addCapped(kept.Waiting, part.Waiting)
			return
		}
		if kept.Waiting < (*l)[least].Waiting {
			least = i
		}
	}
	if len(*l) < keptParts {
		*l = append(*l, part)
	} else {
		(*l)[least] = part // even if it is lighter, so that a late one can grow
	}
}

func (l *topParts) keepTop() {
	if len(*l) > 1 {
		*l = topParts{l.top()}
	}
}

func (l topParts) top() Part {
	if len(l) == 0 {
		return Part{}
	}
	return slices.MaxFunc(l, func(a, b Part) int { return cmp.Compare(a.Waiting, b.Waiting) })
}
