package datadir

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/wire"
	"zklocks/internal/znode"
)

type walked struct {
	stat znode.Stat
	data string
}

func treeOf(store *Store) map[string]walked {
	nodes := map[string]walked{}
	store.Walk(func(dir, name string, stat znode.Stat, data []byte) {
		nodes[znode.Join(dir, name)] = walked{stat, string(data)}
	})
	return nodes
}

// liveSessions gives their timeouts, and whether they are known to be all.
func (s *Store) liveSessions() (timeouts map[znode.SessionID]time.Duration, all bool) {
	timeouts = map[znode.SessionID]time.Duration{}
	for id, session := range s.replica.tree.sessions {
		timeouts[id] = session.timeout
	}
	return timeouts, s.replica.knowsAllSessions()
}

func poll(t *testing.T, store *Store) []string {
	t.Helper()
	changed, err := store.Poll()
	require.NoError(t, err)
	return changed
}

func TestMarkers(t *testing.T) {
	const onServer255 = 0xff00000012340001
	longPath := "/" + strings.Repeat("p", 3*readBufferSize)
	store := open(t, Options{Dir: folderOf(t, map[string][]byte{"snapshot.9": snapshotOf([]znode.SessionID{onServer255},
		storedNode{path: "/container", owner: 0x8000000000000000},
		storedNode{path: "/ttl", owner: 0xff0000000000ea60},
		storedNode{path: "/ttl-3.5.3", owner: 0x800000000000ea60},
		storedNode{path: "/server-255", owner: onServer255},
		storedNode{path: "/server-128", owner: 0x80918ca117400000},
		storedNode{path: longPath, data: bytes.Repeat([]byte("d"), 200_000)},
	)})})
	nodes := treeOf(store)
	for path, want := range map[string]znode.NodeType{
		"/container": znode.TypeContainer, "/ttl": znode.TypeTTL, "/ttl-3.5.3": znode.TypeTTL,
		"/server-255": znode.TypeUnknown, "/server-128": znode.TypeUnknown, longPath: znode.TypePersistent,
	} {
		record, _ := store.Lookup(path)
		assert.Equal(t, want, record.Type, path)
		assert.Equal(t, want == znode.TypeUnknown, nodes[path].stat.Owner != 0, path)
	}
	assert.Len(t, nodes[longPath].data, maxDataKept)
	assert.EqualValues(t, 200_000, nodes[longPath].stat.DataLength)
}

func TestFuzzySnapshotConverges(t *testing.T) {
	log := logOf(createFrame(2, "/l/a", 1), createFrame(3, "/l/a/x", 1), createFrame(4, "/l/a/y", 2), deleteFrame(5, "/l/a/x"),
		deleteFrame(6, "/l/a/y"), deleteFrame(7, "/l/a"), createFrame(8, "/l/a", 2), createFrame(9, "/l/a/x", 1))
	replayed := func(nodes ...storedNode) map[string]walked {
		return treeOf(open(t, Options{Root: "/l", Dir: folderOf(t, map[string][]byte{"snapshot.1": snapshotOf(nil, nodes...), "log.2": log})}))
	}
	want := replayed(storedNode{path: "/l", czxid: 1})
	require.Len(t, want, 3)

	parent := storedNode{path: "/l", czxid: 1, pzxid: 2, creates: 1}
	assert.Equal(t, want, replayed(parent), "the child went before it was written")
	assert.Equal(t, want, replayed(parent, storedNode{path: "/l/a", czxid: 8}), "the child came back before it was written")
	assert.Equal(t, want, replayed(parent, storedNode{path: "/l/a", czxid: 2, pzxid: 3, creates: 1}, storedNode{path: "/l/a/x", czxid: 9}),
		"an old parent holds its successor's child")
}

func TestSessionCloseMovesPzxidOfNodeTheSnapshotLacks(t *testing.T) {
	var paths wire.Encoder
	paths.Int32(1)
	paths.Text("/l/gone")
	store := open(t, Options{Dir: folderOf(t, map[string][]byte{
		"snapshot.2": snapshotOf([]znode.SessionID{testSession}, storedNode{path: "/l", czxid: 1, pzxid: 2, creates: 1}),
		"log.3":      logOf(frameOf(3, wire.OpCloseSession, paths.Buf)),
	})})
	record, _ := store.Lookup("/l")
	assert.Equal(t, znode.Record{Czxid: 1, Ctime: timeOf(1), Pzxid: 3, ChildrenChanged: timeOf(3), Type: znode.TypePersistent}, record)
	sessions, _ := store.liveSessions()
	assert.Empty(t, sessions)
}

func TestPoll(t *testing.T) {
	first, second := createFrame(2, "/l/a", 1), createFrame(3, "/l/b", 2)
	parent := storedNode{path: "/l", czxid: 1}
	start := func(t *testing.T) (*Store, string) {
		t.Helper()
		dir := folderOf(t, map[string][]byte{"snapshot.1": snapshotOf(nil, parent), "log.2": logOf(first)})
		return open(t, Options{Dir: dir, Root: "/l"}), dir
	}

	t.Run("a record written byte by byte, then a new log", func(t *testing.T) {
		store, dir := start(t)
		for written := range len(second) {
			writeFile(t, dir, "log.2", logOf(first, second[:written]))
			require.Empty(t, poll(t, store))
		}
		writeFile(t, dir, "log.2", logOf(first, second))
		writeFile(t, dir, "log.4", logOf(createFrame(4, "/elsewhere", 2), deleteFrame(5, "/l/b")))
		assert.Equal(t, []string{"/l", "/l/b"}, poll(t, store))
		assert.False(t, store.exists("/l/b"))
		assert.Empty(t, poll(t, store))
		assertNotices(t, store)
	})

	t.Run("a truncated log", func(t *testing.T) {
		store, dir := start(t)
		writeFile(t, dir, "log.2", fileHeader("ZKLG").Buf)
		writeFile(t, dir, "log.100000001", logOf(createFrame(0x100000001, "/l/c", 1)))
		assert.Equal(t, []string{"/l", "/l/a", "/l/c"}, poll(t, store))
		assert.False(t, store.exists("/l/a"))
		assertNotices(t, store)
	})

	t.Run("a gap that a later snapshot covers", func(t *testing.T) {
		store, dir := start(t)
		writeFile(t, dir, "log.2", logOf(first, createFrame(9, "/l/z", 5)))
		assert.Equal(t, []string{"/l", "/l/a", "/l/z"}, poll(t, store))
		assert.False(t, store.complete())
		assert.Empty(t, poll(t, store))

		writeFile(t, dir, "snapshot.8", snapshotOf(nil, parent))
		assert.Equal(t, []string{"/l", "/l/a", "/l/z"}, poll(t, store))
		assert.True(t, store.complete())
		assert.Empty(t, poll(t, store))
	})
}
