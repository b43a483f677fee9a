package profile

import (
	"maps"
	"slices"

	"zklocks/internal/znode"
)

// shape is shared by the locks that have it.
type shape struct {
	name string
	// semaphore: one of them was seen to be Curator's.
	semaphore bool
	// marked: a marker has marked one of them.
	marked bool
	// holds is nil until a whole one was seen. recalled says that it has those of the earlier parts too.
	holds    *holdHistory
	recalled bool
	// tally may be nil. untallied counts the attempts since it was last asked for.
	tally     *shapeTally
	untallied int
}

// shapeMemo saves making a string for each lock.
type shapeMemo struct {
	all      map[string]*shape
	last     *shape
	lastPath string
	scratch  []byte
	// earlier may be nil.
	earlier *Memory
}

const keptShapes = 10_000

func (m *shapeMemo) of(path string) *shape {
	if m.last != nil && (path == m.lastPath || znode.SameButForDigits(path, m.lastPath)) {
		return m.last
	}
	m.scratch = znode.AppendShape(m.scratch[:0], path)
	s := m.all[string(m.scratch)]
	if s == nil {
		if m.all == nil || len(m.all) == keptShapes {
			m.all = shapesWorthKeeping(m.all, func(s *shape) bool { return s.semaphore || s.holds.worthKeeping() })
		}
		s = &shape{name: string(m.scratch)}
		m.all[s.name] = s
	}
	m.last, m.lastPath = s, path
	return s
}

// holdsOf adds the holds of the earlier parts only now, as few shapes are ever asked for. It may give nil.
func (m *shapeMemo) holdsOf(s *shape) *holdHistory {
	if s.recalled {
		return s.holds
	}
	s.recalled = true
	if all := m.earlier.copyOfHolds(s.name); all != nil {
		if s.holds != nil {
			all.join(s.holds)
		}
		s.holds = all
	}
	return s.holds
}

// shapesWorthKeeping makes room. It keeps shapes whose holds tell something, as a lock for each user name must not push out the hot lock.
func shapesWorthKeeping[T any](byName map[string]T, isWorth func(T) bool) map[string]T {
	kept := map[string]T{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if s := byName[name]; isWorth(s) && len(kept) < keptShapes/2 {
			kept[name] = s
		}
	}
	return kept
}
