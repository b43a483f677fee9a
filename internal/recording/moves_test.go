package recording_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/recording"
	"zklocks/internal/znode"
)

const oneLargeFile = 1 << 30

func (w *world) momentAt(at time.Time) *recording.Moment {
	m, err := recording.Reader{Sources: []recording.Source{recording.Path(w.dir)}, Root: root}.At(at)
	require.NoError(w.t, err)
	return m
}

func describeNode(m *recording.Moment, path string) string {
	update, read := m.Read(path)
	lookedUp, _ := m.Lookup(path)
	return fmt.Sprint(update, read, lookedUp)
}

func describeAll(m *recording.Moment) map[string]string {
	nodes := map[string]string{}
	m.Walk(func(dir, name string, _ znode.Stat, _ []byte) {
		nodes[znode.Join(dir, name)] = describeNode(m, znode.Join(dir, name))
	})
	return nodes
}

func recentOf(m *recording.Moment) (events []znode.Event) {
	m.Recent(func(e *znode.Event) {
		if e.Kind != znode.Existing { // which come in no order
			events = append(events, *e)
		}
	})
	return events
}

func TestAMomentThatMovedEqualsOneOpenedThere(t *testing.T) {
	w, random := newWorld(t).start(oneLargeFile), rand.New(rand.NewPCG(1, 2))
	start := w.Clock
	var open []string
	work := func(changes int) {
		for range changes {
			if len(open) > random.IntN(40) {
				i := random.IntN(len(open))
				w.remove(open[i])
				open = slices.Delete(open, i, i+1)
				continue
			}
			lock := fmt.Sprintf("%s/team-%d/job-%d", root, random.IntN(4), random.IntN(3))
			open = append(open, w.queue(lock, znode.SessionID(1+random.IntN(9))))
		}
		w.wait(time.Millisecond)
	}
	work(7000)
	moving := w.momentAt(w.Clock)
	told := describeAll(moving)
	for i := range 80 {
		if i%20 == 0 { // the file grows under its checkpoints
			work(1500)
		}
		var changed []string
		switch random.IntN(4) {
		case 0:
			changed, _ = moving.Seek(t.Context(), start.Add(time.Duration(random.Int64N(int64(w.Clock.Sub(start))))))
		case 1:
			changed, _ = moving.Seek(t.Context(), moving.Moment().Add(time.Duration(random.IntN(50))*time.Millisecond))
		default:
			changed, _ = moving.Step(t.Context(), random.IntN(2) == 0)
		}
		for _, path := range changed {
			require.NotEqual(t, told[path], describeNode(moving, path))
			told[path] = describeNode(moving, path)
			if u, _ := moving.Read(path); u.Answer == znode.Gone {
				delete(told, path)
			}
		}
		opened := w.momentAt(moving.Moment())
		require.Equal(t, describeAll(opened), told)
		require.Equal(t, opened.Unrecorded(), moving.Unrecorded())
		if i%8 == 0 {
			require.Equal(t, recentOf(opened), recentOf(moving))
		}
	}
}

// Each record that is read and each node that is copied allocates, so allocations count the work.

func TestAMoveCostsTheSameInALongFile(t *testing.T) {
	work := func(attempts int) float64 {
		w := newWorld(t).start(oneLargeFile)
		for range attempts {
			w.remove(w.queue(root+"/job", 1))
		}
		w.wait(time.Millisecond)
		require.Len(t, w.files(), 1)
		m := w.momentAt(w.Clock)
		return testing.AllocsPerRun(3, func() {
			for _, forward := range []bool{false, true} {
				_, err := m.Step(t.Context(), forward)
				require.NoError(t, err)
				m.Recent(func(*znode.Event) {})
			}
			for _, by := range []time.Duration{-8 * time.Second, 8 * time.Second} {
				_, err := m.Seek(t.Context(), m.Moment().Add(by))
				require.NoError(t, err)
			}
		})
	}
	const short = 4500
	assert.Less(t, work(short+5*2048), 1.5*work(short))
}

func TestASecondOnCostsNothingForLocksThatDoNotChange(t *testing.T) {
	work := func(steadyLocks int) float64 {
		w := newWorld(t).start(oneLargeFile)
		for i := range steadyLocks {
			w.queue(fmt.Sprint(root, "/steady/lock-", i), 2)
		}
		w.wait(time.Minute)
		start := w.Clock
		for range 30 {
			node := w.queue(root+"/job", 1)
			w.wait(time.Second)
			w.remove(node)
		}
		playhead, err := backendOf(w.dir, start).OpenPlayhead(t.Context(), root, start)
		require.NoError(t, err)
		return testing.AllocsPerRun(20, func() {
			require.NoError(t, playhead.Seek(t.Context(), playhead.Moment().Add(time.Second)))
		})
	}
	assert.Less(t, work(1000), 1.5*work(1))
}
