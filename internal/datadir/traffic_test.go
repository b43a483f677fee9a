package datadir

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"zklocks/internal/past"
	"zklocks/internal/wire"
	"zklocks/internal/znode"
)

// Traffic is the files of a server with two transactions a millisecond: hot queues with readers and writers, and a lock
// for each record, whose parent is left, used again, written to or swept.
type Traffic struct {
	Dir         string
	First, Last time.Time
	// Paths has every node that there ever was, but the lock nodes.
	Paths []string

	random   *rand.Rand
	zxid     znode.Zxid
	frames   [][]byte
	nodes    map[string]*storedNode
	queues   map[string][]string
	sessions []znode.SessionID
}

func trafficClock(zxid znode.Zxid) znode.Millis { return timeOf(zxid / 2) }

// NewTraffic makes three logs of some length. With a gap, the second is lost, and the third has a snapshot.
func NewTraffic(t *testing.T, seed uint64, length znode.Zxid, withGap bool) *Traffic {
	w := &Traffic{random: rand.New(rand.NewPCG(seed, 0)), nodes: map[string]*storedNode{"/": {}}, queues: map[string][]string{}}
	for range 8 {
		w.openSession()
	}
	for _, path := range []string{"/l", "/l/records", "/l/hot-a", "/l/hot-b", "/l/hot-c"} {
		w.create(wire.OpCreate, path, 0)
	}
	files, first := map[string][]byte{}, znode.Zxid(1)
	for log := range znode.Zxid(3) {
		if withGap && log == 2 {
			files[fmt.Sprintf("snapshot.%x", int64(w.zxid))] = w.snapshot()
		}
		for w.zxid < (log+1)*length {
			w.turn()
		}
		if !withGap || log != 1 {
			files[fmt.Sprintf("log.%x", int64(first))] = logOf(w.frames...)
		}
		w.frames, first = nil, w.zxid+1
	}
	w.Dir, w.First, w.Last = folderOf(t, files), trafficClock(1).Time(), trafficClock(w.zxid).Time()
	return w
}

func (w *Traffic) turn() {
	session := w.sessions[w.random.IntN(len(w.sessions))]
	hot, known := fmt.Sprintf("/l/hot-%c", 'a'+w.random.IntN(3)), w.Paths[w.random.IntN(len(w.Paths))]
	isRecord := znode.Within("/l/records", known) && known != "/l/records"
	var body wire.Encoder
	switch dice := w.random.IntN(1000); {
	case dice < 500 && len(w.queues[hot]) > w.random.IntN(8):
		w.leave(hot, w.random.IntN(len(w.queues[hot]))*w.random.IntN(2))
	case dice < 500:
		w.join(hot, []string{"__READ__", "__WRIT__"}[w.random.IntN(2)], session)
	case dice < 800:
		w.useRecord(fmt.Sprint("/l/records/order-", w.zxid), session)
	case dice < 802:
		w.closeSession(session)
	case !isRecord:
	case dice < 900 || w.nodes[known] == nil:
		w.useRecord(known, session)
	case dice < 920:
		body.Text(known)
		body.Text([]string{"", "note"}[w.random.IntN(2)])
		body.Int32(int32(w.zxid))
		w.log(session, wire.OpSetData, body.Buf)
	case len(w.queues[known]) > 0:
		w.leave(known, 0)
	default:
		w.remove(known, session)
	}
}

func (w *Traffic) log(session znode.SessionID, op wire.Op, body []byte) {
	w.zxid++
	w.frames = append(w.frames, retimed(frameBy(session, w.zxid, op, body), trafficClock(w.zxid)))
}

func (w *Traffic) openSession() {
	var body wire.Encoder
	body.Int32(30_000)
	session := testSession + znode.SessionID(w.zxid)
	w.sessions = append(w.sessions, session)
	w.log(session, wire.OpCreateSession, body.Buf)
}

func (w *Traffic) closeSession(session znode.SessionID) {
	w.log(session, wire.OpCloseSession, nil)
	for lock, queue := range w.queues {
		w.queues[lock] = slices.DeleteFunc(queue, func(path string) bool { return w.nodes[path].owner == session })
	}
	maps.DeleteFunc(w.nodes, func(_ string, n *storedNode) bool { return n.owner == session })
	w.sessions = slices.DeleteFunc(w.sessions, func(other znode.SessionID) bool { return other == session })
	w.openSession()
}

func (w *Traffic) create(op wire.Op, path string, owner znode.SessionID) {
	dir, _ := znode.Split(path)
	w.nodes[dir].creates++
	var body wire.Encoder
	body.Text(path)
	body.Bytes(nil)
	body.ACL(nil)
	if op != wire.OpCreateContainer {
		body.Bool(owner != 0)
	}
	body.Int32(w.nodes[dir].creates)
	by := w.sessions[0]
	if owner != 0 {
		by = owner
	} else {
		w.Paths = append(w.Paths, path)
	}
	w.log(by, op, body.Buf)
	w.nodes[path] = &storedNode{path: path, czxid: w.zxid, ctime: trafficClock(w.zxid), owner: owner}
}

func (w *Traffic) remove(path string, by znode.SessionID) {
	var body wire.Encoder
	body.Text(path)
	w.log(by, wire.OpDelete, body.Buf)
	delete(w.nodes, path)
}

func (w *Traffic) join(lock, kind string, session znode.SessionID) {
	path := fmt.Sprintf("%s/_c_00000000-0000-0000-0000-%012x-%s%010d", lock, int64(w.zxid), kind, w.nodes[lock].creates)
	w.create(wire.OpCreate, path, session)
	w.queues[lock] = append(w.queues[lock], path)
}

func (w *Traffic) leave(lock string, place int) {
	path := w.queues[lock][place]
	w.remove(path, w.nodes[path].owner)
	w.queues[lock] = slices.Delete(w.queues[lock], place, place+1)
}

// useRecord now and then leaves the lock held.
func (w *Traffic) useRecord(lock string, session znode.SessionID) {
	if w.nodes[lock] == nil {
		w.create([]wire.Op{wire.OpCreate, wire.OpCreateContainer}[w.random.IntN(2)], lock, 0)
	}
	if w.join(lock, "lock-", session); w.random.IntN(20) > 0 {
		w.leave(lock, 0)
	}
}

func (w *Traffic) snapshot() []byte {
	var nodes []storedNode
	// A parent's children follow it at once.
	bySegment := func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) }
	for _, path := range slices.SortedFunc(maps.Keys(w.nodes), bySegment)[1:] {
		nodes = append(nodes, *w.nodes[path])
	}
	return withDigest(snapshotOf(w.sessions, nodes...), w.zxid)
}

func recordsOf(store *Store) map[string]znode.Record {
	records := map[string]znode.Record{}
	for path := range treeOf(store) {
		records[path], _ = store.Lookup(path)
	}
	return records
}

// A store that keeps steps to take back dates each hand-over at once.
func TestHoldersAreDatedAlikeAtOnceAndAtTheEnd(t *testing.T) {
	dated := 0
	for seed := range uint64(10) {
		w := NewTraffic(t, seed, 1000, false)
		stepper := open(t, Options{Dir: w.Dir, Root: "/l", At: w.First, Steps: true})
		for at := w.First.Add(137 * time.Millisecond); at.Before(w.Last); at = at.Add(137 * time.Millisecond) {
			_, err := stepper.Seek(t.Context(), at)
			require.NoError(t, err)
			records := recordsOf(open(t, Options{Dir: w.Dir, Root: "/l", At: at}))
			require.Equal(t, recordsOf(stepper), records, "seed %d", seed)
			for _, record := range records {
				if record.BecameFirst > record.Ctime {
					dated++
				}
			}
		}
	}
	require.Greater(t, dated, 200)
}

// Forgotten counts the nodes that a store leaves to its caller's copies.
func Forgotten(nodes past.Nodes) (count int) {
	nodes.(storedNodes).replica.tree.walk(func(_, _ string, n *node) { count += int(n.forgotten) })
	return count
}
