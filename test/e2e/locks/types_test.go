package locks

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/model/modeltest"
	"zklocks/test/zktest"
)

// quickReaper leaves a loaded machine a few seconds in which to stall before a container looks overdue.
const quickReaper = 3 * time.Second

// startDefault is a server that allows only srvr, as by default.
func startDefault(t *testing.T, opts ...zktest.Option) *audit {
	server := zktest.Start(t, append(opts, zktest.Reaper(quickReaper), zktest.FourLetterWords("srvr"))...)
	return newAudit(t, server, quickReaper, server.Addr)
}

func hasContainers(server *zktest.Server) bool { return server.Release != zktest.ZK34 }

func TestTypesAfterOrdinaryOperations(t *testing.T) {
	t.Parallel()
	a := startDefault(t)
	curator := zktest.Curator(t, a.server.Addr)
	old := curator.Session(zktest.PersistentParents())
	if hasContainers(a.server) {
		a.ordinaryOperations(old, curator.Session())
	} else {
		a.ordinaryOperations(old, nil)
	}
}

// ordinaryOperations takes a Curator session that makes persistent parents, and one that makes containers if the server has them.
func (a *audit) ordinaryOperations(old, upgraded *zktest.Session) {
	made := 0
	use := func(session *zktest.Session, count int) (parents []string) {
		for range count {
			made++
			parents = append(parents, fmt.Sprint(a.root, "/orders/order-", made))
			require.True(a, session.Try(parents[len(parents)-1]))
		}
		return parents
	}

	a.Log("clients that never make containers")
	for name, client := range map[string]*zktest.Client{"kazoo": zktest.Kazoo(a, a.server.Addr), "gozk": zktest.GoZK(a, a.server.Addr)} {
		session := client.Session()
		var locks []string
		// On a slow machine a client may not use its first parent at once.
		zktest.Eventually(a.T, name+"'s parent to show its type while it is held", func() bool {
			locks = append(locks, fmt.Sprint(a.root, "/", name, "/job-", len(locks)))
			session.Request(zktest.Mutex, locks[len(locks)-1])
			labels := a.check()
			return slices.ContainsFunc(locks, func(lock string) bool { return strings.HasPrefix(labels[lock], "PERSISTENT") })
		})
	}

	a.Log("two sweeps by another process, and the leak goes on")
	journal := filepath.Join(a.TempDir(), "sweep.jsonl")
	swept := use(old, 10)
	for _, into := range []string{journal, journal + "2"} {
		a.awaitEmptyFor(quickReaper/2, use(old, 10)[9])
		a.succeed("sweep", a.root+"/orders", "--min-idle", "0s", "--assume-lock", a.root+"/orders/*", "--journal", into, "--yes")
	}

	a.Log("deleteall, and the leak goes on")
	doomed := use(old, 10)
	a.awaitEmptyFor(quickReaper/2, doomed[9])
	for _, path := range append(doomed, a.root+"/orders") {
		require.NoError(a, a.conn.Delete(path, -1))
	}
	leaked := use(old, 20)
	a.awaitPersistent(leaked...)
	if upgraded == nil {
		a.succeed("restore", journal, "--yes")
		a.awaitPersistent(swept...)
		return
	}

	a.Log("the client is upgraded")
	var next time.Time
	zktest.Eventually(a.T, "new parents to read as containers", func() bool {
		if time.Now().After(next) {
			use(upgraded, 1)
			next = time.Now().Add(quickReaper / 6)
		}
		return a.check()[fmt.Sprint(a.root, "/orders/order-", made)] == "CONTAINER?"
	})
	upgraded.Request(zktest.Mutex, leaked[0])
	a.awaitPersistent(leaked...)

	a.Log("the upgraded client uses parents that restore and ensure made")
	ensured := a.root + "/orders/order-9999"
	a.succeed("restore", journal, "--yes")
	a.succeed("ensure", ensured, "--yes")
	a.awaitEmptyFor(quickReaper/6, ensured)
	require.True(a, upgraded.Try(swept[0]))
	require.True(a, upgraded.Try(ensured))
	a.awaitPersistent(swept[0], ensured)
}

// A job that runs once a minute keeps the beat of a default reaper.
func TestSweepsOnTheReapersBeatAreNotTakenForIt(t *testing.T) {
	t.Parallel()
	a := startDefault(t)
	old := zktest.Curator(t, a.server.Addr).Session(zktest.PersistentParents())
	beat := time.NewTicker(quickReaper)
	defer beat.Stop()
	for round := range 4 {
		var deletes []any
		for _, parent := range modeltest.NumberedPaths(fmt.Sprint(a.root, "/orders/order-", round+1), 5) {
			require.True(t, old.Try(parent))
			deletes = append(deletes, &zk.DeleteRequest{Path: parent, Version: -1})
		}
		zktest.Eventually(t, "the beat", func() bool {
			a.check()
			select {
			case <-beat.C:
				return true
			default:
				return false
			}
		})
		_, err := a.conn.Multi(deletes...)
		require.NoError(t, err)
	}
}

// burst leaves containers that were used and are empty.
func (a *audit) burst(paths []string) {
	for _, path := range paths {
		zktest.MakeContainer(a.T, a.conn, path)
	}
	var uses []any
	for _, path := range paths {
		uses = append(uses,
			&zk.CreateRequest{Path: path + "/lock", Acl: zk.WorldACL(zk.PermAll)}, &zk.DeleteRequest{Path: path + "/lock", Version: -1})
	}
	_, err := a.conn.Multi(uses...)
	require.NoError(a, err)
	a.create(a.root+"/after", "proves since when they are empty", 0)
}

func TestTypesBehindAReaperWithABacklog(t *testing.T) {
	t.Parallel()
	a := startDefault(t)
	leaked := modeltest.NumberedPaths(a.root+"/jobs/leaked-", 100)
	zktest.Leak(t, a.conn, leaked...)
	if hasContainers(a.server) {
		a.burst(modeltest.NumberedPaths(a.root+"/jobs/job-", 1500)) // nine seconds of work
	}
	var next time.Time
	zktest.Eventually(t, "the containers to go", func() bool {
		if a.check(); time.Now().Before(next) {
			return false
		}
		next = time.Now().Add(time.Second / 2)
		counts := a.checkOneLook()
		return counts["persistent"]+counts["unknown"] <= len(leaked)+1
	})
	a.awaitPersistent(leaked...)
}

func TestTypesAcrossAChangeOfLeader(t *testing.T) {
	t.Parallel()
	ensemble := zktest.StartEnsemble(t, zktest.Reaper(quickReaper), zktest.FourLetterWords("srvr"))
	servers := ensemble.Servers
	a := newAudit(t, servers[0], quickReaper, servers[0].Addr, servers[1].Addr, servers[2].Addr)
	leaked := modeltest.NumberedPaths(a.root+"/jobs/leaked-", 10)
	zktest.Leak(t, a.conn, leaked...)
	if hasContainers(a.server) {
		a.burst(modeltest.NumberedPaths(a.root+"/jobs/job-", 50))
	}
	a.check()

	t.Log("there is no leader for longer than a container can last")
	for _, server := range servers {
		server.Kill()
	}
	down := time.Now()
	zktest.Eventually(t, "the outage to last", func() bool { return a.check() != nil && time.Since(down) > 5*quickReaper/2 })
	ensemble.Revive()
	a.openFiles()
	zktest.Eventually(t, "every leaked parent to have its type at one look", func() bool {
		a.check()
		return a.checkOneLook()["persistent"] == len(leaked)
	})
	a.awaitPersistent(leaked...)
}

func (w world) types(t *testing.T) {
	w.run(t, "container that was never used", func(s scene) {
		zktest.MakeContainer(s.T, s.conn, s.root+"/a")
		r := s.row(s.root+"/a", "--reap-interval", "1ms")
		assert.Equal(s, []string{"unused", "unknown"}, []string{r.State, r.Type})
		assert.Contains(s, r.Reason, "maxNeverUsedIntervalMs")
	})
}
