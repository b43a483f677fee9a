package datadir

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"zklocks/internal/znode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sampleNames() []string {
	return []string{"3.4.14", "3.8.0", "3.8.0-gz", "3.8.0-snappy", "3.9.5"}
}

func open(t testing.TB, options Options) *Store {
	t.Helper()
	store, err := Open(t.Context(), options)
	require.NoError(t, err)
	return store
}

// copySample gives a version-2 folder that the test may change.
func copySample(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name, "version-2"))))
	return dir
}

func readFile(t testing.TB, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return content
}

func writeFile(t testing.TB, dir, name string, content []byte) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
}

func assertMatchesSample(t *testing.T, store *Store, name string) {
	t.Helper()
	var rows []string
	store.Walk(func(dir, name string, stat znode.Stat, _ []byte) {
		record, ok := store.Lookup(znode.Join(dir, name))
		require.True(t, ok)
		kind := strings.Replace(record.Type.String(), "unknown", "ephemeral", 1)
		rows = append(rows, fmt.Sprintf("%s\t%s\t%#x\t%s\t%s\t%d\t%d",
			znode.Join(dir, name), kind, uint64(stat.Owner), stat.Czxid, stat.Pzxid, stat.Cversion, stat.NumChildren))
	})
	expected := strings.Split(strings.TrimSpace(string(readFile(t, "testdata", name, "expected.tsv"))), "\n")
	assert.ElementsMatch(t, expected[1:], rows)
}

func TestSamplesGiveWhatTheirServersReported(t *testing.T) {
	for _, name := range sampleNames() {
		t.Run(name, func(t *testing.T) {
			store := open(t, Options{Dir: filepath.Join("testdata", name), Root: "/dlock"})
			assertMatchesSample(t, store, name)
			assert.Empty(t, store.Notices())
			assert.True(t, store.complete())

			_, asOf := store.AsOf()
			abandoned, _ := store.Lookup("/dlock/late/abandoned")
			assert.Equal(t, asOf, abandoned.ChildrenChanged.Time(), "the last transaction closed its holder's session")
			leaked, _ := store.Lookup("/dlock/early/leaked")
			assert.WithinRange(t, leaked.ChildrenChanged.Time(), asOf.Add(-time.Minute), asOf, "from a log older than the snapshot")
			sessions, all := store.liveSessions()
			assert.True(t, all)
			store.Walk(func(_, _ string, stat znode.Stat, _ []byte) {
				if stat.Owner != 0 {
					assert.Equal(t, 30*time.Second, sessions[stat.Owner])
				}
			})
			assert.Len(t, sessions, 2)
		})
	}
}

func TestLogsKeptApart(t *testing.T) {
	snapshots, logs := copySample(t, "3.8.0"), t.TempDir()
	for _, name := range []string{"log.1", "log.85"} {
		require.NoError(t, os.Rename(filepath.Join(snapshots, name), filepath.Join(logs, name)))
	}
	for _, dir := range []string{snapshots, filepath.Join(snapshots, "snapshot.83")} {
		assertMatchesSample(t, open(t, Options{Dir: dir, LogDir: logs, Root: "/dlock"}), "3.8.0")
	}
	assertNotices(t, open(t, Options{Dir: snapshots}), "--data-log-dir")
}

func TestLoneSnapshotUnderAnyName(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "from-prod", readFile(t, "testdata/3.8.0/version-2/snapshot.83"))
	store := open(t, Options{Dir: filepath.Join(dir, "from-prod")})

	var newest znode.Stat
	store.Walk(func(_, _ string, stat znode.Stat, _ []byte) {
		if stat.Mzxid > newest.Mzxid {
			newest = stat
		}
	})
	zxid, at := store.AsOf()
	assert.Equal(t, newest.Mzxid, zxid)
	assert.Equal(t, newest.Mtime.Time(), at)
	assert.True(t, store.exists("/dlock/early"))
	assert.False(t, store.exists("/dlock/late"))
	assert.Empty(t, store.Notices())
}

func TestOnlyRootIsKept(t *testing.T) {
	store := open(t, Options{Dir: "testdata/3.8.0", Root: "/dlock/late/missing"})
	assert.True(t, store.exists("/dlock/late"))
	assert.False(t, store.exists("/dlock/late/missing"))
	assert.False(t, store.exists("/dlock/early"))
	_, found := store.Lookup("/dlock")
	assert.False(t, found, "an ancestor's record would be out of date")
	store.Walk(func(dir, name string, _ znode.Stat, _ []byte) { t.Errorf("visited %s", znode.Join(dir, name)) })
}

func TestWalkVisitsParentsFirst(t *testing.T) {
	seen := map[string]bool{}
	open(t, Options{Dir: "testdata/3.9.5"}).Walk(func(dir, name string, _ znode.Stat, _ []byte) {
		assert.True(t, seen[dir] || len(seen) == 0 && dir == "/" && name == "", "%q in %q", name, dir)
		seen[znode.Join(dir, name)] = true
	})
	assert.True(t, seen["/zookeeper/config"])
}

// assertNotices expects one notice for each part, in order.
func assertNotices(t *testing.T, store *Store, parts ...string) {
	t.Helper()
	notices := store.Notices()
	require.Len(t, notices, len(parts))
	for i, part := range parts {
		assert.Contains(t, notices[i], part)
	}
}

func (s *Store) exists(path string) bool { return s.replica.tree.find(path) != nil }

func (s *Store) complete() bool { return !s.replica.doubtful }
