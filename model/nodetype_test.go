package model_test

import (
	"fmt"
	"testing"
	"time"

	"zklocks/internal/znode"
	"zklocks/model"
	"zklocks/model/modeltest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// With the default interval, the reaper of a server with 5,000 nodes can need 90 seconds.
const serverNodes, outlives = 5000, 3 * time.Minute

// typed is a namespace on such a server.
type typed struct {
	*modeltest.Namespace
	made int
}

func watched(t *testing.T) *typed {
	f := &typed{Namespace: modeltest.New(t)}
	f.Create("/l/other", 0, "x")
	f.look()
	f.Follow(time.Second)
	return f
}

// look starts a new tree, as each run does.
func (f *typed) look() {
	f.Rescan("/l")
	f.Connect(serverNodes)
}

func (f *typed) label(path string) string { return f.At(path).Type.Label() }

// leak leaves a parent whose idle time a later node proves.
func (f *typed) leak(paths ...string) {
	f.Drain(paths...)
	f.made++
	f.Create(fmt.Sprint("/l/witness-", f.made), 0, "x")
}

// use has a client lock and unlock a new name, and returns the parent.
func (f *typed) use(nodeName string) string {
	f.made++
	parent := fmt.Sprint("/l/jobs/job-", f.made)
	node := f.Create(parent+"/"+nodeName+"#", 1, "")
	f.ObserveCreates([]string{node})
	f.Delete(node)
	return parent
}

// passes has Curator use a name, which remove then takes, once in each period.
func (f *typed) passes(count int, period time.Duration, remove func(parent string)) {
	for range count {
		parent := f.use(modeltest.MutexName)
		f.Follow(period - 5*time.Second)
		remove(parent)
		f.Follow(5 * time.Second)
	}
}

func (f *typed) reap(parent string) { f.Delete(parent) }

// batches has Curator use several names in each minute, which then go with those gaps between them.
func (f *typed) batches(count int, gaps ...time.Duration) {
	for range count {
		parents := []string{f.use(modeltest.MutexName)}
		for range gaps {
			parents = append(parents, f.use(modeltest.MutexName))
		}
		f.Follow(55 * time.Second)
		deletions := []model.Deletion{{Path: parents[0], At: f.Clock}}
		for i, gap := range gaps {
			deletions = append(deletions, model.Deletion{Path: parents[i+1], At: deletions[i].At.Add(gap)})
		}
		f.Delete(parents...)
		f.ObserveDeletions(deletions)
		f.Follow(5 * time.Second)
	}
}

func TestAParentOutlivesTheReaperAfterTwiceItsTime(t *testing.T) {
	f := watched(t)
	f.leak("/l/a")
	f.Create("/l/never-used", 0, "")
	f.Follow(outlives - time.Second)
	assert.Equal(t, "unknown", f.label("/l/a"))
	f.Follow(3 * time.Second)
	assert.Equal(t, "PERSISTENT?", f.label("/l/a"))
	assert.Equal(t, "unknown", f.label("/l/never-used"))

	f.look()
	assert.Equal(t, "PERSISTENT?", f.label("/l/a"), "at one look")
	f.Rescan("/l")
	f.Connect(100 * serverNodes)
	assert.Equal(t, "unknown", f.label("/l/a"), "the nodes of the whole server count")
	f.Rescan("/l")
	f.Connect(0)
	f.Follow(time.Hour)
	assert.Equal(t, "unknown", f.label("/l/a"))
	assert.Contains(t, f.At("/l/a").Type.Reason, "does not answer srvr")
}

func TestEvidenceStaysWithTheCzxid(t *testing.T) {
	f := watched(t)
	f.leak("/l/a")
	f.Follow(outlives + 2*time.Second)
	node := f.Mutex("/l/a", 1)
	assert.Equal(t, "PERSISTENT?", f.label("/l/a"), "in use")
	f.Delete(node)
	assert.Equal(t, "PERSISTENT?", f.label("/l/a"), "empty again")
	f.Delete("/l/a")
	f.leak("/l/a")
	assert.Equal(t, "unknown", f.label("/l/a"), "made again")
}

func TestTimeWithoutAReaperAtWorkDoesNotCount(t *testing.T) {
	for name, story := range map[string]func(*typed){
		"nobody follows the server after a scan": func(f *typed) { f.Pass(time.Hour) },
		"the connection stalls": func(f *typed) {
			f.Follow(time.Second)
			f.Pass(time.Hour)
			f.Follow(time.Second)
		},
		"the tree lags": func(f *typed) {
			for since := f.Clock; f.Clock.Sub(since) < time.Hour; f.Pass(time.Second) {
				f.ObserveUpToDate(since)
			}
		},
		"leaders come and go": func(f *typed) {
			for range 10 {
				f.Follow(50 * time.Second)
				f.ElectLeader()
				f.Connect(serverNodes)
			}
		},
		"leaders came and went before the look": func(f *typed) {
			for range 10 {
				f.Pass(50 * time.Second)
				f.ElectLeader()
				f.leak()
			}
			f.look()
		},
		"the ensemble was down before the look": func(f *typed) {
			f.Pass(time.Hour)
			f.ElectLeader()
			f.look()
		},
		"the server has grown since": func(f *typed) {
			f.ObserveServerNodes(100 * serverNodes)
			f.Follow(time.Minute)
			f.ObserveServerNodes(serverNodes)
			f.Follow(outlives - time.Second)
		},
		"the leader's clock is slow": func(f *typed) {
			f.Pass(time.Hour)
			f.look()
			f.ObserveClocks([]model.ClockReading{{Behind: time.Hour, Leads: true}})
		},
	} {
		f := watched(t)
		f.leak("/l/a")
		f.look()
		story(f)
		assert.Equal(t, "unknown", f.label("/l/a"), name)
		f.Follow(outlives + 2*time.Second)
		assert.Equal(t, "PERSISTENT?", f.label("/l/a"), name)
	}
}

func TestAnyOneLeaderMayHaveHadTheTime(t *testing.T) {
	f := watched(t)
	f.leak("/l/early")
	f.Pass(time.Hour)
	f.leak("/l/late")
	f.ElectLeader()
	elected := znode.Millis(f.Clock.UnixMilli())
	f.Pass(time.Hour)
	f.look()
	assert.Equal(t, []string{"PERSISTENT?", "unknown"}, []string{f.label("/l/early"), f.label("/l/late")})

	f.Rescan("/l")
	f.ObserveServer(model.ServerFacts{Nodes: serverNodes, LastZxid: 1 << 32, LeaderSince: elected})
	assert.Equal(t, "PERSISTENT?", f.label("/l/late"))
}

func TestABacklogThatTheReaperHasNearlyWorkedOffStillCounts(t *testing.T) {
	f := watched(t)
	f.Quiet = true
	burst := modeltest.NumberedPaths("/l/jobs/job-", 50_000)
	f.leak(append(burst, "/l/elsewhere/a")...)
	f.Pass(5 * time.Minute)
	f.Delete(burst[1:]...)
	f.look()
	assert.Equal(t, "unknown", f.label(burst[0]))
	assert.Equal(t, "PERSISTENT?", f.label("/l/elsewhere/a"))

	f.leak("/l/jobs/job-new")
	f.Pass(outlives + 2*time.Second)
	f.look()
	assert.Equal(t, "PERSISTENT?", f.label("/l/jobs/job-new"), "those deletes came before it")
}

func TestTheMakerOfAParentMayTellItsType(t *testing.T) {
	f := watched(t)
	assert.Equal(t, "PERSISTENT?", f.label(f.use(modeltest.KazooName)))

	f.Create("/l/ahead", 0, "")
	f.Follow(time.Second)
	f.ObserveCreates([]string{f.Create("/l/ahead/"+modeltest.KazooName+"#", 1, "")})
	assert.Equal(t, "unknown", f.label("/l/ahead"), "someone else made it")

	assert.Equal(t, "unknown", f.label(f.use(modeltest.MutexName)), "Curator makes either type")
	assert.Equal(t, "unknown", f.label(f.use(modeltest.KazooName)), "it may be first in a parent of Curator's")
}

func TestContainersAreInferredFromTwoPassesOfTheReaper(t *testing.T) {
	f := watched(t)
	before := f.use(modeltest.MutexName)
	f.passes(1, time.Minute, f.reap)
	between := f.Mutex("/l/jobs/job-1000", 1)
	require.Equal(t, "unknown", f.label("/l/jobs/job-1000"))
	f.passes(1, time.Minute, f.reap)
	assert.Equal(t, "CONTAINER?", f.label("/l/jobs/job-1000"))
	assert.Equal(t, "unknown", f.label(before))
	assert.Equal(t, "unknown", f.label(f.use(modeltest.KazooName)))
	f.Drain("/l/other-1")
	assert.Equal(t, "unknown", f.label("/l/other-1"))

	f.Create("/l/jobs/job-2000", 0, "")
	f.Follow(time.Second)
	f.Mutex("/l/jobs/job-2000", 1)
	assert.Equal(t, "unknown", f.label("/l/jobs/job-2000"), "ensure made it")

	f.Delete(between)
	f.Follow(outlives + 2*time.Second)
	assert.Equal(t, "PERSISTENT?", f.label("/l/jobs/job-1000"))
	assert.Equal(t, "unknown", f.label(f.use(modeltest.MutexName)), "one has outlived the reaper")
}

func TestAPassCountsThoughTheDiskStalledInIt(t *testing.T) {
	const pace = 6 * time.Millisecond
	f := watched(t)
	f.batches(2, 0, 0, pace, pace, pace)
	assert.Equal(t, "CONTAINER?", f.label(f.use(modeltest.MutexName)))
}

func TestOtherDeletesAreNotTakenForTheReapers(t *testing.T) {
	for name, story := range map[string]func(*typed){
		"zklocks sweeps": func(f *typed) {
			f.passes(4, time.Minute, func(parent string) {
				f.ObserveOwnDeletes([]string{parent})
				f.Delete(parent)
			})
		},
		"deleteall takes the directory too": func(f *typed) {
			f.passes(4, time.Minute, func(parent string) { f.Delete(parent, "/l/jobs") })
		},
		"a cleaner takes overdue ones too": func(f *typed) {
			old := modeltest.NumberedPaths("/l/jobs/job-100", 4)
			f.Drain(old...)
			f.Follow(time.Minute)
			f.passes(4, time.Minute, func(parent string) {
				f.Delete(parent, old[0])
				old = old[1:]
			})
		},
		"another process sweeps on the beat":      func(f *typed) { f.batches(4, 0) },
		"a script deletes one by one on the beat": func(f *typed) { f.batches(4, time.Millisecond, 9*time.Millisecond, time.Millisecond) },
		"another janitor takes the odd leak, on a server whose reaper may be slow": func(f *typed) {
			f.ObserveServerNodes(1_000_000)
			f.passes(4, 5*time.Minute, f.reap)
		},
		"they come off the beat": func(f *typed) {
			f.ObserveServerNodes(10)
			for range 4 {
				f.Follow(20 * time.Second)
				f.passes(1, time.Minute, f.reap)
			}
		},
		"they come too close together": func(f *typed) { f.passes(4, 10*time.Second, f.reap) },
		"some are left, as with two versions of a client": func(f *typed) {
			for range 8 {
				f.use(modeltest.MutexName)
				f.passes(1, time.Minute, f.reap)
				require.Equal(t, "unknown", f.label(f.use(modeltest.MutexName)))
			}
		},
		"the client deletes its parent on unlock": func(f *typed) {
			for range 200 {
				f.Delete(f.use(modeltest.MutexName))
				f.Follow(time.Second)
			}
		},
	} {
		f := watched(t)
		story(f)
		assert.Equal(t, "unknown", f.label(f.use(modeltest.MutexName)), name)
	}
}

func TestParentIdleForADayOnAServerWithoutContainers(t *testing.T) {
	f := modeltest.New(t)
	f.Drain("/locks/user-17")
	f.Create("/locks/witness", 0, "x")
	f.Pass(24 * time.Hour)
	f.Rescan("/locks")
	f.UpdateStatus(func(s *model.Status) { s.PredatesContainers = true })
	row := f.At("/locks/user-17")
	assert.Equal(t, model.Orphan, row.State)
	assert.Equal(t, "PERSISTENT", row.Type.Label())
	assert.Equal(t, 24*time.Hour, row.Age)
}

func TestOldParentThatWasJustUsedIsNotProvenIdle(t *testing.T) {
	f := modeltest.New(t)
	node := f.Mutex("/l/a", 1)
	f.Pass(24 * time.Hour)
	f.Delete(node)
	f.Rescan("/l")
	f.Connect(100)
	assert.Equal(t, model.Empty, f.At("/l/a").State)
	assert.Equal(t, "unknown", f.At("/l/a").Type.Label())
}
