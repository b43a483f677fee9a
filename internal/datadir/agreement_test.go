package datadir

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/recipe"
	"zklocks/internal/recording"
	"zklocks/internal/wire"
	"zklocks/internal/znode"
	"zklocks/model"
	"zklocks/model/modeltest"
)

// randomHistory gives the same transactions to a tree, to a live profiler, to a recorder and to a log.
type randomHistory struct {
	*modeltest.Namespace
	random *rand.Rand
	// live and recorder are nil until listening begins.
	live     *profile.Profiler
	recorder *recording.Recorder
	zxid     znode.Zxid
	frames   [][]byte
	data     map[string]string
}

const lockPath = "/app/l"

// connectedFrom puts the even sessions behind one NAT address. The servers do not list session 5.
func connectedFrom(session znode.SessionID) string {
	switch {
	case session%2 == 0:
		return "203.0.113.1"
	case session == 5:
		return ""
	}
	return fmt.Sprint("10.1.0.", uint64(session))
}

func (h *randomHistory) claim(session znode.SessionID) string {
	return []string{"", "127.0.1.1", fmt.Sprint("10.2.0.", uint64(session)), "web-1", "job 7"}[session%5]
}

func (h *randomHistory) transact(session znode.SessionID, op wire.Op, body []byte, watched znode.Event) {
	h.zxid++
	h.frames = append(h.frames, frameBy(cmp.Or(session, testSession), h.zxid, op, body))
	if h.live != nil {
		h.watch(watched)
	}
}

// watch gives events to those who listen, at the time of the last transaction.
func (h *randomHistory) watch(events ...znode.Event) {
	h.Clock = timeOf(h.zxid).Time()
	for i := range events {
		events[i].Time = h.Clock
	}
	h.live.Apply(events...)
	h.recorder.Apply(events...)
}

// create makes a persistent node for session 0.
func (h *randomHistory) create(path string, session znode.SessionID, data string) {
	dir, _ := znode.Split(path)
	if h.Stats[dir] == nil {
		h.create(dir, 0, "")
	}
	if h.Stats[path] != nil {
		return
	}
	path = h.Create(path, session, data)
	h.data[path] = data
	var body wire.Encoder
	body.Text(path)
	body.Bytes([]byte(data))
	body.ACL(nil)
	body.Bool(session != 0)
	body.Int32(int32(h.Stats[dir].Creates()))
	h.transact(session, wire.OpCreate, body.Buf, znode.Event{
		Kind: znode.Created, Path: path, Known: true, Owner: session, Data: data, Czxid: h.Stats[path].Czxid,
	})
}

func (h *randomHistory) delete(path string) {
	session := h.Stats[path].Owner
	h.Delete(path)
	var body wire.Encoder
	body.Text(path)
	h.transact(session, wire.OpDelete, body.Buf, znode.Event{Kind: znode.Deleted, Path: path})
}

// in lists the children of dir, oldest first.
func (h *randomHistory) in(dir string) []string {
	children := slices.DeleteFunc(slices.Collect(maps.Keys(h.Stats)), func(path string) bool {
		parent, _ := znode.Split(path)
		return parent != dir
	})
	slices.SortFunc(children, func(a, b string) int { return cmp.Compare(h.Stats[a].Czxid, h.Stats[b].Czxid) })
	return children
}

func (h *randomHistory) session() znode.SessionID { return znode.SessionID(1 + h.random.IntN(6)) }

func (h *randomHistory) oneOf(choices ...string) string { return choices[h.random.IntN(len(choices))] }

// stepQueue adds a lock node or a foreign child, or takes one away, more often from the front.
func stepQueue(persistent bool, names ...string) func(*randomHistory) {
	return stepQueueIn(lockPath, persistent, names...)
}

func stepQueueIn(dir string, persistent bool, names ...string) func(*randomHistory) {
	return func(h *randomHistory) {
		children, session := h.in(dir), h.session()
		switch move := h.random.IntN(12); {
		case move == 0:
			h.create(dir+"/"+h.oneOf(".meta", "0", "config", "-x"), 0, "")
		case len(children) > 0 && move < 6:
			h.delete(children[h.random.IntN(1+h.random.IntN(len(children)))])
		case persistent:
			h.create(dir+"/"+h.oneOf(names...), 0, h.claim(session))
		default:
			h.create(dir+"/"+h.oneOf(names...), session, h.claim(session))
		}
	}
}

// stepSemaphore makes the next move of Curator's clients or of kazoo's.
func stepSemaphore(curator bool) func(*randomHistory) {
	gateDir, gateName, leaseDir := lockPath+"-__lock__", modeltest.KazooName, lockPath
	if curator {
		gateDir, gateName, leaseDir = lockPath+"/locks", modeltest.MutexName, lockPath+"/leases"
	}
	return func(h *randomHistory) {
		lease := func(gate string) {
			name, session := fmt.Sprintf("%032x", h.random.Uint64()<<8|0xff), h.Stats[gate].Owner
			if curator {
				name = "_c_" + modeltest.UUID + "-lease-#"
			}
			h.create(leaseDir+"/"+name, session, h.claim(session))
		}
		gate, leases, session := h.in(gateDir), h.in(leaseDir), h.session()
		switch move := h.random.IntN(3); {
		case len(gate) == 0 || move == 0:
			if !curator {
				h.create(leaseDir, 0, "2")
			}
			h.create(gateDir+"/"+gateName+"#", session, h.claim(session))
			if curator && len(gate) == 0 {
				lease(h.in(gateDir)[0])
			}
		case len(leases) > 1 && move == 1:
			h.delete(leases[0])
		case curator:
			h.delete(gate[0])
			if len(gate) > 1 {
				lease(gate[1])
			}
		default:
			lease(gate[0])
			h.delete(gate[0])
		}
	}
}

// stepSolr has the first candidate record its lead, and sometimes leave its record behind.
func stepSolr(h *randomHistory) {
	const election, record = "/app/collections/c/leader_elect/s/election", "/app/collections/c/leaders/s/leader"
	candidates := h.in(election)
	switch move := h.random.IntN(4); {
	case len(candidates) == 0 || move == 0:
		session := znode.SessionID(100 + h.zxid)
		h.create(fmt.Sprintf("%s/%d-core_node1-n_#", election, uint64(session)), session, "")
	case move == 1:
		h.delete(candidates[0])
	case h.Stats[record] == nil:
		h.create(record, h.Stats[candidates[0]].Owner, "")
	default:
		h.delete(record)
	}
}

// stepNode makes or deletes one of a few nodes with fixed names. Where there is data for it, that replaces the client's claim.
func stepNode(persistent bool, dir string, names []string, data ...string) func(*randomHistory) {
	return func(h *randomHistory) {
		path, session := dir+"/"+h.oneOf(names...), h.session()
		written := h.claim(session)
		if len(data) > 0 {
			written = h.oneOf(data...)
		}
		switch {
		case h.Stats[path] != nil:
			h.delete(path)
		case persistent:
			h.create(path, 0, written)
		default:
			h.create(path, session, written)
		}
	}
}

// stepAccumulo gives each server a port, without which a recording would not keep its host.
func stepAccumulo(h *randomHistory) {
	if queue := h.in(lockPath); len(queue) > 0 && h.random.IntN(2) == 0 {
		h.delete(h.oneOf(queue...))
		return
	}
	h.create(lockPath+"/zlock-#", h.session(), "TSERV_CLIENT="+h.oneOf("ts1", "ts2")+":9997")
}

// stepPatroni has a scope that only the siblings of its leader key give away.
func stepPatroni(h *randomHistory) {
	h.create(lockPath+"/members", 0, "")
	h.create(lockPath+"/config", 0, "{}")
	stepNode(false, lockPath, []string{"leader"}, "pg1", "pg2")(h)
}

// answer is what a source says of one lock node.
type answer struct {
	role   recipe.Role
	host   string
	recipe *recipe.Recipe
}

func answersOf(tree *model.Tree) map[string]answer {
	answers := map[string]answer{}
	tree.Read(func(v model.View) {
		for row, lock := range v.Locks() {
			for _, c := range lock.Queue() {
				answers[row.Path()+" "+c.Name] = answer{c.Role, v.Member(&c).Host, c.Recipe}
			}
		}
	})
	return answers
}

// requireAgreement wants the same holders, hosts and waiters. A source that began late may not know a role that the tree does.
func requireAgreement(t *testing.T, tree map[string]answer, profiler *profile.Profiler, fromStart bool, what string) {
	t.Helper()
	unmatched := maps.Clone(tree)
	for _, a := range profiler.Open() {
		key := a.Lock + " " + a.Node
		want, found := tree[key]
		if !found && a.Recipe.ID == recipe.CuratorSemaphore && !a.Held() {
			continue // the tree shows the front waiter by its lease
		}
		require.True(t, found, "%s: the tree lacks %s", what, key)
		delete(unmatched, key)
		require.Equal(t, want.host, a.Host, "%s: the host of %s", what, key)
		require.Equal(t, want.recipe.ID, a.Recipe.ID, "%s: the recipe of %s", what, key)
		require.Equal(t, want.recipe.Election, a.Recipe.Election, "%s: %s is in an election", what, key)
		switch {
		case want.role == recipe.RoleUnknown && a.Held() && a.Recipe.Generic && a.Recipe.NoWaiters:
			// It held alone, and the profiler never takes a hold back when numbered nodes come.
		case want.role == recipe.RoleUnknown && !a.Held() && a.Mode == recipe.Shared:
			// The profiler judges a waiting reader again only when it is the first that waits.
		case a.Held():
			require.Equal(t, recipe.Holder, want.role, "%s: %s holds", what, key)
		case !a.Unjudged:
			require.Equal(t, recipe.Waiter, want.role, "%s: %s waits", what, key)
		case fromStart:
			require.NotEqual(t, recipe.Holder, want.role, "%s: %s is unjudged", what, key)
		}
	}
	for key, missing := range unmatched {
		frontLease := missing.role == recipe.Waiter && strings.Contains(key, "-lease-")
		hasNoAttempts := missing.recipe.HeldByData()
		require.True(t, missing.role == recipe.RoleUnknown || frontLease || hasNoAttempts, "%s: only the tree has %s", what, key)
	}
}

func (h *randomHistory) snapshot() []byte {
	var nodes []storedNode
	for _, path := range slices.Sorted(maps.Keys(h.Stats))[1:] {
		stat := h.Stats[path]
		nodes = append(nodes, storedNode{path, stat.Czxid, stat.Pzxid, int32(stat.Creates()), stat.Owner, []byte(h.data[path]), 0})
	}
	return snapshotOf(nil, nodes...)
}

func TestTheTreeTheLiveProfilerTheRecordingAndTheLogsAgree(t *testing.T) {
	const curator, hex = "_c_" + modeltest.UUID, modeltest.Hex32
	queue := func(names ...string) func(*randomHistory) { return stepQueue(false, names...) }
	layouts := map[string]func(*randomHistory){
		"Curator mutex": queue(curator + "-lock-#"), "Curator read/write": queue(curator+"-__READ__#", curator+"-__WRIT__#"),
		"Curator latch": queue(curator + "-latch-#"), "Curator semaphore": stepSemaphore(true),
		"kazoo": queue(hex+"__lock__#", hex+"__rlock__#"), "kazoo, persistent": stepQueue(true, hex+"__lock__#"), "kazoo semaphore": stepSemaphore(false),
		"go-zookeeper": queue("_c_" + hex + "-lock-#"), "Curator beside kazoo": queue(curator+"-lock-#", hex+"__lock__#"),
		"WriteLock": queue("x-7-#"), "LeaderElectionSupport": queue("n_#"),
		".NET": queue("lock-#"), ".NET read/write": queue("read-#", "write-#"), ".NET semaphore": queue("semaphore-#"),
		"Hive": queue("LOCK-SHARED-#", "LOCK-SEMI_SHARED-#", "LOCK-EXCLUSIVE-#"), "Hive, persistent": stepQueue(true, "LOCK-SHARED-#", "LOCK-EXCLUSIVE-#"),
		"Accumulo": stepAccumulo, "Accumulo table": stepQueue(true, "flock#READ~1~a~b##", "flock#WRITE~2~a~b##"),
		"Solr": stepSolr, "Solr API": queue("R_#", "W_#"),
		"Ruby": queue("sh#", "ex#"), "Ruby semaphore": queue("sem#"), "Ruby election": queue("ballot#"),
		"Mesos": queue("json.info_#"), "DistributedLog": queue("member_a_#"), "Hadoop": queue("ActiveStandbyElectorLock"),
		"Vitess": stepQueueIn(lockPath+"/locks", false, "#"), "Vault": stepQueueIn("/vault/core/_lock", false, "_c_"+hex+"-lock-#"),
		"Patroni": stepPatroni, "Kafka": stepNode(false, "/kafka", []string{"controller"}, `{"version":2,"brokerid":1}`),
		"kazoo lease": stepNode(true, lockPath, []string{"lease_holder"},
			`{"version":1,"holder":"web1","end":"2100-01-01T00:00:00"}`, `{"version":1,"holder":"web2","end":"2001-01-01T00:00:00"}`),
		"ShedLock":               stepNode(true, "/timers", []string{"mail", "billing"}, "2100-01-01T00:00:00.000Z", "2001-01-01T00:00:00.000Z"),
		"Iceberg":                stepNode(true, "/iceberg/flink/maintenance/locks/t", []string{"task", "recovery"}, "\x00\x00\x00\x01", "\x00\x00\x00\x00"),
		"members in an election": stepQueueIn("/etl/election", false, "member_#"),
		"election of a mutex":    queue(curator + "-lock-#"), "election of unknown nodes": queue("req-#"),
		"election of a semaphore": stepSemaphore(false), "election of one node": stepNode(false, "/app", []string{"l"}),
		"home-made": queue("job-lock-#", "job-read-lock-#"),
		"assumed":   queue("req-#"), "assumed, persistent": stepQueue(true, "req-#"), "assumed, unnumbered": queue("a", "b", "c"),
	}
	for name, step := range layouts {
		t.Run(name, func(t *testing.T) {
			options := model.Options{Root: "/"}
			switch {
			case strings.HasPrefix(name, "assumed"):
				options.AssumeLock = model.Globs{lockPath}
			case strings.HasPrefix(name, "election of"):
				options.AssumeElection = model.Globs{lockPath}
			}
			for seed := range uint64(6) {
				playRandomHistory(t, seed, options, step)
			}
		})
	}
}

func playRandomHistory(t *testing.T, seed uint64, treeOptions model.Options, step func(*randomHistory)) {
	h := &randomHistory{Namespace: modeltest.New(t), random: rand.New(rand.NewPCG(seed, 1)), data: map[string]string{}}
	h.Clock = timeOf(0).Time()
	h.RescanWith(treeOptions)
	census := model.Census{Connections: map[znode.SessionID]model.Connection{}}
	for session := znode.SessionID(1); session < 300; session++ {
		if host := connectedFrom(session); host != "" {
			census.Connections[session] = model.Connection{Host: host}
		}
	}
	h.SetCensus(census)
	newProfiler := func() *profile.Profiler { return profile.New(profile.Options{Setup: h.Setup(), Host: h.HostOf}) }

	// Half of the histories are joined late: by a watch that starts then, and by files whose older logs are gone.
	const steps = 40
	joinAt, files := int(seed%2)*steps/2, map[string][]byte{}
	var firstLogged znode.Zxid
	memory := recording.NewMemory(1 << 20)
	for i := range steps {
		if i == joinAt {
			h.live = newProfiler()
			existing, _ := h.LockNodes()
			h.recorder = recording.NewRecorder(h.Tree, recording.Options{Store: memory, Now: func() time.Time { return h.Clock }})
			h.watch(append(existing, znode.Event{Kind: znode.Tick})...)
			files[fmt.Sprintf("snapshot.%x", int64(h.zxid))] = h.snapshot()
			h.frames, firstLogged = nil, h.zxid+1
		}
		step(h)
		if h.live == nil {
			continue
		}
		what, answers := fmt.Sprintf("seed %d, step %d, with %q", seed, i, h.in(lockPath)), answersOf(h.Tree)
		requireAgreement(t, answers, h.live, joinAt == 0, "live, "+what)
		if i%8 != 7 || len(h.frames) == 0 {
			continue
		}
		files[fmt.Sprintf("log.%x", int64(firstLogged))] = logOf(h.frames...)
		logged := newProfiler()
		_, err := Events(t.Context(), Options{Dir: folderOf(t, files), Setup: h.Setup()}, past.Window{}, func(e *znode.Event) {
			if e.Owner == 0 {
				e.By = 0 // a tree does not know who made a persistent node, so it has no session to find a host by
			}
			logged.Apply(*e)
		})
		require.NoError(t, err)
		requireAgreement(t, answers, logged, joinAt == 0, "logs, "+what)

		h.watch(znode.Event{Kind: znode.Tick})
		h.recorder.Flush()
		reader := recording.Reader{Sources: []recording.Source{memory}, Root: "/"}
		recorded := newProfiler()
		_, err = reader.Events(t.Context(), time.Time{}, time.Time{}, func(e *znode.Event) { recorded.Apply(*e) })
		require.NoError(t, err)
		requireAgreement(t, answers, recorded, joinAt == 0, "recorded events, "+what)
		requireSameLocks(t, answers, answersOf(h.recordedTree(t, reader, treeOptions)), "recorded tree, "+what)
	}
}

// recordedTree is the tree that a recording gives for the present moment.
func (h *randomHistory) recordedTree(t *testing.T, reader recording.Reader, options model.Options) *model.Tree {
	moment, err := reader.At(h.Clock)
	require.NoError(t, err)
	options.Now = func() time.Time { return h.Clock }
	tree := model.New(options)
	var updates []znode.Update
	moment.Walk(func(dir, name string, stat znode.Stat, data []byte) {
		updates = append(updates, znode.Update{Dir: dir, Name: name, Stat: stat, Data: data})
	})
	require.NoError(t, tree.Apply(updates))
	tree.SetCensus(moment.Census(tree))
	return tree
}

// requireSameLocks compares two trees. The one that was not there all along may not know a role.
func requireSameLocks(t *testing.T, live, recorded map[string]answer, what string) {
	t.Helper()
	for key, want := range live {
		got, found := recorded[key]
		if want.role == recipe.RoleUnknown || found && got.role == recipe.RoleUnknown {
			continue
		}
		require.True(t, found, "%s: the recording lacks %s", what, key)
		require.Equal(t, want.recipe.Title, got.recipe.Title, "%s: the recipe of %s", what, key)
		require.Equal(t, want.role, got.role, "%s: the role of %s", what, key)
		require.Equal(t, want.host, got.host, "%s: the host of %s", what, key)
	}
	for key := range recorded {
		require.Contains(t, live, key, what)
	}
}
