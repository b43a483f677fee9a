package datadir

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/znode"
	"zklocks/test/zktest"
)

const trafficRoot = "/traffic"

// randomRequest works on so few names that they keep colliding, going and
// coming back. A name's first letter is its type. Failures are part of the test.
func randomRequest(conn *zk.Conn, random *rand.Rand, initials string) {
	path := trafficRoot
	for range 1 + random.IntN(3) {
		path += fmt.Sprintf("/%c%d", initials[random.IntN(len(initials))], random.IntN(2))
	}
	data, acl := bytes.Repeat([]byte{byte(random.Uint32())}, []int{0, 9, 3000}[random.IntN(3)]), zk.WorldACL(zk.PermAll)
	create := func(path string, flags int32) *zk.CreateRequest {
		return &zk.CreateRequest{Path: path, Data: data, Acl: acl, Flags: flags}
	}
	_, name := znode.Split(path)
	switch action := random.IntN(10); {
	case action < 4 && name[0] == 'c':
		_, _ = conn.CreateContainer(path, data, zk.FlagContainer, acl)
	case action < 4 && name[0] == 't':
		_, _ = conn.CreateTTL(path, data, zk.FlagTTL, acl, time.Hour)
	case action < 4 && name[0] == 'e':
		_, _ = conn.Create(path, data, zk.FlagEphemeral, acl)
	case action < 4:
		_, _ = conn.Create(path, data, zk.FlagPersistent, acl)
	case action < 6:
		_ = conn.Delete(path, -1)
	case action == 6:
		_, _ = conn.Set(path, data, -1)
		_, _ = conn.SetACL(path, acl, -1)
	case action == 7:
		_, _ = conn.Create(path+"/e-", data, zk.FlagEphemeralSequential, acl)
	default:
		last, flags := "p0", int32(zk.FlagPersistent)
		if strings.Contains(initials, "c") {
			last, flags = "c0", zk.FlagContainer
		}
		_, _ = conn.Multi(create(path+"/p9", zk.FlagPersistent), create(path+"/p9/e9", zk.FlagEphemeral),
			&zk.DeleteRequest{Path: path + "/p9/e9", Version: -1}, &zk.DeleteRequest{Path: path + "/p9", Version: -1},
			create(path+"/"+last, flags), &zk.SetDataRequest{Path: path, Data: data, Version: -1},
			&zk.CheckVersionRequest{Path: path, Version: int32(random.IntN(2)) - 1})
	}
}

func serverTree(t *testing.T, conn *zk.Conn) map[string]walked {
	t.Helper()
	nodes := map[string]walked{}
	for path, n := range zktest.Dump(t, conn, trafficRoot) {
		s := n.Stat
		nodes[path] = walked{data: string(n.Data[:min(len(n.Data), maxDataKept)]), stat: znode.Stat{
			Czxid: znode.Zxid(s.Czxid), Mzxid: znode.Zxid(s.Mzxid), Pzxid: znode.Zxid(s.Pzxid),
			Ctime: znode.Millis(s.Ctime), Mtime: znode.Millis(s.Mtime), Owner: znode.SessionID(s.EphemeralOwner),
			Version: s.Version, Cversion: s.Cversion, Aversion: s.Aversion, DataLength: s.DataLength, NumChildren: s.NumChildren,
		}}
	}
	return nodes
}

// mirror keeps Records by what Poll reports alone.
type mirror map[string]znode.Record

func (m mirror) update(store *Store, paths []string) {
	for _, path := range paths {
		if record, ok := store.Lookup(path); ok {
			m[path] = record
		} else {
			delete(m, path)
		}
	}
}

func mirrorOf(store *Store) mirror {
	m := mirror{}
	store.Walk(func(dir, name string, _ znode.Stat, _ []byte) { m.update(store, []string{znode.Join(dir, name)}) })
	return m
}

func TestFilesMatchServerKilledUnderRandomTraffic(t *testing.T) {
	const clients, rounds, requestsPerRound = 4, 3, 1200
	server := zktest.Start(t, zktest.Reaper(time.Hour),
		zktest.Property("zookeeper.snapCount", "200"), zktest.Property("zookeeper.extendedTypesEnabled", "true"))
	initials, typesMade := "ppctte", 4
	if server.Release == zktest.ZK34 { // it has no containers and no TTL nodes
		initials, typesMade = "ppe", 2
	}
	setUp := server.Conn(t)
	zktest.MakePath(t, setUp, trafficRoot)
	// Ballast keeps each snapshot busy while the traffic goes on.
	var ballast []string
	for i := range 2000 {
		ballast = append(ballast, fmt.Sprintf("%s/p0/ballast/p%d", trafficRoot, i))
	}
	zktest.Leak(t, setUp, ballast...)

	options := Options{Dir: server.DataDir, Root: trafficRoot}
	following := open(t, options)
	followed := mirrorOf(following)
	var requests atomic.Int64
	var traffic sync.WaitGroup
	var roundsEnded atomic.Int64
	t.Cleanup(func() { roundsEnded.Store(rounds) })
	for round := range int64(rounds) {
		for client := range clients {
			conn, random := server.Conn(t), rand.New(rand.NewPCG(uint64(round), uint64(client)))
			traffic.Go(func() {
				defer conn.Close() // go-zookeeper races if it is closed under a request
				for ; roundsEnded.Load() <= round && conn.State() == zk.StateHasSession; requests.Add(1) {
					randomRequest(conn, random, initials)
					following.Lookup(trafficRoot)
				}
			})
		}
		// The sessions of each round close amid the traffic of the next.
		roundsEnded.Store(round)
		target := requests.Load() + requestsPerRound
		zktest.Eventually(t, "a round of traffic", func() bool {
			followed.update(following, poll(t, following))
			return requests.Load() >= target
		})
	}
	server.Kill()
	roundsEnded.Store(rounds)
	traffic.Wait()

	crashed := t.TempDir()
	require.NoError(t, os.CopyFS(crashed, os.DirFS(filepath.Join(server.DataDir, "version-2"))))
	followed.update(following, poll(t, following))
	if server.Release == zktest.ZK34 {
		// From a fuzzy snapshot it gets the pzxid of a parent wrong whose child the snapshot lacks.
		snapshots, err := filepath.Glob(filepath.Join(server.DataDir, "version-2", "snapshot.*"))
		require.NoError(t, err)
		for _, snapshot := range snapshots {
			require.NoError(t, os.Remove(snapshot))
		}
	}
	server.Restart()
	want := serverTree(t, server.Conn(t))

	assert.Equal(t, want, treeOf(following))
	assert.True(t, following.complete(), following.Notices())
	assert.Equal(t, mirrorOf(following), followed)
	types := map[byte]znode.NodeType{'p': znode.TypePersistent, 'c': znode.TypeContainer, 't': znode.TypeTTL}
	seen := map[znode.NodeType]bool{}
	for path, record := range followed {
		_, name := znode.Split(path)
		if path != trafficRoot && !strings.Contains(path, "ballast") {
			assert.Equal(t, types[name[0]], record.Type, path)
			seen[record.Type] = true
		}
	}
	assert.Len(t, seen, typesMade, "the traffic left every type of node")

	checkThePast(t, crashed)
	checkParts(t, crashed)

	// Every snapshot must lead to the same place.
	files, err := listFiles(Options{Dir: crashed})
	require.NoError(t, err)
	require.Greater(t, len(files.snapshots), rounds)
	for _, snapshot := range slices.Backward(files.snapshots) {
		store := open(t, Options{Dir: crashed, LogDir: crashed, Root: trafficRoot})
		require.True(t, store.complete(), store.Notices())
		require.Equal(t, want, treeOf(store), snapshot.path)
		records := mirrorOf(store)
		for path, record := range records {
			// Before 3.6 the end of a session names no nodes. If the snapshot already
			// lacks one, the hand-over is dated up to the time of its writing too early.
			early := followed[path].BecameFirst - record.BecameFirst
			missedSessionsEnd := server.Release < zktest.ZK36 && early > 0 && early < 1000
			if record.BecameFirst == 0 || missedSessionsEnd { // a hand-over from before the snapshot has no date
				record.BecameFirst = followed[path].BecameFirst
			}
			if record.LastChild.Name == "" { // nor has a child that went before it a name
				record.LastChild = followed[path].LastChild
			}
			records[path] = record
		}
		require.Equal(t, followed, records, snapshot.path)
		alive, _ := following.liveSessions()
		sessions, all := store.liveSessions()
		require.True(t, all, snapshot.path)
		require.Equal(t, alive, sessions, snapshot.path)
		require.NoError(t, os.Remove(snapshot.path))
	}
}

func withContainers() zktest.Release {
	if zktest.UnderTest() == zktest.ZK34 {
		return zktest.ZK38
	}
	return zktest.UnderTest()
}

func TestPollSeesTheReaper(t *testing.T) {
	// 3.4 has no reaper, so Debian's release stands in for it.
	server := zktest.Start(t, zktest.Version(withContainers()), zktest.Reaper(100*time.Millisecond))
	conn, store := server.Conn(t), open(t, Options{Dir: server.DataDir, Root: "/locks"})
	zktest.MakePath(t, conn, "/locks")
	_, err := conn.CreateContainer("/locks/a", nil, zk.FlagContainer, zk.WorldACL(zk.PermAll))
	require.NoError(t, err)
	zktest.MakePath(t, conn, "/locks/a/holder")
	assert.Equal(t, []string{"/locks", "/locks/a", "/locks/a/holder"}, poll(t, store))

	require.NoError(t, conn.Delete("/locks/a/holder", -1))
	zktest.Eventually(t, "the container to go", func() bool {
		return slices.Contains(poll(t, store), "/locks") && !store.exists("/locks/a")
	})
}
