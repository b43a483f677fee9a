package datadir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/znode"
	"zklocks/test/zktest"
)

func assertUnpaired(t *testing.T, options Options, why string) {
	t.Helper()
	store := open(t, options)
	notices := strings.Join(store.Notices(), "\n")
	assert.Contains(t, notices, "different ensembles")
	assert.Regexp(t, why, notices)
	record, _ := store.Lookup("/")
	assert.True(t, record.Doubtful)
	_, allSessions := store.liveSessions()
	assert.False(t, allSessions)
}

func TestSamplesPairOnlyWithThemselves(t *testing.T) {
	for _, snapshots := range sampleNames() {
		for _, logs := range sampleNames() {
			t.Run(snapshots+" with "+logs, func(t *testing.T) {
				options := Options{Dir: filepath.Join("testdata", snapshots), LogDir: filepath.Join("testdata", logs)}
				if snapshots == logs {
					assertNotices(t, open(t, options))
				} else {
					assertUnpaired(t, options, "different times")
				}
			})
		}
	}
}

func TestACreateThatDoesNotFitTheTree(t *testing.T) {
	assertUnpaired(t, Options{Dir: folderOf(t, map[string][]byte{
		"snapshot.5": snapshotOf(nil, storedNode{path: "/a", czxid: 2}), "log.6": logOf(createFrame(6, "/a", 2)),
	})}, "there already")
}

func TestLogsKeptApartMustShowThatTheyBelong(t *testing.T) {
	logs := folderOf(t, map[string][]byte{"log.6": logOf(createFrame(6, "/b", 2))})
	snapshot := func(session znode.SessionID) string {
		return folderOf(t, map[string][]byte{"snapshot.5": snapshotOf([]znode.SessionID{session}, storedNode{path: "/a", czxid: 2})})
	}
	assertUnpaired(t, Options{Dir: snapshot(testSession + 1), LogDir: logs}, "share no write")
	assertNotices(t, open(t, Options{Dir: snapshot(testSession), LogDir: logs}))
}

// twin is the files of a server that did the same work as any other twin, so
// that their zxids agree. The snapshot is its newest, and lastLog what came after.
type twin struct{ all, snapshot, lastLog string }

func runTwin(t *testing.T, keepSession bool) twin {
	t.Helper()
	var options []zktest.Option
	if zktest.UnderTest() == zktest.ZK34 { // it takes no snapshot when it restarts
		options = append(options, zktest.Property("zookeeper.snapCount", "2"))
	}
	server := zktest.Start(t, options...)
	conn := server.Conn(t)
	zktest.Leak(t, conn, "/locks/a", "/locks/b")
	var kept *zk.Conn
	if keepSession {
		kept = server.Conn(t)
	}
	session := znode.SessionID(conn.SessionID())
	conn.Close()
	zktest.Eventually(t, "the session to close", func() bool {
		sessions, _ := open(t, Options{Dir: server.DataDir}).liveSessions()
		_, alive := sessions[session]
		return !alive
	})
	server.Restart()
	if !keepSession {
		kept = server.Conn(t)
	}
	zktest.Eventually(t, "the session to come back", func() bool {
		_, _, err := kept.Exists("/")
		return err == nil
	})
	zktest.Leak(t, kept, "/locks/c")
	server.Kill()

	files, err := listFiles(Options{Dir: server.DataDir})
	require.NoError(t, err)
	copied := func(files ...dataFile) string {
		dir := t.TempDir()
		for _, file := range files {
			writeFile(t, dir, filepath.Base(file.path), readFile(t, file.path))
		}
		return dir
	}
	newest := open(t, Options{Dir: server.DataDir}).replica.pairing.snapshot
	return twin{server.DataDir, copied(newest), copied(logsFrom(files.logs, newest.zxid+1)...)}
}

func TestTwoServersThatDidTheSameWork(t *testing.T) {
	hasDigests := zktest.UnderTest() != zktest.ZK34
	one, other := runTwin(t, false), runTwin(t, false)
	assertNotices(t, open(t, Options{Dir: one.snapshot, LogDir: one.all}))
	assertUnpaired(t, Options{Dir: one.snapshot, LogDir: other.all}, "different times")

	// With the older logs purged, no write is in both files.
	if hasDigests {
		assertNotices(t, open(t, Options{Dir: one.snapshot, LogDir: one.lastLog}))
		assertUnpaired(t, Options{Dir: one.snapshot, LogDir: other.lastLog}, "digests")
		require.NoError(t, os.CopyFS(one.snapshot, os.DirFS(other.lastLog)))
		assertUnpaired(t, Options{Dir: one.snapshot}, "digests")
	} else {
		assertUnpaired(t, Options{Dir: one.snapshot, LogDir: other.lastLog}, "share no write|different times|there already")
	}

	busy := runTwin(t, true)
	assertNotices(t, open(t, Options{Dir: busy.snapshot, LogDir: busy.lastLog}))
}

func TestEveryMemberOfAnEnsemblePairsWithTheOthers(t *testing.T) {
	ensemble := zktest.StartEnsemble(t, zktest.Property("zookeeper.snapCount", "20"))
	leader := ensemble.Leader()
	conn := leader.Conn(t)
	for _, dir := range []string{"/a", "/b", "/c", "/d", "/e", "/f", "/g", "/h"} {
		zktest.Leak(t, conn, dir+"/1")
		zktest.Leak(t, conn, dir+"/2")
	}
	for _, server := range ensemble.Servers {
		zktest.Eventually(t, "the last write to be logged", func() bool {
			return open(t, Options{Dir: server.DataDir}).exists("/h/2")
		})
	}
	for _, server := range ensemble.Servers {
		server.Kill()
	}
	for _, server := range ensemble.Servers {
		store := open(t, Options{Dir: server.DataDir, LogDir: leader.DataDir})
		assert.True(t, store.complete(), store.Notices())
	}
}
