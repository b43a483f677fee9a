package profile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/profile"
	"zklocks/internal/znode"
)

// cutter reads a rig's stream in parts, beside the rig's one profiler.
type cutter struct {
	*rig
	part      *profile.Summariser
	sum       *profile.Sum
	summaries []*profile.Summary
}

// newCutter starts with the nodes that r has. from may be zero.
func newCutter(r *rig, from time.Time) *cutter {
	c := &cutter{rig: r, part: profile.SummariseFirst(profile.New, from, from)}
	r.tap = func(events ...znode.Event) { c.part.Apply(events...) }
	r.listen()
	return c
}

func (c *cutter) endPart() {
	c.pass(0)
	if c.sum == nil {
		c.sum = c.part.Sum()
		return
	}
	next := c.part.Summary()
	require.True(c.t, c.sum.Follows(next))
	require.NoError(c.t, c.sum.Add(next))
	c.summaries = append(c.summaries, next)
}

// cut opens the next part as the logs do, or else as a recording does.
func (c *cutter) cut(tickFirst bool) {
	c.endPart()
	c.now = c.now.Add(ms)
	c.part = profile.Summarise(profile.New(profile.Options{KeptOnly: true, AfterCut: ms}), false)
	c.open(tickFirst)
}

func (c *cutter) open(tickFirst bool) {
	tick := znode.Event{Kind: znode.Tick, Time: c.now}
	if tickFirst {
		c.part.Apply(tick)
	}
	for _, e := range c.nodes {
		e.Kind = znode.Existing
		c.part.Apply(e)
	}
	if !tickFirst {
		c.part.Apply(tick)
	}
}

func (c *cutter) finish() *profile.Sum {
	c.endPart()
	c.sum.Finish("")
	return c.sum
}

// crowd is clients of several recipes, each of which takes one step at a time.
type crowd struct {
	*rig
	random *rand.Rand
	// steps has what each client does next.
	steps [12]func()
}

func (c *crowd) step() {
	// The later clients move seldom, and so stay through several parts.
	client := min(c.random.IntN(len(c.steps)), c.random.IntN(len(c.steps)), c.random.IntN(len(c.steps)))
	if next := c.steps[client]; next != nil {
		c.steps[client] = nil
		next()
		return
	}
	session := znode.SessionID(1 + client)
	paths := []string{
		"/hot/" + mutex, "/hot/" + mutex, "/py/" + kazoo, fmt.Sprintf("/order-%d/%s", c.random.IntN(4), mutex),
		"/rw/" + reader, "/rw/" + writer, "/leader/_c_" + uuid + "-latch-", "/pool/locks/" + mutex,
	}
	at := c.random.IntN(len(paths))
	node := c.create(paths[at]+"#", session)
	c.steps[client] = func() { c.delete(node) }
	if at == len(paths)-1 {
		c.steps[client] = func() { c.enterPool(client, node) }
	}
}

// enterPool takes a lease if the client is first at the gate, and gives up if not.
func (c *crowd) enterPool(client int, gate string) {
	dir, _ := znode.Split(gate)
	for path := range c.nodes {
		if other, _ := znode.Split(path); other == dir && path < gate {
			c.delete(gate)
			return
		}
	}
	held := c.create("/pool/leases/"+lease+"#", znode.SessionID(1+client))
	c.steps[client] = func() {
		c.delete(gate)
		c.steps[client] = func() { c.delete(held) }
	}
}

func TestPartsAddUpToOneReading(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			var from time.Time
			if seed%2 == 0 {
				from = epoch().Add(time.Duration(random.IntN(20)) * time.Second)
			}
			r := newRig(t, profile.Options{From: from})
			clients := crowd{rig: r, random: random}
			// Until a semaphore's first lease is seen, its gate is taken for a mutex.
			r.create("/pool/leases/"+lease+"#", 99)
			for range random.IntN(10) {
				clients.step()
			}
			c, cutEvery := newCutter(r, from), 2+random.IntN(300)
			for range 600 {
				r.now, r.late = r.now.Add(time.Duration(random.IntN(900))*ms), 0
				switch {
				case r.deaf && random.IntN(4) == 0:
					r.listen()
				case r.deaf:
				case random.IntN(cutEvery) == 0 && r.now.After(from):
					c.cut(random.IntN(2) == 0)
				case random.IntN(100) == 0 && seed%3 == 0:
					r.disconnect()
				case random.IntN(100) == 0 && seed%5 == 0:
					r.pass(0)
					r.now, r.late = r.now.Add(2*time.Second), time.Second
				}
				clients.step()
			}
			requireSame(t, r, from, c.finish())
		})
	}
}

func requireSame(t *testing.T, r *rig, from time.Time, sum *profile.Sum) {
	for _, by := range []profile.Grouping{profile.ByShape, profile.ByHost} {
		want, got := r.Report(by), sum.Report(by)
		require.Len(t, got.Rows, len(want.Rows))
		for i, row := range got.Rows {
			// Blame is shared out in floating point, and a standby that only outlasts a gap is not stored for its queue's length.
			wanted := &want.Rows[i]
			assert.InDelta(t, wanted.Blocked, row.Blocked, float64(time.Microsecond), "%s", row.Key)
			assert.InDelta(t, wanted.Behind.Waiting, row.Behind.Waiting, float64(time.Microsecond))
			wanted.Blocked, wanted.Behind = row.Blocked, row.Behind
			if by == profile.ByHost && len(want.Gaps) > 0 {
				wanted.MaxQueue = min(wanted.MaxQueue, row.MaxQueue)
			}
			require.Equal(t, *wanted, row)
		}
		require.Equal(t, inUTC(want), inUTC(got))
	}

	places := profile.NewPlaces(from)
	var whole profile.Point
	for _, a := range slices.Concat(r.ended, r.Open()) {
		places.Add(&a)
		if !a.Recipe.Election && (a.Lost || !a.Ended.IsZero()) {
			whole.Attempts++
		}
	}
	require.Len(t, sum.Places().ByName, len(places.ByName))
	for name, want := range places.ByName {
		got := sum.Places().ByName[name]
		assert.Equal(t, []any{want.Waiting, want.Longest, want.All.Attempts, want.All.Holds, want.All.Held, len(want.Hosts)},
			[]any{got.Waiting, got.Longest, got.All.Attempts, got.All.Holds, got.All.Held, len(got.Hosts)}, name)
		assert.InEpsilon(t, 1+want.Squares, 1+got.Squares, 1e-6)
	}

	rows, trend := sum.Report(profile.ByShape).Rows, sum.Trend(time.Minute)
	for _, row := range rows {
		whole.Waiting += row.Wait.Total
	}
	assert.Equal(t, whole.Attempts, total(trend.All).Attempts)
	if sum.Totals().GapsMet == 0 { // else a row may have a wait from before the part in which it was found
		assert.Equal(t, whole.Waiting, total(trend.All).Waiting)
		assert.Equal(t, rows[0].Wait.Total, total(trend.Shapes[0].Points).Waiting)
	}
}

func inUTC(r profile.Report) profile.Report {
	r.From, r.To, r.Gaps = r.From.UTC(), r.To.UTC(), append([]profile.Gap{}, r.Gaps...)
	for i, gap := range r.Gaps {
		r.Gaps[i].From, r.Gaps[i].To = gap.From.UTC(), gap.To.UTC()
	}
	return r
}

func total(points []profile.Point) (all profile.Point) {
	for _, p := range points {
		all.Waiting += p.Waiting
		all.Attempts += p.Attempts
	}
	return all
}

func TestATrendSpreadsAWaitOverItsMinutes(t *testing.T) {
	c := newCutter(newRig(t, profile.Options{}), time.Time{})
	holder := c.create("/l/"+mutex+"#", 1)
	c.pass(30 * time.Second)
	c.create("/l/"+mutex+"#", 2)
	c.cut(true)
	c.pass(2*time.Minute - ms)
	c.delete(holder)
	c.pass(90 * time.Second)
	sum := c.finish()
	trend := sum.TrendOf(4)
	assert.True(t, trend.From.Equal(epoch()))
	assert.Equal(t, []profile.Point{
		{Waiting: 30 * time.Second}, {Waiting: time.Minute},
		{Waiting: 30 * time.Second, Attempts: 1, Holds: 1, Held: 150 * time.Second}, {},
	}, trend.All)
	assert.Equal(t, []profile.ShapeTrend{{Shape: "/l", Points: trend.All}}, trend.Shapes)
	assert.Equal(t, 2*time.Minute, sum.TrendOf(3).Step)
}

func TestSteadyElectionsTakeNoRoom(t *testing.T) {
	c := newCutter(newRig(t, profile.Options{}), time.Time{})
	for i := range 300 {
		c.create(fmt.Sprintf("/leader-%d/_c_%s-latch-#", i/3, uuid), znode.SessionID(1+i))
	}
	c.cut(false)
	c.disconnect()
	c.listen()
	c.pass(time.Hour)
	row := c.finish().Report(profile.ByShape).Rows[0]
	assert.Equal(t, []any{int64(300), int64(100), time.Hour + ms}, []any{row.Attempts, row.Holding, row.Hold.Max})
	assert.Less(t, len(slices.Concat(c.summaries[0].Data[:]...)), 200)
}

func word(n int) string {
	return string([]byte{'g' + byte(n%20), 'g' + byte(n/20%20), 'g' + byte(n/400%20), 'g' + byte(n/8000)})
}

func TestWhatASummaryHasNoRoomForIsAMarkedBound(t *testing.T) {
	c := newCutter(newRig(t, profile.Options{}), time.Time{})
	hold := func(lock string, d time.Duration) {
		node := c.create(lock+"/"+mutex+"#", 1)
		c.pass(d)
		c.delete(node)
	}
	for part := range 3 {
		c.cut(true)
		hold("/order-0", ms)
		for i := range 5000 {
			hold(fmt.Sprint("/order-", part*5000+i), ms)
		}
		for i := range 600 {
			hold("/"+word(i), time.Duration(100+7*i+50*part)*ms)
			hold("/order-0", ms)
		}
	}
	sum := c.finish()
	for _, row := range sum.Report(profile.ByShape).Rows {
		want := c.row(profile.ByShape, row.Key)
		assert.InEpsilon(t, want.Hold.P50, row.Hold.P50, 0.0101)
		assert.Equal(t, []any{want.Attempts, want.Hold.Total, want.Hold.Max}, []any{row.Attempts, row.Hold.Total, row.Hold.Max})
		assert.Equal(t, []any{min(want.Locks, 5001), want.Locks > 1}, []any{row.Locks, row.MoreLocks})
	}
	places := sum.Places().ByName
	assert.True(t, places["/order-*"].LocksOmitted)
	assert.EqualValues(t, 1804, places["/order-0"].All.Attempts, "each summary has the busy lock")
	assert.NotContains(t, places, "/order-1")
}

func TestRowsThatAPartFoldedAreIncomplete(t *testing.T) {
	c := newCutter(newRig(t, profile.Options{}), time.Time{})
	for range 2 {
		for i := range 10_100 {
			c.delete(c.create("/"+word(i)+"/"+mutex+"#", 1))
		}
		c.cut(true)
	}
	var attempts int64
	for _, row := range c.finish().Report(profile.ByShape).Rows {
		attempts += row.Attempts
		require.True(t, row.Key == profile.Other || row.Attempts == 2 || !row.Complete, row.Key)
	}
	assert.EqualValues(t, 20_200, attempts)
}

func TestAnAttemptThatAPartDoesNotFindEndsAtTheCut(t *testing.T) {
	c := newCutter(newRig(t, profile.Options{}), time.Time{})
	vanishes := c.create("/a/"+mutex+"#", 1)
	c.create("/b/"+mutex+"#", 2)
	c.pass(time.Second)
	c.endPart()
	delete(c.nodes, vanishes)
	c.part = profile.Summarise(profile.New(profile.Options{KeptOnly: true, AfterCut: ms}), true)
	c.open(true)
	c.pass(time.Hour)
	next := c.part.Summary()
	require.False(t, c.sum.Follows(next))
	require.NoError(t, c.sum.Add(next))
	c.sum.Finish("")
	rows := c.sum.Report(profile.ByShape).Rows
	assert.Equal(t, []any{"/b", int64(1), time.Hour + time.Second}, []any{rows[0].Key, rows[0].Holding, rows[0].Hold.Max})
	assert.Equal(t, []any{"/a", int64(0), time.Second}, []any{rows[1].Key, rows[1].Holding, rows[1].Hold.Max})
}
