package datadir

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/past"
	"zklocks/internal/wire"
	"zklocks/internal/znode"
)

// traveller keeps a copy of a store's tree by what its moves report alone.
type traveller struct {
	*Store
	nodes map[string]walked
}

func travel(t *testing.T, options Options) traveller {
	t.Helper()
	options.Steps = true
	store := open(t, options)
	return traveller{store, treeOf(store)}
}

func (v traveller) moved(changed []string, err error) error {
	for _, path := range changed {
		if u, _ := v.Read(path); u.Answer == znode.Present {
			v.nodes[path] = walked{u.Stat, string(u.Data)}
			continue
		}
		maps.DeleteFunc(v.nodes, func(other string, _ walked) bool { return znode.Within(path, other) })
	}
	return err
}

// ownedAfter is the nodes with an owner that a stream leaves.
func ownedAfter(stream func(yield func(*znode.Event))) map[string]znode.SessionID {
	owned := map[string]znode.SessionID{}
	stream(func(e *znode.Event) {
		if e.Kind == znode.Deleted {
			delete(owned, e.Path)
		} else if e.Owner != 0 {
			owned[e.Path] = e.Owner
		}
	})
	return owned
}

// checkThePast holds every way to a moment against the logs alone, which are never fuzzy.
func checkThePast(t *testing.T, dir string) {
	t.Helper()
	files, err := listFiles(Options{Dir: dir})
	require.NoError(t, err)
	logsAlone := t.TempDir()
	for _, log := range files.logs {
		require.NoError(t, os.Link(log.path, filepath.Join(logsAlone, filepath.Base(log.path))))
	}
	span, err := files.logs.extent(t.Context())
	require.NoError(t, err)
	stepper := travel(t, Options{Dir: dir, Root: trafficRoot, At: span.To})
	for i := range min(len(files.logs)-1, 4) {
		// A log begins while a snapshot is being written.
		first, err := files.logs[len(files.logs)-1-i*3%(len(files.logs)-1):].firstAfter(t.Context(), 0)
		require.NoError(t, err)
		at := min(first.time+znode.Millis(i*i*i), millisOf(span.To)).Time()
		want := treeOf(open(t, Options{Dir: logsAlone, Root: trafficRoot, At: at}))
		require.Equal(t, want, treeOf(open(t, Options{Dir: dir, Root: trafficRoot, At: at})))
		require.NoError(t, stepper.moved(stepper.Seek(t.Context(), at)))
		require.Equal(t, want, stepper.nodes)

		owned := map[string]znode.SessionID{}
		for path, n := range want {
			if n.stat.Owner != 0 {
				owned[path] = n.stat.Owner
			}
		}
		require.Equal(t, owned, ownedAfter(stepper.Recent))
		require.Equal(t, owned, ownedAfter(func(yield func(*znode.Event)) {
			_, err := Events(t.Context(), Options{Dir: dir, Root: trafficRoot}, past.Window{Since: at, Until: at}, yield)
			require.NoError(t, err)
		}))
	}
}

func TestAtPassesOverASnapshotWithLaterChanges(t *testing.T) {
	log := logOf(lockFrame(10, 1), idleFrame(11), deleteFrame(12, lockNode(0)), lockFrame(13, 2), idleFrame(longestSnapshot+99))
	older := snapshotOf(nil, lockParent(), storedLock(0, 4))
	for name, fuzzy := range map[string][]byte{
		"a node that came":                  snapshotOf(nil, lockParent(), storedLock(1, 10), storedLock(2, 13)),
		"a node that went, without a trace": snapshotOf(nil, lockParent(), storedLock(1, 10)),
	} {
		dir := folderOf(t, map[string][]byte{"snapshot.9": older, "snapshot.a": fuzzy, "log.a": log})
		store := open(t, Options{Dir: dir, Root: "/l", At: timeOf(11).Time()})
		assert.True(t, store.exists(lockNode(0)) && store.exists(lockNode(1)) && !store.exists(lockNode(2)), name)
		zxid, at := store.AsOf()
		assert.Equal(t, moment{11, timeOf(11)}, moment{zxid, millisOf(at)})
	}
}

func TestAtSaysWhatTheFilesCover(t *testing.T) {
	dir := folderOf(t, map[string][]byte{
		"log.a": logOf(lockFrame(10, 1), idleFrame(11), idleFrame(12)), "snapshot.b": snapshotOf(nil, lockParent(), storedLock(1, 10)), "log.14": logOf(idleFrame(20)),
	})
	span := between(timeOf(10), timeOf(20)).String()
	for at, want := range map[znode.Zxid]string{9: "outside the span", 21: "outside the span", 10: "no snapshot"} {
		_, err := Open(t.Context(), Options{Dir: dir, At: timeOf(at).Time()})
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, span)
	}
	assert.True(t, open(t, Options{Dir: dir, At: timeOf(12).Time()}).complete())
	_, err := Open(t.Context(), Options{Dir: dir, At: timeOf(15).Time()})
	assert.ErrorContains(t, err, "there is a gap in the logs")
}

func TestStepsReachPastWhatIsKeptInMemory(t *testing.T) {
	const first, last = firstBusyZxid, firstBusyZxid + 9*keptSteps
	dir, _ := busyFolder(t, 3, 3*keptSteps)
	v := travel(t, Options{Dir: dir, Root: "/l", At: timeOf(last - 1).Time()})
	isAt := func(want znode.Zxid) {
		t.Helper()
		zxid, _ := v.AsOf()
		require.Equal(t, want, zxid)
		require.Equal(t, want, v.nodes["/l"].stat.Pzxid)
		require.Len(t, v.nodes, 2-int(want%2))
		require.True(t, v.complete(), v.Notices())
	}
	assert.ErrorIs(t, v.moved(v.Step(t.Context(), true)), errLogsEnd)
	assert.ErrorIs(t, v.moved(v.Seek(t.Context(), time.Now())), errLogsEnd)

	for range 3 {
		floor := v.replica.tree.undo.floor.zxid
		require.NoError(t, v.moved(v.Seek(t.Context(), timeOf(floor+2).Time())))
		for back := range znode.Zxid(4) {
			require.NoError(t, v.moved(v.Step(t.Context(), false)))
			isAt(floor + 1 - back)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		to := first + znode.Zxid(random.IntN(last-first-1))
		require.NoError(t, v.moved(v.Seek(t.Context(), timeOf(to).Time())))
		isAt(to)
		require.NoError(t, v.moved(v.Step(t.Context(), true)))
		isAt(to + 1)
	}
	require.NoError(t, v.moved(v.Seek(t.Context(), timeOf(0).Time())))
	isAt(first)
	require.NoError(t, v.moved(v.Step(t.Context(), false)))
	assert.ErrorIs(t, v.moved(v.Step(t.Context(), false)), errLogsBegin)
	isAt(first - 1)
}

func TestStepsAreBoundedInBytes(t *testing.T) {
	const multis, pairs = 200, 500
	var frames [][]byte
	for zxid := znode.Zxid(10); zxid < 10+multis; zxid++ {
		var body wire.Encoder
		body.Int32(2 * pairs)
		for i := range pairs {
			n := int(zxid)*pairs + i
			for _, frame := range [][]byte{lockFrame(zxid, n), deleteFrame(zxid, lockNode(n))} {
				part := decodeTxn(frame[frameHeaderSize : len(frame)-1])
				body.Int32(int32(part.op))
				body.Bytes(part.body)
			}
		}
		frames = append(frames, frameOf(zxid, wire.OpMulti, body.Buf))
	}
	dir := folderOf(t, folder{"snapshot.9": withDigest(snapshotOf(nil, lockParent()), 9)}.log(frames...))
	heap := func() int {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return int(memory.HeapAlloc)
	}
	before := heap()
	v := travel(t, Options{Dir: dir, Root: "/l", At: timeOf(9 + multis).Time()})
	assert.Less(t, heap()-before, maxUndoBytes*3/2)

	floor := v.replica.tree.undo.floor.zxid
	require.Greater(t, floor, znode.Zxid(20))
	for want := znode.Zxid(8 + multis); want > floor-3; want-- {
		require.NoError(t, v.moved(v.Step(t.Context(), false)))
		require.Equal(t, want, v.nodes["/l"].stat.Pzxid)
	}
	require.NoError(t, v.moved(v.Seek(t.Context(), timeOf(10).Time())))
	changed, err := v.Seek(t.Context(), timeOf(9+multis).Time())
	require.NoError(t, err)
	assert.Equal(t, []string{"/l"}, changed, "nodes that came and went on the way are not reported")
	assert.Less(t, heap()-before, maxUndoBytes*3/2)
	runtime.KeepAlive(v)
}
