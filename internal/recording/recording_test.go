package recording_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/engine"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/recording"
	"zklocks/internal/znode"
	"zklocks/model"
	"zklocks/model/modeltest"
)

type sighting struct {
	at    time.Time
	locks []string
}

// churn makes random changes, and returns what the live tree said after each.
func (w *world) churn(seed uint64, changes int) (seen []sighting) {
	random := rand.New(rand.NewPCG(seed, 0))
	names := []string{"/a/" + modeltest.MutexName, "/b/7/" + modeltest.KazooName, "/rw/_c_" + modeltest.UUID + "-__READ__", "/rw/_c_" + modeltest.UUID + "-__WRIT__"}
	var open []string
	for i := range changes {
		if len(open) > random.IntN(12) {
			at := random.IntN(len(open))
			w.remove(open[at])
			open = slices.Delete(open, at, at+1)
		} else {
			session := znode.SessionID(1 + i%200) // only a watcher can tell a reader from a writer of its own session that downgrades
			open = append(open, w.add(root+names[random.IntN(len(names))]+"#", session, fmt.Sprintf("10.0.0.%d", session)))
		}
		seen = append(seen, sighting{w.Clock, locksOf(w.Tree)})
		if i%20 == 19 {
			w.wait(time.Second)
		}
	}
	w.wait(time.Second)
	return seen
}

// smallLimit gives files of a few kilobytes, and room for all that a test makes.
const smallLimit = 48 << 10

func TestARecordingSaysWhatWasSaidLive(t *testing.T) {
	w := newWorld(t)
	w.Delete(w.Mutex(root+"/old", 5))
	w.Mutex(root+"/old", 5)
	w.start(smallLimit)
	seen := w.churn(1, 600)
	require.Greater(t, len(w.files()), 2)

	attempts, gaps := replayAll(t, w.dir)
	assert.Equal(t, w.attempts, attempts)
	assert.Empty(t, gaps, "one file goes on from another")
	for _, s := range seen {
		require.Equal(t, s.locks, recordedLocks(t, w.dir, s.at), s.at)
	}

	running, err := backendOf(w.dir, seen[0].at).Follow(t.Context(), root)
	require.NoError(t, err)
	defer running.Stop()
	timeline := running.Playhead()
	for _, s := range seen[1:] {
		require.NoError(t, timeline.Step(t.Context(), true))
		require.Equal(t, s.locks, locksOf(running.Tree()))
		require.True(t, s.at.Equal(timeline.Moment()))
	}
	for _, s := range slices.Backward(seen[:len(seen)-1]) {
		require.NoError(t, timeline.Step(t.Context(), false))
		require.Equal(t, s.locks, locksOf(running.Tree()))
	}
	for _, i := range rand.New(rand.NewPCG(2, 0)).Perm(len(seen))[:100] {
		require.NoError(t, timeline.Seek(t.Context(), seen[i].at))
		require.Equal(t, seen[i].locks, locksOf(running.Tree()))
	}
}

func TestAHoldIsTimedFromItsHandOver(t *testing.T) {
	w := newWorld(t).start(smallLimit)
	first := w.queue(root+"/job", 1)
	w.queue(root+"/job", 2)
	w.wait(time.Minute)
	w.remove(first)
	handedOver := w.Clock
	for range 3 {
		w.wait(4 * time.Hour) // across files
		w.remove(w.queue(root+"/job", 3))
	}
	w.wait(time.Second)
	require.Greater(t, len(w.files()), 1)
	tree, err := treeAt(t, w.dir, w.Clock)
	require.NoError(t, err)
	row := modeltest.Rows(tree)[0]
	assert.True(t, handedOver.Equal(row.HeldSince), row.HeldSince)
	assert.EqualValues(t, 3, row.GaveUp)
}

func TestTheTimeThatNothingRecordedIsAGap(t *testing.T) {
	w := newWorld(t).start(smallLimit)
	began := w.Clock
	gone := w.queue(root+"/job", 1)
	w.queue(root+"/job", 2)
	w.wait(time.Second)
	w.send(znode.Event{Kind: znode.Gap, Reason: "the connection was lost"})
	lostAt := w.Clock
	w.Pass(time.Minute)
	w.Delete(gone)
	w.resume()
	resumedAt := w.Clock
	w.wait(time.Second)
	w.stop()
	w.Pass(time.Hour)
	w.start(smallLimit).wait(time.Second)
	w.Pass(time.Hour) // it was killed
	w.start(smallLimit).wait(time.Second)

	attempts, gaps := replayAll(t, w.dir)
	assert.Equal(t, w.attempts, attempts)
	assert.Equal(t, []string{"the connection was lost", "nothing was recording", "the recorder was killed, or could not write"}, gaps)
	for at, want := range map[time.Time]string{
		began.Add(-time.Second): "before the recording", lostAt.Add(time.Second): "the connection was lost",
		resumedAt.Add(time.Minute): "in a gap", w.Clock.Add(time.Millisecond): "after the recording",
	} {
		_, err := treeAt(t, w.dir, at)
		assert.ErrorContains(t, err, want)
		_, _, err = replay(t, w.dir, at, at.Add(time.Millisecond))
		assert.ErrorContains(t, err, want)
	}
	_, gaps, err := replay(t, w.dir, lostAt.Add(time.Second), resumedAt.Add(time.Minute))
	require.NoError(t, err)
	assert.Equal(t, []string{"the connection was lost", "nothing was recording"}, gaps, "a window that starts and ends in one")

	running, err := backendOf(w.dir, lostAt).Follow(t.Context(), root)
	require.NoError(t, err)
	defer running.Stop()
	assert.ErrorContains(t, running.Playhead().Seek(t.Context(), lostAt.Add(time.Second)), "in a gap")
	assert.True(t, resumedAt.Equal(running.Playhead().Moment()))
	assert.ErrorContains(t, running.Playhead().Step(t.Context(), false), "crossed a gap")
	assert.True(t, lostAt.Equal(running.Playhead().Moment()))
	assert.ErrorContains(t, running.Playhead().Step(t.Context(), true), "crossed a gap")
	extent, err := running.Past().Extent(t.Context(), root)
	require.NoError(t, err)
	assert.True(t, began.Equal(extent.From) && w.Clock.Equal(extent.To))
	rewound, err := running.Rewind(t.Context(), lostAt.Add(time.Second))
	require.NoError(t, err)
	defer rewound.Stop()
	assert.True(t, lostAt.Equal(rewound.Playhead().Moment()))
	assert.ErrorIs(t, rewound.Writable(), engine.ErrOffline)
}

func TestEveryMarkOfAnEventIsKept(t *testing.T) {
	w := newWorld(t).start(smallLimit)
	path := root + "/job/" + modeltest.MutexName + "0000000007"
	sent := []znode.Event{
		{Kind: znode.Created, Path: path, Known: true, DataUnread: true, Doubtful: true, Owner: 1 << 63, Czxid: 1 << 40, Zxid: 1 << 40, Late: time.Second},
		{Kind: znode.Changed, Path: path, Zxid: 1<<40 + 1},
		{Kind: znode.Missed, Path: root + "/job", Count: 3},
		{Kind: znode.Partial, Reason: "ACLs hide 1 node"},
		{Kind: znode.Deleted, Path: path, Cause: znode.ExpiredDisconnected, By: 9, Late: 2 * time.Second},
		{Kind: znode.Tick, Latency: 3 * time.Millisecond},
	}
	w.Pass(time.Millisecond)
	w.send(sent...)
	w.recorder.Close()
	var got []znode.Event
	_, err := recording.New(w.dir, nil).Events(t.Context(), past.Scope{Root: root}, past.Window{}, func(e *znode.Event) {
		if e.Time.Equal(w.Clock) {
			e.Time = w.Clock
			got = append(got, *e)
		}
	})
	require.NoError(t, err)
	assert.Equal(t, sent, got[:len(sent)])
}

func conclusionAt(t *testing.T, w *world) (findings.Report, string) {
	t.Helper()
	tree, err := treeAt(t, w.dir, w.Clock)
	require.NoError(t, err)
	report := new(findings.Series).Examine(tree, findings.Options{LongHeld: time.Hour}, findings.Evidence{}, true)
	return report, strings.Join(report.Conclusion(), " ")
}

func TestWhatIsNotRecordedIsNoAllClear(t *testing.T) {
	w := newWorld(t)
	orphans := modeltest.NumberedPaths(root+"/order-", 3000)
	w.Drain(orphans...)
	w.Pass(time.Hour)
	w.Mutex(root+"/job", 1)
	w.start(smallLimit).wait(time.Second)
	for _, orphan := range orphans {
		w.remove(orphan)
	}
	// Two nodes whose owners were not read must not seem to be persistent, or of one session.
	for _, seq := range []string{"0000000000", "0000000001"} {
		w.send(znode.Event{Kind: znode.Created, Path: root + "/brief/" + modeltest.MutexName + seq})
	}
	w.wait(time.Second)
	assert.Less(t, len(contents(t, w.files()[0])), 2000, "the orphans are not in it")

	report, conclusion := conclusionAt(t, w)
	assert.Empty(t, report.Findings)
	assert.NotContains(t, conclusion, "Nothing is wrong")
	assert.Contains(t, conclusion, "3,000 like /dlock/order-* (3,000 orphans)")
	assert.Contains(t, conclusion, "the session of 2 lock nodes")

	w.send(znode.Event{Kind: znode.Missed, Path: root + "/job", Count: 1})
	w.wait(time.Second)
	_, conclusion = conclusionAt(t, w)
	assert.Contains(t, conclusion, "who holds 1 lock")
	assert.Contains(t, recordedLocks(t, w.dir, w.Clock)[1], "occupied")
}

// addProducts makes one lock of each kind whose meaning is not in its name alone.
func (w *world) addProducts() {
	w.Create(root+"/config", 0, "secret")
	w.Create(root+"/hashed/"+modeltest.Hex32, 0, "secret")
	w.Create(root+"/hive/LOCK-EXCLUSIVE-#", 1, "query-7:1700000000:IMPLICIT:SELECT 'secret':10.0.0.9")
	w.Create(root+"/json/"+modeltest.KazooName+"#", 2, `{"host":"web-1","password":"secret"}`)
	w.Create(root+"/kafka/controller", 3, `{"version":1,"brokerid":4,"note":"secret"}`)
	w.Create(root+"/table/lock-#", 0, "READ:7f")
	w.Create(root+"/net/semaphore-#", 4, "ACQUIRED")
	w.Create(root+"/shedlock/job", 0, w.Clock.Add(time.Hour).Format(time.RFC3339))
	w.Create(root+"/lease/lease_holder", 0, `{"version":1,"holder":"web-2","end":"2027-01-01T00:00:00"}`)
	w.Create(root+"/pool", 0, "2")
	w.Drain(root + "/pool__lock__")
	w.Create(root+"/pool/"+modeltest.Hex32, 5, "web-3")
	w.Drain(root + "/sem/locks")
	w.Create(root+"/sem/leases/_c_"+modeltest.UUID+"-lease-#", 6, "10.0.0.6")
	w.Create(root+"/stopped/.meta", 0, "secret")
	w.Mutex(root+"/stopped", 7)
	w.SetCensus(model.Census{Complete: true, Connections: map[znode.SessionID]model.Connection{
		7:  {Host: "10.9.9.7", Port: 40112, Source: model.FromCons, Heartbeat: model.HeartbeatSilent, Expires: w.Clock.Add(9 * time.Second)},
		99: {Host: "secret"},
	}, Former: map[znode.SessionID]model.Connection{6: {Host: "10.9.9.6", Port: 40113}}, Asked: map[znode.SessionID]bool{6: true}})
}

func TestALeakOfHashedNamesIsNotKept(t *testing.T) {
	w := newWorld(t).start(recording.MinSize)
	for i := range 2000 {
		parent := fmt.Sprintf("%s/%032x", root, i)
		w.Create(parent, 0, "")
		w.send(znode.Event{Kind: znode.Created, Path: parent, Known: i%2 == 0})
		w.remove(w.queue(parent, 1))
	}
	w.wait(7 * time.Hour)
	w.wait(time.Second)
	files := w.files()
	assert.Less(t, len(recording.Uncompressed(t, contents(t, files[len(files)-1]))), 2000)
	attempts, _ := replayAll(t, w.dir)
	assert.Equal(t, w.attempts, attempts)
}

func TestOnlyOwnersAreKeptOfNodeData(t *testing.T) {
	w := newWorld(t)
	w.addProducts()
	w.start(smallLimit).wait(time.Second)
	require.Len(t, locksOf(w.Tree), 10)
	assert.Equal(t, locksOf(w.Tree), recordedLocks(t, w.dir, w.Clock))
	w.add(root+"/hive/LOCK-SHARED-#", 8, "query-8:1700000000:IMPLICIT:SELECT 'secret':10.0.0.9")
	w.add(root+"/tokens/"+modeltest.Hex32, 0, "secret")
	w.remove(w.add(root+"/plain/"+modeltest.KazooName+"#", 7, ""))
	w.wait(time.Second)
	assert.Equal(t, locksOf(w.Tree), recordedLocks(t, w.dir, w.Clock))
	attempts, _ := replayAll(t, w.dir)
	assert.Equal(t, w.attempts, attempts)
	assert.Contains(t, attempts[0], "10.9.9.7", "the host that the server gave")

	records := recording.Uncompressed(t, contents(t, w.files()[0]))
	assert.True(t, bytes.Contains(records, []byte("query-7")))
	assert.False(t, bytes.Contains(records, []byte("secret")))
}

func TestBefore36ItRecordsWhatPollingSaw(t *testing.T) {
	w := newWorld(t)
	w.addProducts()
	w.prepare(smallLimit)
	w.send(znode.Event{Kind: znode.Partial, Reason: "zk1 has no recursive watch"})
	var seen []sighting
	poll := func() {
		w.Pass(time.Second)
		w.recorder.Flush()
		seen = append(seen, sighting{w.Clock, locksOf(w.Tree)})
	}
	first := w.Mutex(root+"/job", 1)
	oldestRead := w.Clock.Add(-36 * time.Second)
	w.UpdateStatus(func(s *model.Status) { s.Rolling, s.OldestRead = true, oldestRead })
	poll()
	w.Delete(w.Mutex(root+"/job", 2))
	w.Mutex(root+"/job", 3)
	poll()
	w.Delete(first)
	poll()
	for _, s := range seen {
		assert.Equal(t, s.locks, recordedLocks(t, w.dir, s.at))
	}
	_, conclusion := conclusionAt(t, w)
	assert.Contains(t, conclusion, "between two polls, as zk1 has no recursive watch. Some nodes were last read up to 40")
	_, _, err := replay(t, w.dir, time.Time{}, time.Time{})
	assert.ErrorContains(t, err, "no attempts for that time, as zk1 has no recursive watch")

	w.UpdateStatus(func(s *model.Status) { s.Phase, s.Problem = model.Stale, "the server is out of reach" })
	poll()
	staleAt := w.Clock
	w.UpdateStatus(func(s *model.Status) { s.Phase = model.Live })
	poll()
	_, err = treeAt(t, w.dir, staleAt)
	assert.ErrorContains(t, err, "the server is out of reach")
	assert.Equal(t, locksOf(w.Tree), recordedLocks(t, w.dir, w.Clock))
}

func TestMemoryKeepsTheNewestWithinItsLimit(t *testing.T) {
	w := newWorld(t)
	memory := recording.NewMemory(4 << 10)
	w.recorder = recording.NewRecorder(w.Tree, recording.Options{Store: memory, Servers: servers(), Now: func() time.Time { return w.Clock }})
	w.resume()
	seen := w.churn(3, 600)
	reader := recording.Reader{Sources: []recording.Source{recording.Path(w.dir), memory}, Root: root}
	_, err := reader.At(seen[0].at)
	assert.ErrorContains(t, err, "before the recording")
	_, err = reader.At(seen[len(seen)-20].at)
	assert.NoError(t, err)
}
